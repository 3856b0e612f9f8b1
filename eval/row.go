package eval

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"

	"osr/catalogue"
	"osr/eval/internal/report"
	"osr/internal/engine"
)

// A row is one item of a data set: a request or a text for the guard, and its labels.
type row struct {
	line int
	raw  []byte

	tags   []string
	key    string
	header http.Header

	expect   []string // nil if the row does not say, and empty if nothing should be chosen.
	never    []string
	outcomes map[string]outcome

	injection, pii *bool
	spans          []span

	relevant []string // nil unless the row is a search.
}

// A span is personal data in a text, in UTF-8 byte offsets.
type span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Type  string `json:"type"`
}

// An outcome is what one entry really did with a row's prompt.
type outcome struct {
	Score *float64 `json:"score"`
	catalogue.Usage
}

// groups returns the row's tags under names that overlook case and spacing, in which typed tags differ.
func (r *row) groups() map[string]string {
	tags := map[string]string{}
	for _, tag := range r.tags {
		tag = strings.TrimSpace(tag)
		if tag != "" {
			tags[strings.ToLower(norm.NFKC.String(tag))] = tag
		}
	}
	return tags
}

func (r *row) forGuard() bool { return r.injection != nil || r.pii != nil || r.spans != nil }

func (r *row) question() engine.Question {
	return engine.Question{Row: r.raw, Key: r.key, Header: r.header}
}

// text returns a field that holds a string, or "".
func (r *row) text(field string) string { return gjson.GetBytes(r.raw, field).Str }

// prompt is equal for rows that ask the same thing.
func (r *row) prompt() string {
	return cmp.Or(r.text("prompt"), gjson.GetBytes(r.raw, "messages|@ugly").Raw)
}

// digest identifies the row in a baseline by what it asks and how it is labelled. Its place in the
// file, its format, its id, its tags and the user's own fields make no difference.
// Saved baselines depend on this list, so it can change only with baselineVersion.
func (r *row) digest() string {
	var members []string
	for _, field := range []string{
		"prompt", "messages", "tools", "response_format", "reasoning_effort", "max_tokens", "max_completion_tokens", "model", "kind",
		"key", "headers", "osr", "weights", "region", "on_prem", "max_cost_usd", "expect", "never", "outcomes",
		"text", "role", "injection", "pii", "spans",
		"query", "corpus", "path", "since", "until", "fresh", "relevant",
	} {
		if value := gjson.GetBytes(r.raw, field); value.Type != gjson.Null {
			members = append(members, `"`+field+`":`+value.Raw)
		}
	}
	sum := sha256.Sum256(canonical([]byte("{" + strings.Join(members, ",") + "}")))
	return hex.EncodeToString(sum[:8])
}

// canonical spells valid JSON in the one way of RFC 8785.
func canonical(valid []byte) []byte {
	value := jsontext.Value(valid).Clone()
	_ = value.Canonicalize(jsontext.AllowInvalidUTF8(true)) // It only refuses what is not JSON.
	return value
}

// excerpt returns the start of the prompt, or of the user's last message.
func (r *row) excerpt() string {
	const longest = 60
	text := gjson.GetBytes(r.raw, "prompt")
	if turns := gjson.GetBytes(r.raw, `messages.#(role=="user")#.content`).Array(); len(turns) > 0 {
		text = turns[len(turns)-1]
	}
	if text.IsArray() {
		text = text.Get(`#(type=="text").text`)
	}
	letters := []rune(report.Plain(text.Str[:min(len(text.Str), 16*longest)]))
	if len(letters) > longest {
		return string(letters[:longest-3]) + "..."
	}
	return string(letters)
}
