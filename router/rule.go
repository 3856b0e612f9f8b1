package router

import (
	"fmt"
	"net/textproto"
	"slices"
	"strings"

	"osr/catalogue"
)

// A Rule excludes, for the requests that it matches, every entry that does not
// meet its requirements. Rules never add to a score.
type Rule struct {
	Name    string
	When    Condition
	Require Requirement
	// Refuse fails a request that names a forbidden entry, which would
	// otherwise go to the best permitted one.
	Refuse bool
	// OrMask lets entries that fail the rule serve as a last resort, with the
	// personal data masked.
	OrMask bool
}

// A Condition matches a request if all of its parts do. The zero value matches every request.
type Condition struct {
	PII       *bool    // Whether the guard found personal data.
	PIITypes  []string // Narrows PII to these types.
	Injection *bool
	Keys      []string
	Kinds     []catalogue.Kind
	// Headers maps a name to the values that match; "*" matches any value.
	Headers map[string][]string
}

// A Requirement is what an entry must have. Its zero fields require nothing.
type Requirement struct {
	OnPrem     bool
	Regions    []string
	Providers  []string
	Entries    []string
	MinSafety  float64
	MinQuality float64
	// MaxCost caps all the attempts of one request together.
	MaxCost *catalogue.Money
}

func (c *Condition) matches(req *Request) bool {
	if c.PII != nil && *c.PII != c.findsPII(req.PII) ||
		c.Injection != nil && *c.Injection != req.Injection ||
		!allows(c.Keys, req.Key) || !allows(c.Kinds, req.Kind) {
		return false
	}
	for name, wanted := range c.Headers {
		if !headerMatches(textproto.MIMEHeader(req.Header).Values(name), wanted) {
			return false
		}
	}
	return true
}

func (c *Condition) findsPII(found []string) bool {
	return slices.ContainsFunc(found, func(t string) bool { return allows(c.PIITypes, t) })
}

// headerMatches looks at every line and list item, since proxies join repeated
// headers and a rule must not be lost that way.
func headerMatches(lines, wanted []string) bool {
	for _, line := range lines {
		for _, value := range append(strings.Split(line, ","), line, "*") {
			if containsFold(wanted, strings.TrimSpace(value)) {
				return true
			}
		}
	}
	return false
}

// Unmet says why e does not meet the requirement, or returns "" if it does.
// It leaves out MaxCost, which depends on the request.
func (r *Requirement) Unmet(e *catalogue.Entry) string {
	switch {
	case r.OnPrem && !e.OnPrem:
		return "it is not on-premises"
	case len(r.Regions) > 0 && !containsFold(r.Regions, e.Region) && e.Region == "":
		return "it is not in the region " + strings.Join(r.Regions, " or ") + ", since it has no region set"
	case len(r.Regions) > 0 && !containsFold(r.Regions, e.Region):
		return "it is not in the region " + strings.Join(r.Regions, " or ")
	case !allows(r.Providers, e.Provider):
		return "its provider is not " + strings.Join(r.Providers, " or ")
	case !allows(r.Entries, e.ID):
		return "it is not among the listed entries"
	case e.Safety < r.MinSafety:
		return fmt.Sprintf("its safety, %g, is below %g", e.Safety, r.MinSafety)
	case e.Quality < r.MinQuality:
		return fmt.Sprintf("its quality, %g, is below %g", e.Quality, r.MinQuality)
	}
	return ""
}

// allows reports whether v is in the list, where an empty list allows anything.
func allows[T comparable](list []T, v T) bool { return len(list) == 0 || slices.Contains(list, v) }

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}
