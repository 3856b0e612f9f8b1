package bridge

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"osr/catalogue"
	"osr/guard"
	"osr/internal/sse"
	"osr/internal/wire"
	"osr/internal/wire/hub"
)

// TestMain seeds the property tests; -rapid.seed=N tries other cases.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}

var (
	anyAPI = rapid.SampledFrom([]wire.API{wire.Chat, wire.Responses, wire.Messages})
	// Each piece is hard on JSON, on server-sent events or on placeholders.
	anyText = rapid.Custom(func(t *rapid.T) string {
		pieces := []string{"a", " ", "\n", "\r\n", `"`, `\`, "<é>", "🙂", "\u2028", "data: ", "[DONE]", "[", "[EMAIL_", "[EMAIL_1]", "]"}
		return "x" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "pieces"), "")
	})
)

func drawCalls(t *rapid.T, prefix string) []hub.Block {
	var calls []hub.Block
	for i := range rapid.IntRange(0, 3).Draw(t, "calls") {
		arguments := wire.Object{"text": anyText.Draw(t, "argument"), "n": i}.JSON()
		calls = append(calls, hub.Block{Kind: hub.Call, ID: fmt.Sprint(prefix, i), Name: "tool", Text: string(arguments)})
	}
	return calls
}

func drawRequest(t *rapid.T) *hub.Request {
	r := &hub.Request{
		Tools:  []hub.Tool{{Name: "tool", Description: anyText.Draw(t, "description"), Schema: gjson.Parse(`{"type":"object","z":1,"a":2}`)}},
		Choice: rapid.SampledFrom([]string{"auto", "required"}).Draw(t, "choice"), Serial: rapid.Bool().Draw(t, "serial"),
	}
	r.Add(guard.System, hub.Block{Text: anyText.Draw(t, "system")})
	for turn := range rapid.IntRange(1, 4).Draw(t, "turns") {
		r.Add(guard.User, hub.Block{Text: anyText.Draw(t, "question")})
		if url := rapid.SampledFrom([]string{"", "https://example.com/a.png", "data:image/png;base64,AAAA"}).Draw(t, "image"); url != "" {
			r.Add(guard.User, hub.Block{Kind: hub.Image, URL: url}, hub.Block{Kind: hub.File, URL: "data:application/pdf;base64,AAAA", Name: "a.pdf"})
		}
		calls := drawCalls(t, fmt.Sprint("call_", turn, "_"))
		r.Add(guard.Assistant, append([]hub.Block{{Text: anyText.Draw(t, "answer")}}, calls...)...)
		for _, call := range calls {
			r.Add(guard.User, hub.Block{Kind: hub.Result, ID: call.ID, Parts: []hub.Block{{Text: anyText.Draw(t, "result")}}})
		}
	}
	return r
}

// meaning lists what a model would read of a request.
func meaning(r *hub.Request) []string {
	lines := []string{fmt.Sprint(r.Choice, r.Serial, r.Tools[0].Name, r.Tools[0].Description, r.Tools[0].Schema.Raw)}
	for _, m := range r.Messages {
		for _, b := range m.Blocks {
			lines = append(lines, fmt.Sprintf("%s %d %q %s %s %s %q", m.Role, b.Kind, b.Text, b.ID, b.Name, b.URL, b.ResultText()))
		}
	}
	return lines
}

func read(t *rapid.T, api wire.API, r *hub.Request) *Request {
	target := &wire.Target{API: api, Model: "m", Limit: 100}
	request, err := Read(api, translatorOf(api).Encode(string(translatorOf(api).Lower(r, target)), target), nil)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

func TestARequestMeansTheSameInEveryAPI(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original, to := drawRequest(t), anyAPI.Draw(t, "provider")
		body, err := read(t, anyAPI.Draw(t, "client"), original).Encode(wire.Target{API: to, Model: "m"})
		if err != nil {
			t.Fatal(err)
		}
		arrived, err := Read(to, body, nil)
		if err != nil {
			t.Fatal(err)
		}
		lifted, err := arrived.lifted()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(meaning(original), meaning(lifted)); diff != "" || arrived.Size.MaxOutput != 100 {
			t.Errorf("(-sent +arrived):\n%s\n%s", diff, body)
		}
	})
}

// A chopped reader returns its text in reads of the given sizes.
type chopped struct {
	text  string
	sizes []int
}

func (c *chopped) Read(p []byte) (int, error) {
	if c.text == "" {
		return 0, io.EOF
	}
	n := copy(p, c.text[:min(len(c.text), c.sizes[len(c.text)%len(c.sizes)])])
	c.text = c.text[n:]
	return n, nil
}

// follow runs a provider's bytes through a stream, and returns the client's events and whether they are whole.
func follow(stream wire.Stream, from io.Reader) (out []sse.Event, whole bool, err error) {
	for events := sse.NewReader(from, 1<<20); !stream.Ended(); {
		event, err := events.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			out, err = stream.Next(event, out)
		}
		if err != nil {
			return out, false, err
		}
	}
	if stream.Whole() {
		out = append(out, stream.Close()...)
	}
	return out, stream.Whole(), nil
}

// streamOf writes an answer as a provider would, with its texts in pieces of any size.
func streamOf(t *rapid.T, api wire.API, request *Request, answer *hub.Answer) string {
	asked := *request.Request
	asked.WantsUsage = true
	w := translatorOf(api).NewWriter(&asked)
	w.Begin(answer)
	for _, b := range answer.Blocks {
		w.Open(&hub.Block{Kind: b.Kind, ID: b.ID, Name: b.Name})
		for piece := range slices.Chunk([]rune(b.Text), rapid.IntRange(1, 12).Draw(t, "piece")) {
			w.Add(string(piece))
		}
		w.Close(&b)
	}
	w.End(answer)
	var text []byte
	for _, event := range w.Take(nil) {
		text = event.Append(text)
	}
	return strings.ReplaceAll(string(text), "\n", rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end"))
}

func contents(blocks []hub.Block) []string {
	var lines []string
	for _, b := range blocks {
		if b.Kind == hub.Call {
			var value any
			if err := json.Unmarshal([]byte(b.Text), &value); err != nil {
				value = "not JSON: " + b.Text
			}
			b.Text = fmt.Sprint(value)
		}
		lines = append(lines, fmt.Sprintf("%d %s %s %q", b.Kind, b.ID, b.Name, b.Text))
	}
	return lines
}

// The value has a quote in it, which breaks JSON unless it is escaped as often as it has to be.
const hidden = `a"b@example.org`

func TestAnAnswerMeansTheSameInEveryAPIHoweverItIsSplit(t *testing.T) {
	mask := guard.NewMask([]guard.Text{{Content: hidden}}, []guard.Span{{End: len(hidden), Type: "EMAIL"}})
	rapid.Check(t, func(t *rapid.T) {
		client, target := anyAPI.Draw(t, "client"), &wire.Target{API: anyAPI.Draw(t, "provider"), Mask: mask}
		request := read(t, client, &hub.Request{Stream: true, Tools: []hub.Tool{{Name: "tool"}}, Messages: []hub.Message{
			{Role: guard.User, Blocks: []hub.Block{{Text: "Hi"}}},
		}})
		usage := catalogue.Usage{Input: 100, Cached: rapid.IntRange(0, 50).Draw(t, "cached"), CacheWrite: 7, Output: 9}
		answer := &hub.Answer{Answer: wire.Answer{ID: "id", Usage: &usage, Finish: rapid.SampledFrom([]string{wire.Stopped, wire.Cut}).Draw(t, "finish")}}
		answer.Blocks = append([]hub.Block{
			{Kind: hub.Reasoning, Text: anyText.Draw(t, "reasoning")}, {Text: anyText.Draw(t, "text")},
		}, drawCalls(t, "call_")...)
		want := slices.Clone(answer.Blocks)
		for i, b := range want {
			want[i].Text = mask.Restore(b.Text, b.Kind == hub.Call)
		}

		sent := streamOf(t, target.API, request, answer)
		stream := request.NewStream(target)
		events, whole, err := follow(stream, &chopped{sent, rapid.SliceOfN(rapid.IntRange(1, 40), 1, 5).Draw(t, "reads")})
		if err != nil || !whole {
			t.Fatalf("whole: %t, %v", whole, err)
		}
		var streamed, plain hub.Assembler
		for _, event := range events {
			if string(event.Data) != "[DONE]" {
				err = errors.Join(err, translatorOf(client).LiftEvent(gjson.ParseBytes(event.Data), &streamed))
			}
		}
		body, lowerErr := translatorOf(target.API).LowerAnswer(request.Request, answer)
		notes, body, readErr := request.ReadAnswer(target, body)
		if err := errors.Join(err, lowerErr, readErr); err != nil {
			t.Fatal(err)
		}
		translatorOf(client).LiftAnswer(gjson.ParseBytes(body), &plain)
		for name, got := range map[string]*hub.Assembler{"streamed": &streamed, "plain": &plain} {
			got.Flush()
			if diff := cmp.Diff(contents(want), contents(got.Blocks)); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		}
		for _, notes := range []wire.Answer{notes, stream.Answer()} {
			if *notes.Usage != usage || (notes.Finish == wire.Cut) != (answer.Finish == wire.Cut) {
				t.Errorf("noted %+v and %s; want %+v and %s", notes.Usage, notes.Finish, usage, answer.Finish)
			}
		}

		// Whatever is lost before the last piece of content, the rest never passes for a whole answer.
		end := strings.LastIndex(sent, map[wire.API]string{wire.Chat: `"delta":{},`, wire.Responses: "event: ", wire.Messages: "event: "}[target.API])
		if _, whole, _ := follow(request.NewStream(target), strings.NewReader(sent[:rapid.IntRange(0, end).Draw(t, "cut")])); whole {
			t.Error("a stream that was cut short is whole")
		}
	})
}

func TestInterleavedCallsComeOutOneAfterTheOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		calls := drawCalls(t, "call_")
		var answer hub.Assembler
		answer.Writer = &strictWriter{t: t}
		rest := make([][]rune, len(calls))
		for i, call := range calls {
			answer.Add(i, hub.Block{Kind: hub.Call, ID: call.ID, Name: call.Name})
			rest[i] = []rune(call.Text)
		}
		for slices.ContainsFunc(rest, func(r []rune) bool { return len(r) > 0 }) {
			i := rapid.IntRange(0, len(calls)-1).Draw(t, "call")
			for len(rest[i]) == 0 {
				i = (i + 1) % len(calls)
			}
			n := rapid.IntRange(1, len(rest[i])).Draw(t, "size")
			answer.Add(i, hub.Block{Kind: hub.Call, Text: string(rest[i][:n])})
			rest[i] = rest[i][n:]
		}
		answer.End()
		if diff := cmp.Diff(contents(calls), contents(answer.Blocks)); diff != "" || answer.Err() != nil {
			t.Errorf("%v (-want +got):\n%s", answer.Err(), diff)
		}
	})
}

// A strictWriter objects unless it is told of one block at a time, and of all its text.
type strictWriter struct {
	hub.Events
	t    *rapid.T
	text *strings.Builder
}

func (*strictWriter) Begin(*hub.Answer) {}
func (w *strictWriter) Add(text string) { w.text.WriteString(text) }
func (w *strictWriter) End(*hub.Answer) { w.Open(nil) }

func (w *strictWriter) Open(*hub.Block) {
	if w.text != nil {
		w.t.Error("a block is still open")
	}
	w.text = &strings.Builder{}
}

func (w *strictWriter) Close(b *hub.Block) {
	if w.text.String() != b.Text {
		w.t.Errorf("%q was streamed of %q", w.text, b.Text)
	}
	w.text = nil
}
