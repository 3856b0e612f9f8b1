// Package pii finds personal data and secrets in plain text.
//
// One pass reads the words and numbers of a text. Words are looked up in a
// lexicon, which says what they announce (a label such as "passport") and what
// the passage is about (its tone). Whatever has the shape of a value becomes a
// candidate, and when the pass is over each candidate is weighed against the
// tone around it and the other findings near it. Every look to either side is
// bounded, so the time is linear in the text.
package pii

// The types of finding.
const (
	Email       = "EMAIL"
	Phone       = "PHONE"
	Card        = "CREDIT_CARD"
	IBAN        = "IBAN"
	SSN         = "SSN"
	ID          = "ID_NUMBER"
	IP          = "IP"
	Person      = "PERSON"
	Address     = "ADDRESS"
	DateOfBirth = "DATE_OF_BIRTH"
	Secret      = "SECRET"
)

// A Finding is one value in a text.
type Finding struct {
	Start, End int
	Type       string
	// Reason is a constant, and so quotes nothing.
	Reason string
	// Routine marks what source code and its tools are full of, such as an
	// author line or an example domain.
	Routine bool
}

// Scan returns the findings in content. They are in no order and may overlap.
func Scan(content string) []Finding {
	s := newScanner(content)
	s.run()
	return s.weigh()
}

// A certainty says how much a candidate depends on its surroundings.
type certainty uint8

const (
	rejected certainty = iota
	// A possible value counts only near other personal data.
	possible
	// A plausible one counts unless the passage is about public matters, or an exercise.
	plausible
	// A likely one counts, but is routine in software.
	likely
	// A certain one is routine only in the source code of tests.
	certain
	// A proven one has a checksum or a provider's format, and is never routine
	// for where it stands.
	proven
)

type candidate struct {
	Finding
	certainty certainty
}

// add records a candidate and returns its end.
func (s *scanner) add(start, end int, typ string, c certainty, reason string) int {
	s.candidates = append(s.candidates, candidate{Finding{Start: start, End: end, Type: typ, Reason: reason}, c})
	return end
}

// addRoutine is add for a value that may be routine wherever it stands.
func (s *scanner) addRoutine(routine bool, start, end int, typ string, c certainty, reason string) int {
	s.add(start, end, typ, c, reason)
	s.candidates[len(s.candidates)-1].Routine = routine
	return end
}

// weigh turns candidates into findings: first those that stand alone, and then
// those that need their company.
func (s *scanner) weigh() []Finding {
	var found []Finding
	keep := func(f Finding) {
		found = append(found, f)
		// An IP address or a key says nothing about the words near it.
		if f.Type != IP && f.Type != Secret {
			s.noteFinding(f)
		}
	}
	for i := range s.candidates {
		c := &s.candidates[i]
		if c.certainty == plausible && s.around(c.Start).impersonal(c.Type) {
			c.certainty = possible
		}
		if c.certainty > possible {
			c.Routine = s.isRoutine(*c)
			keep(c.Finding)
		}
	}
	s.weighNames(keep)
	for _, c := range s.candidates {
		if c.certainty != possible {
			continue
		}
		if near, routine := s.findingsNear(c.Start); near {
			c.Routine = routine || s.isRoutine(c)
			found = append(found, c.Finding)
		}
	}
	return found
}
