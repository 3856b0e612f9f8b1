package server_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"osr/catalogue"
	gt "osr/internal/gatewaytest"
)

// startAgent runs a gateway with a model, and a travel agent with further settings.
func startAgent(t *testing.T, settings, more string) (*gt.Gateway, *gt.Peer) {
	travel := gt.NewTravelAgent(t)
	g := gt.Start(t, fmt.Sprintf(`
providers: [{id: rack, base_url: "$1", on_prem: true}]
catalogue: [{id: local, kind: model, price: {input: 1, output: 1}, quality: 0.3}]
agents: [{id: travel, url: %s, price: {per_call: 0.001}, %s}]
%s`, travel.URL, settings, more), gt.NewProvider(t, gt.Answers("A model's answer")))
	gt.Eventually(t, "the card is read", func() bool { return g.Engine.Config().Entry("travel").Examples != nil })
	return g, travel
}

func secondTurn(model, first string, stream bool) string {
	return fmt.Sprintf(`{"model": %q, "stream": %t, "messages": [{"role": "user", "content": %q},
		{"role": "assistant", "content": "Where to?"}, {"role": "user", "content": "Oslo"}]}`, model, stream, first)
}

func TestAnAgentAnswersAChatByName(t *testing.T) {
	for _, stream := range []bool{false, true} {
		g, travel := startAgent(t, "", "")
		first := g.Chat(gt.Prompt("travel", "Hello", fmt.Sprint(`"stream":`, stream)))
		second := g.Chat(secondTurn("travel", "Hello", stream))
		if first.Text() != "Where to?" || second.Text() != "Booked: Oslo" || !slices.Equal(travel.Heard(), []string{"Hello", "Oslo"}) {
			t.Fatalf("it heard %q, and answered %s and %s", travel.Heard(), first.Body, second.Body)
		}
		if row := g.Row(second); row.Kind != catalogue.Agent || row.Entry != "travel" || row.Cost != catalogue.USD(0.001) {
			t.Errorf("row = %+v", row)
		}
		holds(t, g.Do(http.MethodPost, "/v1/messages", gt.Prompt("travel", "Hi", `"max_tokens": 10`)).Body, `"text":"Where to?"`)
		holds(t, g.Do(http.MethodGet, "/v1/models", "").Body, `"travel"`)
	}
}

func TestAnAgentIsNeitherReplacedNorAskedTwice(t *testing.T) {
	g, travel := startAgent(t, "", "rules: [{name: home, when: {pii: true}, require: {on_prem: true}}]")
	for body, want := range map[string]string{
		gt.Prompt("travel", "Book for ann@acme.com"):                                                "rule_violation",
		gt.Prompt("travel", "Book", `"tools": [{"type": "function", "function": {"name": "pay"}}]`): "unsupported_request",
		gt.Prompt("travel", "Crash"):                                                                "call_interrupted",
		gt.Prompt("travel", "Crash", `"stream": true`):                                              "call_interrupted",
	} {
		if reply := g.Chat(body); reply.Code() != want || reply.Status/100 != 4 {
			t.Errorf("%s got %d %s, want %s", body, reply.Status, reply.Body, want)
		}
	}
	if want := []string{"Crash", "Crash"}; !slices.Equal(travel.Heard(), want) {
		t.Errorf("it heard %q, want %q", travel.Heard(), want)
	}
}

func TestAnAgentIsCalledFollowedUpAndCancelledAsATool(t *testing.T) {
	g, _ := startAgent(t, "", "")
	client := connectAgent(t, g)
	ask := func(arguments string) string {
		return client.use("call", `"name": "travel", "arguments": {`+arguments+`}`)
	}
	task := regexp.MustCompile(`"task_id":"[^"]+"`)
	asked := ask(`"message": "Hello"`)
	holds(t, asked, "input-required", "Where to?")
	holds(t, ask(`"message": "Oslo", `+task.FindString(asked)), "completed", "Booked: Oslo")
	holds(t, ask(`"cancel": true, `+task.FindString(ask(`"message": "Hello"`))), "canceled")
	holds(t, ask(`"cancel": true`), "Error: arguments must hold")
}

func TestAutoConsidersAnAgentOnlyWhereItMayAndFits(t *testing.T) {
	byWordsAlone(t)
	const trip = "Book a flight and a hotel for my trip"
	if g, _ := startAgent(t, "", ""); g.Chat(gt.Prompt("auto", trip)).Entry() != "local" {
		t.Error("an agent answered unbidden")
	}
	g, travel := startAgent(t, "auto: true", "")
	const answer = "To the largest city of Norway, if you please"
	asked := strings.Replace(secondTurn("auto", trip, false), "Oslo", answer, 1)
	for _, turn := range [][2]string{
		{gt.Prompt("auto", "Tune my guitar"), "local"},
		{gt.Prompt("auto", trip, `"osr": {"on_prem": true}`), "local"},
		{gt.Prompt("auto", trip, `"response_format": {"type": "json_object"}`), "local"},
		{gt.Prompt("auto", trip), "travel"},
		{asked, "travel"},
		{strings.TrimSuffix(asked, "]}") + `, {"role": "assistant", "content": "Booked: ` + answer + `"}, {"role": "user", "content": "Thanks. Now help me to tune my old guitar"}]}`, "local"},
	} {
		if reply := g.Chat(turn[0]); reply.Entry() != turn[1] {
			t.Errorf("%s went to %q, want %q", turn[0], reply.Entry(), turn[1])
		}
	}
	travel.Stop()
	if reply := g.Chat(gt.Prompt("auto", trip)); reply.Entry() != "local" {
		t.Errorf("with the agent down: %s", reply.Body)
	}
}
