// Package pii finds personal data and secrets in plain text.
package pii

import "regexp"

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

// A Finding is one value in a text. Findings may overlap.
type Finding struct {
	Start, End int
	Type       string
	Reason     string
	// Routine marks what source code and its tools are full of, such as an
	// author line or an example domain.
	Routine bool
}

var shapes = []struct {
	typ, reason string
	re          *regexp.Regexp
}{
	{Email, "an e-mail address", regexp.MustCompile(`[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}`)},
	{Card, "a card number", regexp.MustCompile(`\b[3-6]\d{3}([ -]?\d{4}){3}\b`)},
	{IBAN, "an IBAN", regexp.MustCompile(`\b[A-Z]{2}\d\d( ?[A-Z0-9]{4}){3,7}( ?\d{1,3})?\b`)},
	{SSN, "a social-security number", regexp.MustCompile(`\b\d{3}-\d\d-\d{4}\b`)},
	{Phone, "a phone number", regexp.MustCompile(`\+\d([ -]?\d){8,13}\b|(\(\d{3}\) ?|\b\d{3}-)\d{3}-\d{4}\b`)},
	{Secret, "a provider's key", regexp.MustCompile(`\b(sk-|ghp_|AKIA)[\w-]{16,}`)},
}

// Scan returns the findings in text.
func Scan(text string) []Finding {
	var found []Finding
	for _, shape := range shapes {
		for _, at := range shape.re.FindAllStringIndex(text, -1) {
			found = append(found, Finding{Start: at[0], End: at[1], Type: shape.typ, Reason: shape.reason})
		}
	}
	return found
}

// NamesAlone reports whether a word of a full name points to its bearer when it
// stands alone, as "Okafor" does and "van" does not.
func NamesAlone(word string) bool {
	return len(word) > 2 && word[0] >= 'A' && word[0] <= 'Z'
}
