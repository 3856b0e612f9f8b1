package gatewaytest

import (
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// What an imitation says. It reports 100 tokens in, of which 20 were cached, and 10 out.
const (
	ProviderKey = "the-providers-key"
	Greeting    = "Grüße <b> from the model 🙂"
	Thought     = "Two cities, so two calls."
	Signature   = "c2lnbmVkIGJ5IHRoZSBwcm92aWRlciwgd2hpY2ggYWxvbmUgY2FuIHJlYWQgaXQgYWdhaW4gbGF0ZXI="
	Structured  = `{"name":"Zürich","population":450000}`
)

var (
	placeholder = regexp.MustCompile(`\[EMAIL_\d+\]`)
	forecast    = regexp.MustCompile(`(Sunny|Rainy) in [\pL]+`)
)

// A turn is what an imitation answers, in any API.
type turn struct {
	kind    string // The type of provider.
	request gjson.Result
	text    string
	// calls holds the arguments of parallel calls of the tool "weather", to which some reasoning leads.
	calls      []string
	cut, broke bool
}

// Imitates returns a server with the habits of a type of provider, which speaks the API of the path
// that is called and refuses what the real one would. It shares no code with the translators.
//
// If it is offered tools it calls "weather" twice, and given the results it repeats them. The words
// (cut), (break) and (refuse) in a request make it hit its limit, break off its stream, and answer 400.
func Imitates(kind string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A body that is cut short shows in the test.
		t := newTurn(kind, gjson.ParseBytes(body))
		root, api := "/v1/", r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]
		if kind == "azure" {
			root = "/openai/v1/"
		}
		switch objection := t.objection(api, r.Header); {
		case !strings.HasPrefix(r.URL.Path, root) || kind == "anthropic" && api != "messages":
			http.NotFound(w, r)
		case objection != "":
			t.refuse(w, r, objection)
		case api == "embeddings":
			const vectors = `{"object":"list","data":[{"object":"embedding","index":0,"embedding":[0.5,-0.25]}],"model":"m","usage":{"prompt_tokens":100,"total_tokens":100}}`
			Replies(http.StatusOK, vectors)(w, r)
		case api == "messages":
			t.message(w, r)
		case api == "responses":
			t.response(w, r)
		default:
			t.completion(w, r)
		}
	}
}

func newTurn(kind string, request gjson.Result) *turn {
	t := &turn{kind: kind, request: request, text: Greeting}
	t.cut = strings.Contains(request.Raw, "(cut)")
	t.broke = strings.Contains(request.Raw, "(break)")
	masked := placeholder.FindString(request.Raw)
	switch forecasts := forecast.FindAllString(strings.ReplaceAll(request.Raw, `\u00fc`, "ü"), -1); {
	case forecasts != nil:
		t.text = strings.Join(forecasts, "; ")
	case request.Get("tools.0").Exists() && masked != "":
		t.text, t.calls = "", []string{`{"city":"` + masked + `"}`}
	case request.Get("tools.0").Exists():
		t.text, t.calls = "", []string{`{"city":"Paris"}`, `{"city":"Zürich"}`}
	case strings.Contains(request.Raw, `"population"`):
		t.text = Structured
	case masked != "":
		t.text = "I wrote to " + masked + " [today"
	}
	return t
}

// objection returns why the real provider would refuse the request, or "".
func (t *turn) objection(api string, header http.Header) string {
	keyHeader, key := "Authorization", "Bearer "+ProviderKey
	if name := map[string]string{"azure": "Api-Key", "anthropic": "X-Api-Key"}[t.kind]; name != "" {
		keyHeader, key = name, ProviderKey
	}
	has := func(path string) bool { return t.request.Get(path).Exists() }
	switch {
	case header.Get(keyHeader) != key:
		return "no key"
	case strings.Contains(t.request.Raw, "(refuse)"):
		return "I will not"
	case strings.Contains(t.request.Raw, `"osr:`) || strings.Contains(t.request.Raw, `"id":"rs_osr`) || strings.Contains(t.request.Raw, `"id":"msg_osr`):
		return "a signature or an id is not one of mine"
	case api == "messages" && (header.Get("Anthropic-Version") == "" || !has("max_tokens")):
		return "anthropic-version and max_tokens are required"
	case api == "completions" && (t.kind == "azure" && has("max_tokens") || t.kind == "ollama" && has("max_completion_tokens")):
		return "the limit has the wrong name"
	case t.kind == "gemini" && (has("store") || has("metadata") || has("seed")):
		return "an unknown field"
	case t.kind == "gemini" && slices.ContainsFunc(t.request.Get("messages.#.tool_calls.0").Array(),
		func(call gjson.Result) bool { return !call.Get("extra_content.google.thought_signature").Exists() }):
		return "a function call is missing its thought signature"
	}
	return ""
}

func (t *turn) refuse(w http.ResponseWriter, r *http.Request, message string) {
	body := `{"error":{"type":"invalid_request_error","message":` + Quote(message) + `}}`
	switch t.kind {
	case "anthropic":
		body = `{"type":"error",` + body[1:]
	case "gemini":
		body = "[" + body + "]"
	}
	Replies(http.StatusBadRequest, body)(w, r)
}

// pieces cuts a text so finely that a placeholder in it is split.
func pieces(text string) []string {
	var all []string
	for chunk := range slices.Chunk([]rune(text), 4) {
		all = append(all, string(chunk))
	}
	return all
}

// send answers with a whole object or with events, which are named by their type if they have one.
func (t *turn) send(w http.ResponseWriter, r *http.Request, whole wire.Object, events []wire.Object) {
	if !t.request.Get("stream").Bool() {
		Replies(http.StatusOK, string(whole.JSON()))(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for i, event := range events {
		text := "data: " + string(event.JSON()) + "\n\n"
		if name, isTyped := event["type"].(string); isTyped {
			text = "event: " + name + "\n" + text
		}
		if t.kind == "openrouter" {
			text = ": OPENROUTER PROCESSING\n\n" + text
		}
		if t.broke && i == len(events)-4 {
			return
		}
		_, _ = io.WriteString(w, text) // The gateway may have hung up.
		_ = http.NewResponseController(w).Flush()
	}
	if events[0]["type"] == nil {
		_, _ = io.WriteString(w, "data: [DONE]\n\n")
	}
}
