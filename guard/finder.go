package guard

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"osr/guard/internal/phrase"
	"osr/guard/internal/pii"
	"osr/guard/internal/plain"
)

// A Type names a kind of personal data: one of Types, or a team's own.
type Type string

// Types returns the built-in types.
func Types() []Type {
	return []Type{
		pii.Email, pii.Phone, pii.Card, pii.IBAN, pii.SSN, pii.ID,
		pii.IP, pii.Person, pii.Address, pii.DateOfBirth, pii.Secret,
	}
}

// A Pattern describes a team's own kind of data. Like the built-in types, it is
// matched after escapes are decoded and look-alike characters folded.
type Pattern struct {
	Type Type
	// Regexp is a regular expression in Go's syntax.
	Regexp string
	// Terms are found as whole words, in any case.
	Terms []string
}

// A finder applies a team's choices to the personal-data scanner.
type finder struct {
	types       []Type
	coding      bool
	allowed     allowList
	expressions []expression
	terms       phrase.Set[Type]
}

type expression struct {
	typ Type
	re  *regexp.Regexp
}

func newFinder(opts Options) (*finder, error) {
	f := &finder{types: slices.Clone(opts.Types), coding: opts.Profile == "coding", terms: phrase.Set[Type]{AnyCase: true}}
	var errs []error
	if !f.coding && opts.Profile != "" && opts.Profile != "default" {
		errs = append(errs, fmt.Errorf(`unknown profile %q; use "default" or "coding"`, opts.Profile))
	}
	known := Types()
	for _, p := range opts.Patterns {
		known = append(known, p.Type)
		errs = append(errs, f.addPattern(p))
	}
	for _, t := range f.types {
		if !slices.Contains(known, t) {
			errs = append(errs, fmt.Errorf("unknown type %q; use one of %v, or add a pattern of that type", t, known))
		}
	}
	if len(f.types) == 0 {
		f.types = known
	}
	var err error
	f.allowed, err = newAllowList(opts.AllowValues, opts.AllowDomains)
	return f, errors.Join(append(errs, err)...)
}

func (f *finder) addPattern(p Pattern) error {
	if strings.TrimSpace(string(p.Type)) == "" {
		return errors.New("a pattern has no type; give it a name such as EMPLOYEE_ID")
	}
	if p.Regexp == "" && len(p.Terms) == 0 {
		return fmt.Errorf("pattern %s matches nothing; give it a regular expression or terms", p.Type)
	}
	for i, term := range p.Terms {
		if !f.terms.Add(plain.Read(term).Content, p.Type) {
			return fmt.Errorf("term %d of pattern %s is blank or too long; use 1 to %d words", i+1, p.Type, phrase.MaxPieces/2)
		}
	}
	if p.Regexp == "" {
		return nil
	}
	re, err := regexp.Compile(p.Regexp)
	if err != nil {
		return fmt.Errorf("pattern %s: %w; use Go's syntax, which has no look-around or back-references", p.Type, err)
	}
	if re.MatchString("") {
		return fmt.Errorf("pattern %s matches the empty text; make it require a character, as with + for *", p.Type)
	}
	f.expressions = append(f.expressions, expression{p.Type, re})
	return nil
}

// find returns the spans of one text, sorted and apart.
func (f *finder) find(content string) []Span {
	text := plain.Read(content)
	var builtIn, own []Span
	keep := func(spans []Span, s Span) []Span {
		if s.Start == s.End || f.allowed.has(s.Type, text.Content[s.Start:s.End]) {
			return spans
		}
		s.Start, s.End = text.Source(s.Start, s.End)
		return append(spans, s)
	}
	for _, found := range pii.Scan(text.Content) {
		if t := Type(found.Type); slices.Contains(f.types, t) {
			builtIn = keep(builtIn, Span{Start: found.Start, End: found.End, Type: t, Quiet: f.coding && found.Routine, Reason: found.Reason})
		}
	}
	for _, e := range f.expressions {
		for _, at := range e.re.FindAllStringIndex(text.Content, -1) {
			own = keep(own, Span{Start: at[0], End: at[1], Type: e.typ, Reason: "matches a configured pattern"})
		}
	}
	for m := range f.terms.All(text.Content) {
		own = keep(own, Span{Start: m.Start, End: m.End, Type: m.Value, Reason: "a configured term"})
	}
	// A rule may name a team's type, so no built-in finding may hide it.
	return overlay(merge(builtIn), merge(own))
}

// merge sorts the spans of one text and joins those that overlap. The one that
// starts first, or else the longest, names the result, unless it is quiet.
func merge(spans []Span) []Span {
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	merged := spans[:0]
	for _, s := range spans {
		if len(merged) == 0 || merged[len(merged)-1].End <= s.Start {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		last.End = max(last.End, s.End)
		if last.Quiet && !s.Quiet {
			last.Type, last.Reason, last.Quiet = s.Type, s.Reason, false
		}
	}
	return merged
}

// overlay returns the spans of top, and what they leave of those under them.
// Both lists are sorted and apart, and so is the result.
func overlay(under, top []Span) []Span {
	if len(top) == 0 {
		return under
	}
	var out []Span
	covered := 0
	for _, s := range under {
		for ; len(top) > 0 && top[0].Start < s.End; top = top[1:] {
			if before := s; max(s.Start, covered) < top[0].Start {
				before.Start, before.End = max(s.Start, covered), top[0].Start
				out = append(out, before)
			}
			out, covered = append(out, top[0]), top[0].End
		}
		s.Start = max(s.Start, covered)
		if s.Start < s.End {
			out = append(out, s)
		}
	}
	return append(out, top...)
}
