package guard

import (
	"encoding/json"
	"slices"
	"strings"
)

// Restore puts the values back in place of their placeholders. If inJSON is
// set, s is JSON text such as the arguments of a tool call, and stays valid.
func (m *Mask) Restore(s string, inJSON bool) string {
	r := m.Stream(inJSON)
	return r.Write(s) + r.Flush()
}

// Stream returns a Restorer for one text that arrives in chunks.
func (m *Mask) Stream(inJSON bool) *Restorer {
	return &Restorer{mask: m, inJSON: inJSON}
}

// A Restorer restores the placeholders of one stream, wherever its chunks split
// them. It is not safe for concurrent use.
type Restorer struct {
	mask   *Mask
	inJSON bool
	held   string
	// Where the JSON written so far has ended.
	inString, escaped bool
}

// Write returns the restored text that chunk completes. It holds back only an
// ending that may still turn out to be one of the Mask's placeholders.
func (r *Restorer) Write(chunk string) string {
	if len(r.mask.names) == 0 {
		return chunk
	}
	s := r.held + chunk
	r.held = ""
	if i := strings.LastIndexByte(s, '['); i >= 0 && r.mask.mayBecomePlaceholder(s[i:]) {
		s, r.held = s[:i], s[i:]
	}
	var out strings.Builder
	copied := 0
	for start, end := range placeholdersIn(s) {
		if value, ok := r.mask.values[s[start:end]]; ok {
			out.WriteString(r.pass(s[copied:start]))
			out.WriteString(r.spell(value))
			copied = end
		}
	}
	if copied == 0 {
		return r.pass(s)
	}
	out.WriteString(r.pass(s[copied:]))
	return out.String()
}

// Flush returns what was held back. Call it when the stream ends.
func (r *Restorer) Flush() string {
	held := r.held
	r.held = ""
	return r.pass(held)
}

func (m *Mask) mayBecomePlaceholder(s string) bool {
	i, whole := slices.BinarySearch(m.names, s)
	return !whole && i < len(m.names) && strings.HasPrefix(m.names[i], s)
}

// pass follows the strings of JSON text that goes out unchanged.
func (r *Restorer) pass(s string) string {
	for i := 0; r.inJSON && i < len(s); i++ {
		if s[i] == '"' && !r.escaped {
			r.inString = !r.inString
		}
		r.escaped = s[i] == '\\' && !r.escaped
	}
	return s
}

// spell writes a value as the place of its placeholder demands. A model may
// leave the quotes off a placeholder where a schema asks for a number.
func (r *Restorer) spell(value string) string {
	if !r.inJSON || !r.inString && isNumber(value) {
		return value
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string always encodes
	quoted := strings.TrimSuffix(out.String(), "\n")
	if r.inString {
		return quoted[1 : len(quoted)-1]
	}
	return quoted
}
