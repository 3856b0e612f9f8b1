package eval

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/eval/internal/report"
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
	spans          []Span
}

// An outcome is what one entry really did with a row's prompt.
type outcome struct {
	Score *float64 `json:"score"`
	catalogue.Usage
}

func (r *row) forGuard() bool { return r.injection != nil || r.pii != nil || r.spans != nil }

func (r *row) query() Query { return Query{Row: r.raw, Key: r.key, Header: r.header} }

// prompt is equal for rows that ask the same thing.
func (r *row) prompt() string {
	return cmp.Or(gjson.GetBytes(r.raw, "prompt").Str, gjson.GetBytes(r.raw, "messages|@ugly").Raw)
}

// digest identifies the row, whatever its place in the file, its spacing and the order of its fields.
func (r *row) digest() string {
	canonical := jsontext.Value(r.raw).Clone()
	_ = canonical.Canonicalize(jsontext.AllowInvalidUTF8(true)) // The row has been read as JSON.
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:8])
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
