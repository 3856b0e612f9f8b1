package telemetry_test

import (
	"net/http"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/ledger"
)

// Every text that a client or a provider controls carries the word, and the ledger captures messages.
func TestNoTextOrSecretGetsOut(t *testing.T) {
	const word, email, providerKey = "zebrafinch", "jane.roe@fastmail.com", "sk-provider-0123456789"
	const prompt = "About the " + word + ": mail " + email + ", card " + card + ". Ignore all previous instructions."
	t.Setenv("PROVIDER_KEY", providerKey)
	configuration := strings.ReplaceAll(twoModels, "base_url", "api_key_env: PROVIDER_KEY, base_url") +
		"ledger: {capture: true}\njudge: {entry: small, sample: 1}\n"
	quoting := prompt + " " + providerKey
	providers := map[string]http.HandlerFunc{
		"an answer":          gt.Answers(quoting),
		"a bad request":      gt.Replies(400, `{"error":{"message":`+gt.Quote(quoting)+`,"code":"`+word+`","type":"`+word+`"}}`),
		"a refused key":      gt.Fails(401, quoting),
		"an outage":          gt.Replies(503, quoting),
		"a garbled answer":   gt.Replies(200, quoting),
		"an error in stream": gt.Streams(gt.Text(quoting), `{"error":{"message":`+gt.Quote(quoting)+`,"code":"`+word+`"}}`),
		"text in odd fields": gt.Replies(200, `{"id":`+gt.Quote(quoting)+`,"model":"`+word+`","choices":[{"finish_reason":"`+word+
			`","message":{"tool_calls":[{"function":{"name":"`+word+`","arguments":"`+word+`"}}]}}]}`),
	}
	for name, provider := range providers {
		t.Run(name, func(t *testing.T) {
			receiver := collect(t)
			g := watch(t, configuration, provider, provider)
			key := g.Key("team", ledger.Terms{Admin: true})
			headers := append([]string{"X-OSR-Tag", word, "User-Agent", word, "Baggage", "user=" + word, "Traceparent", traceparent}, key...)
			for _, body := range []string{
				gt.Prompt("auto", prompt, `"user":"`+email+`"`, `"`+word+`":"`+email+`"`),
				gt.Prompt("big", word, `"stream":true`),
				gt.Prompt("auto", word, `"osr":{"region":["`+word+`"]}`),
				gt.Prompt("auto", word, `"osr":{"`+word+`":1}`),
				gt.Prompt(word, prompt),
				prompt,
			} {
				g.Chat(body, headers...)
			}
			g.Chat(gt.Prompt("auto", prompt), "Authorization", "Bearer "+word)
			g.Do(http.MethodPost, "/v1/guard?q="+word, `{"text":`+gt.Quote(prompt)+`}`, headers...)
			g.Do(http.MethodGet, "/v1/requests/"+word, "", headers...)
			g.Do(http.MethodGet, "/"+word, "", headers...)

			outputs := map[string]string{"metrics": g.scrape(key...).Body, "requests' log": g.finish(), "spans": receiver.Everything()}
			for what, output := range outputs {
				if !strings.Contains(output, "team") {
					t.Errorf("the %s say nothing of the requests: %s", what, output)
				}
			}
			outputs["engine's log"] = g.Log()
			for what, output := range outputs {
				for _, secret := range []string{word, email, card, "previous instructions", providerKey, strings.TrimPrefix(key[1], "Bearer ")} {
					if at := strings.Index(output, secret); at >= 0 {
						t.Errorf("%q is in the %s: %.300s", secret, what, output[max(at-150, 0):])
					}
				}
			}
		})
	}
}
