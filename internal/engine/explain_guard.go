package engine

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"osr/guard"
	"osr/internal/wire"
	"osr/ledger"
)

// A Screening is what the guard finds in one text.
type Screening struct {
	Injection      bool    `json:"injection"`
	InjectionScore float64 `json:"injection_score"`
	// Passage is where the injection stands.
	Passage *Span  `json:"injection_span,omitempty"`
	Spans   []Span `json:"spans"`
	// Quiet spans are reported, but trigger nothing.
	Quiet []Span `json:"quiet_spans,omitempty"`
}

// A Span is a finding, in UTF-8 byte offsets.
type Span struct {
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Type   string `json:"type"`
	Reason string `json:"reason"`
}

// Guard screens a row with the gateway's present configuration.
func (e *Engine) Guard(row []byte, key string) (*Screening, error) {
	return e.current.Load().Guard(row, key)
}

// Guard screens a row {"text", "role"} as the key's requests are screened, but
// with no second opinion. Its error is a *wire.Error for a bad row.
func (s *Setup) Guard(row []byte, key string) (*Screening, error) {
	if err := wire.CheckObject(row); err != nil {
		return nil, err
	}
	text, role := gjson.GetBytes(row, "text"), guard.Role(cmp.Or(gjson.GetBytes(row, "role").String(), "user"))
	if text.Type != gjson.String {
		return nil, wire.Invalid("text", "is required, as a string")
	}
	if !slices.Contains([]guard.Role{guard.System, guard.User, guard.Assistant, guard.Tool}, role) {
		return nil, wire.Invalid("role", "must be system, user, assistant or tool")
	}
	p := s.policy(key)
	report := p.guard.Screen([]guard.Text{{Role: role, Content: text.Str}})
	result := &Screening{InjectionScore: report.InjectionScore, Spans: []Span{}}
	for _, found := range report.Injections {
		result.Injection = found.Score >= p.threshold
		if result.Injection {
			result.Passage = &Span{found.Start, found.End, ledger.Injection, found.Reason}
		}
	}
	for _, found := range report.Spans {
		span := Span{found.Start, found.End, string(found.Type), found.Reason}
		if found.Quiet {
			result.Quiet = append(result.Quiet, span)
		} else {
			result.Spans = append(result.Spans, span)
		}
	}
	return result, nil
}
