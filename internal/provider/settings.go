package provider

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"osr/internal/wire"
)

// Which model takes which setting changes with every release, so osr keeps no list. It
// believes the model: a setting that one refuses is left out of requests that were not written for it.

const (
	rememberedRefusals = 64
	longestSetting     = 200 // Bytes.
	refusalLife        = time.Hour
)

// A refusal is of one value of a setting. Some models refuse one only together with tools.
type refusal struct {
	field, value string
	withTools    bool
}

var refusesSetting = regexp.MustCompile(`(?i)unsupported|unrecognized|not (support|enabled|permitted|allowed)|deprecated|only the default`)

// A setting tunes how a model writes, so that a request still makes sense without it. words are what errors call it.
type setting struct {
	field string
	words []string
}

var settings = [...]setting{
	{"temperature", nil}, {"top_p", nil}, {"top_k", nil}, {"frequency_penalty", nil}, {"presence_penalty", nil}, {"verbosity", nil},
	{"reasoning_effort", []string{"thinking", "reasoning"}}, {"reasoning", nil}, {"thinking", nil},
	{"output_config", []string{"effort"}}, {"include", []string{"encrypted content"}},
}

// NoteRefusal remembers the settings in a request's body that a failure says the model does not take. It reports whether there are any.
func (e *Endpoint) NoteRefusal(f *Failure, body []byte) bool {
	if f.Cause != Rejected || f.Reply.Status != http.StatusBadRequest && f.Reply.Status != http.StatusUnprocessableEntity {
		return false
	}
	message, found := strings.ToLower(f.Reply.Message), false
	if !refusesSetting.MatchString(message) {
		return false
	}
	for _, s := range settings {
		isNamed := strings.Contains(message, s.field) || slices.ContainsFunc(s.words, func(word string) bool { return strings.Contains(message, word) })
		if value := gjson.GetBytes(body, s.field); isNamed && value.Exists() && !value.Get("format").Exists() && len(value.Raw) < longestSetting {
			e.refused.Add(refusal{s.field, strings.Clone(value.Raw), gjson.GetBytes(body, "tools.0").Exists()}, time.Now())
			found = true
		}
	}
	return found
}

// HasRefused reports whether the model has lately refused a field with this value, in a request with or without tools.
func (e *Endpoint) HasRefused(field wire.Member, withTools bool) bool {
	if len(field.Value.Raw) >= longestSetting {
		return false
	}
	at, refused := e.refused.Peek(refusal{field.Name, field.Value.Raw, withTools})
	return refused && time.Since(at) < refusalLife
}
