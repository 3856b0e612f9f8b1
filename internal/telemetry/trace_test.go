package telemetry_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	gt "osr/internal/gatewaytest"
	"osr/internal/telemetry/otlptest"
)

func wantSpans(t *testing.T, receiver *otlptest.Receiver, names ...string) []otlptest.Span {
	t.Helper()
	spans := receiver.Spans()
	if !slices.EqualFunc(spans, names, func(s otlptest.Span, name string) bool { return s.Name == name }) {
		t.Fatalf("got the spans %+v, want %q", spans, names)
	}
	return spans
}

func TestATraceContinuesTheCallersThroughEachAttempt(t *testing.T) {
	receiver := collect(t)
	g := watch(t, twoModels, gt.Fails(500, "Down."), gt.Answers("Yes."))
	reply := g.Chat(gt.Prompt("auto", "Hello", `"stream":true`), "Traceparent", traceparent)
	g.finish()

	spans := wantSpans(t, receiver, "osr.guard", "osr.route", "chat big-1", "chat small", "osr.request")
	failed, answered, request := spans[2], spans[3], spans[4]
	if request.Trace != callerTrace || request.Parent != callerSpan || request.Kind != "SERVER" || request.Failed {
		t.Errorf("the request's span is %+v, want a server's span under the caller's", request)
	}
	for i, span := range spans[:4] {
		if span.Trace != callerTrace || span.Parent != request.ID || span.Start < request.Start || span.End < span.Start {
			t.Errorf("%+v is not within the request's span", span)
		}
		if i > 0 && span.Start < spans[i-1].End {
			t.Errorf("%s starts before %s ends", span.Name, spans[i-1].Name)
		}
	}
	if !failed.Failed || answered.Failed || answered.Kind != "CLIENT" {
		t.Errorf("the attempts are %+v and %+v, want two calls of which the first failed", failed, answered)
	}
	wantFields(t, "the service", request.Service, map[string]string{"service.name": "osr"})
	wantFields(t, "the request", request.Attributes, map[string]string{
		"osr.request.id": reply.ID(), "osr.request.model": "auto", "osr.entry": "small", "osr.route": "routed", "osr.cost_usd": "0.00012",
		"http.response.status_code": "200", "gen_ai.usage.input_tokens": "", // Or a backend would count the tokens twice.
	})
	wantFields(t, "the failed attempt", failed.Attributes, map[string]string{"error.type": "unavailable", "gen_ai.usage.input_tokens": ""})
	wantFields(t, "the answer", answered.Attributes, map[string]string{
		"gen_ai.operation.name": "chat", "gen_ai.provider.name": "openai", "gen_ai.request.model": "small", "gen_ai.request.stream": "true",
		"gen_ai.usage.input_tokens": "100", "gen_ai.usage.output_tokens": "10",
		"gen_ai.response.id": "chatcmpl-1", "gen_ai.response.finish_reasons": "stop", "server.address": "127.0.0.1", "osr.provider": "rack",
	})
}

func TestATraceSaysWhyARequestMoved(t *testing.T) {
	receiver := collect(t)
	g := watchHealthy(t)
	g.Chat(gt.Prompt("big", "My card is "+card), "Traceparent", "not a trace")
	g.finish()

	spans := wantSpans(t, receiver, "osr.guard", "osr.route", "chat small", "osr.request")
	wantFields(t, "the guard", spans[0].Attributes, map[string]string{"osr.guard.findings": "CREDIT_CARD"})
	wantFields(t, "the router", spans[1].Attributes, map[string]string{"osr.rules": "stays-home", "osr.moved_by": "stays-home", "osr.entry": "small"})
	if spans[3].Parent != "" {
		t.Errorf("the request has the parent %s, want a trace of its own", spans[3].Parent)
	}
}

func TestTracesOfRequestsThatGetNoAnswer(t *testing.T) {
	tests := []struct {
		name, more, body, code string
		spans                  []string
		failed                 bool
	}{
		{"an unknown model", "", gt.Prompt("none", "Hi"), "model_not_found", nil, false},
		{"a blocked text", "guard: {pii: block}", gt.Prompt("auto", "My card is "+card), "guard_blocked", []string{"osr.guard"}, false},
		{"an entry that is down", "", gt.Prompt("big", "Hi"), "no_entry_available", []string{"osr.guard", "osr.route", "chat big-1"}, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			receiver := collect(t)
			g := watch(t, twoModels+tt.more, gt.Fails(500, "Down."), gt.Answers("Yes."))
			g.Chat(tt.body, "Traceparent", traceparent)
			g.Do(http.MethodGet, "/healthz", "")
			g.finish()

			request := wantSpans(t, receiver, append(tt.spans, "osr.request")...)[len(tt.spans)]
			if request.Attributes["error.type"] != tt.code || request.Failed != tt.failed || request.Parent != callerSpan {
				t.Errorf("the request's span is %+v, want the error %s and failed = %t", request, tt.code, tt.failed)
			}
		})
	}
}

func TestAJudgesCallStandsUnderItsRequest(t *testing.T) {
	for name, headers := range map[string][]string{"in a new trace": nil, "in the caller's": {"Traceparent", traceparent}} {
		t.Run(name, func(t *testing.T) {
			receiver := collect(t)
			g := watch(t, twoModels+"judge: {entry: small, sample: 1}", gt.Answers("Yes."), gt.Answers("SCORE: 9"))
			g.Chat(gt.Prompt("auto", "Hello"), headers...)
			gt.Eventually(t, "the judge has answered", func() bool { return len(g.Rows()) == 2 })
			g.finish()

			spans := wantSpans(t, receiver, "osr.guard", "osr.route", "chat big-1", "osr.request", "osr.guard", "osr.route", "chat small", "osr.request")
			if request, judge := spans[3], spans[7]; judge.Trace != request.Trace || judge.Parent != request.ID || judge.Kind != "INTERNAL" {
				t.Errorf("the judge's span is %+v, want it under %+v", judge, request)
			}
		})
	}
}

func TestTheVariablesDecideWhatIsSent(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=$URL "
	tests := []struct {
		name, variables string
		sent            []string // Nothing may arrive if it is empty.
		complaint       string
	}{
		{name: "none"},
		{name: "a service's name alone", variables: "OTEL_SERVICE_NAME=gateway"},
		{name: "an endpoint", variables: endpoint, sent: []string{"/v1/traces", "application/x-protobuf", "osr.request"}},
		{name: "one for traces", variables: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=$URL/own/path", sent: []string{"/own/path ", "osr.request"}},
		{name: "gRPC", variables: endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", sent: []string{"application/grpc", "osr.request"}},
		{name: "JSON", variables: endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=http/json", sent: []string{"application/json", `"osr.request"`}},
		{name: "headers", variables: endpoint + "OTEL_EXPORTER_OTLP_HEADERS=x-team=blue", sent: []string{"X-Team:[blue]"}},
		{name: "a resource", variables: endpoint + "OTEL_SERVICE_NAME=gateway OTEL_RESOURCE_ATTRIBUTES=stage=canary", sent: []string{`"gateway"`, `"canary"`}},
		{name: "a disabled SDK", variables: endpoint + "OTEL_SDK_DISABLED=TRUE"},
		{name: "no exporter", variables: endpoint + "OTEL_TRACES_EXPORTER=none"},
		{name: "no sampling", variables: endpoint + "OTEL_TRACES_SAMPLER=always_off"},
		{name: "another exporter", variables: endpoint + "OTEL_TRACES_EXPORTER=zipkin", complaint: "use otlp or none"},
		{name: "another protocol", variables: endpoint + "OTEL_EXPORTER_OTLP_PROTOCOL=thrift", complaint: "use http/protobuf, http/json or grpc"},
		{name: "a mistaken sampler", variables: endpoint + "OTEL_TRACES_SAMPLER=sometimes", sent: []string{"osr.request"}, complaint: "sampler"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			receiver := otlptest.Start(t)
			for variable := range strings.FieldsSeq(strings.ReplaceAll(tt.variables, "$URL", receiver.URL)) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			g := watchHealthy(t)
			if reply := g.Chat(gt.Prompt("auto", "Hello")); reply.Status != http.StatusOK {
				t.Errorf("got %+v, want an answer whatever becomes of its trace", reply)
			}
			log, sent := g.finish(), receiver.Everything()

			if tt.sent == nil && sent != "" {
				t.Errorf("the receiver got %s, want nothing", sent)
			}
			for _, text := range tt.sent {
				if !strings.Contains(sent, text) {
					t.Errorf("the receiver got %q, want %q in it", sent, text)
				}
			}
			if complained := strings.Contains(log, `"WARN"`) || strings.Contains(log, `"ERROR"`); complained != (tt.complaint != "") || !strings.Contains(log, tt.complaint) {
				t.Errorf("the log is %s, want the complaint %q", log, tt.complaint)
			}
		})
	}
}

func TestACallerThatDoesNotSampleGetsNoSpans(t *testing.T) {
	receiver := collect(t)
	g := watchHealthy(t)
	g.Chat(gt.Prompt("auto", "Hello"), "Traceparent", strings.TrimSuffix(traceparent, "01")+"00")
	g.finish()
	wantSpans(t, receiver)
}

func TestACollectorThatHangsHoldsUpNoRequest(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	collector := gt.NewProvider(t, func(http.ResponseWriter, *http.Request) { <-release })
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
	t.Setenv("OTEL_BSP_EXPORT_TIMEOUT", "600000")
	t.Setenv("OTEL_BSP_MAX_QUEUE_SIZE", "4")
	t.Setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "2")
	g := watchHealthy(t)
	g.Chat(gt.Prompt("auto", "Hello"))
	gt.Eventually(t, "the collector is called", func() bool { return len(collector.Calls()) > 0 })

	for range 10 { // Many times what the queue holds.
		if reply := g.Chat(gt.Prompt("auto", "Hello")); reply.Status != http.StatusOK {
			t.Fatalf("got %+v, want an answer", reply)
		}
	}
}

func TestACollectorThatRefusesIsReportedOnce(t *testing.T) {
	const token = "collector-token-1234"
	collector := gt.NewProvider(t, gt.Fails(401, "Bad token "+token))
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20"+token)
	t.Setenv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")
	g := watchHealthy(t)
	g.Chat(gt.Prompt("auto", "Hello"))
	gt.Eventually(t, "the lost spans are counted", func() bool { return strings.Contains(g.scrape().Body, `osr_spans_total{outcome="failed"} 4`) })

	if log := g.finish(); len(logged(t, log, "spans are lost until the collector takes them again")) != 1 || strings.Contains(log, token) {
		t.Errorf("the log is %s, want one warning, without the token", log)
	}
}
