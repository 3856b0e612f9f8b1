// Package verify checks an answer against the sources that it cites.
package verify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"osr/internal/corpus/document"
)

// A Check is one kind of test, and how it went.
type Check struct {
	Name string
	// Tested counts what it looked at. If that is nothing, Skipped says why.
	Tested  int
	Skipped string
	// Faults quote the answer.
	Faults []string
}

func (c *Check) test(ok bool, format, what string) {
	const longest = 200
	c.Tested++
	if !ok {
		c.Faults = append(c.Faults, fmt.Sprintf(format, document.Clip(what, longest)))
	}
}

func (c Check) String() string {
	if c.Tested == 0 {
		return c.Name + ": not run, since " + c.Skipped
	}
	return fmt.Sprintf("%s: %d checked, %d failed", c.Name, c.Tested, len(c.Faults))
}

// A Report holds every check, run or not.
type Report struct {
	Citations, Quotations, Figures, Claims Check
	// Sources are those cited that had been retrieved.
	Sources []Source
}

// Checks lists the checks in the order in which they run.
func (r *Report) Checks() []Check { return []Check{r.Citations, r.Quotations, r.Figures, r.Claims} }

// Faults lists all that is wrong.
func (r *Report) Faults() []string {
	return slices.Concat(r.Citations.Faults, r.Quotations.Faults, r.Figures.Faults, r.Claims.Faults)
}

// Verdict sums the report up. An answer that cites nothing does not pass.
func (r *Report) Verdict() string {
	switch {
	case r.Citations.Tested == 0:
		return "Not verified: the answer cites no source. Cite each as [path]."
	case len(r.Faults()) > 0:
		return "Failed."
	}
	return "Passed the checks that ran."
}

var (
	bracketed = regexp.MustCompile(`\[([^\[\]\n]+)\](?:\(([^()\s]+)\))?`)
	pathLike  = regexp.MustCompile(`^stored:|^https?://|\w\.[A-Za-z]\w{0,7}$`)
	// place is the line, lines or heading that may follow a path.
	place     = regexp.MustCompile(`(?::L?\d+(?:[-–]L?\d+)?|,? lines? \d+(?:[-–]\d+)?|#[\w-]+)$`)
	separator = regexp.MustCompile(`[,;] +`)
	footnote  = regexp.MustCompile(`^\^?\d{1,2}$`)
	bullet    = regexp.MustCompile(`^\s*\d{1,2}[.)]\s`)
	quotation = regexp.MustCompile(`"([^"]+)"|“([^”]+)”`)
	// enclosed is stricter than quotation, so that marks for inches on two lines are not taken for a pair.
	enclosed  = regexp.MustCompile(`\B"[^\s"](?:[^"]*[^\s"])?"\B|“[^“”]+”`)
	lineBreak = regexp.MustCompile(`\s*\n[\s>]*`)
)

// Answer runs the checks that need no model. A line has to agree with the sources that it cites or,
// if it cites none, with any that the answer does. retrieved returns what was seen of a source.
func Answer(answer string, citations []string, retrieved func(path string) (Source, bool)) *Report {
	r := &Report{
		Citations: Check{Name: "citations", Skipped: "there are none"}, Quotations: Check{Name: "quotations", Skipped: "there are none"},
		Figures: Check{Name: "figures", Skipped: "there are none"}, Claims: Check{Name: "claims", Skipped: "no model was asked"},
	}
	known := func(path string) bool { _, ok := retrieved(path); return ok }
	var all []string
	for _, citation := range citations {
		all = append(all, pathOf(citation, known))
	}
	lines := strings.Split(unwrapQuotations(answer), "\n")
	cited := make([][]string, len(lines))
	for i := range lines {
		lines[i], cited[i] = takeCitations(bullet.ReplaceAllString(lines[i], ""), known)
		all = append(all, cited[i]...)
	}
	slices.Sort(all)
	evidence := map[string]*Evidence{}
	for _, path := range slices.Compact(slices.Clone(all)) {
		source, ok := retrieved(path)
		r.Citations.test(ok, "%q is cited, but was not retrieved", path)
		if ok {
			r.Sources, evidence[path] = append(r.Sources, source), NewEvidence(source.Text)
		}
	}
	if len(evidence) == 0 {
		const why = "no retrieved source is cited"
		r.Quotations.Skipped = why
		r.Figures.Skipped = why
		r.Claims.Skipped = why
		return r
	}
	for i, line := range lines {
		r.checkLine(line, func(holds func(*Evidence) bool) bool {
			for path, e := range evidence {
				if (cited[i] == nil || slices.Contains(cited[i], path)) && holds(e) {
					return true
				}
			}
			return false
		})
	}
	return r
}

// unwrapQuotations puts each quotation on one line, which is then that of its citation too.
func unwrapQuotations(answer string) string {
	return enclosed.ReplaceAllStringFunc(answer, func(quote string) string { return lineBreak.ReplaceAllString(quote, " ") })
}

func (r *Report) checkLine(line string, inAny func(holds func(*Evidence) bool) bool) {
	for _, match := range quotation.FindAllStringSubmatch(line, -1) {
		quote := match[1] + match[2]
		r.Quotations.test(inAny(func(e *Evidence) bool { return e.Quotes(quote) }), "the quotation “%s” is not in the cited text", quote)
	}
	for _, n := range figure.FindAllString(line, -1) {
		r.Figures.test(inAny(func(e *Evidence) bool { return e.HasFigures(n) }), "the figure %s is not in the cited text", n)
	}
}

func pathOf(citation string, known func(string) bool) string {
	citation = strings.Trim(citation, " `")
	if known(citation) {
		return citation
	}
	return place.ReplaceAllString(citation, "")
}

// takeCitations returns a line without its citations, and the paths that they name.
func takeCitations(line string, known func(string) bool) (rest string, paths []string) {
	rest = bracketed.ReplaceAllStringFunc(line, func(whole string) string {
		match := bracketed.FindStringSubmatch(whole)
		names := []string{pathOf(match[1], known)}
		if match[2] != "" {
			names[0] = match[2]
		} else if !known(names[0]) {
			names = separator.Split(names[0], -1)
		}
		before := len(paths)
		for _, name := range names {
			if path := pathOf(name, known); known(path) || pathLike.MatchString(path) {
				paths = append(paths, path)
			}
		}
		if len(paths) > before || footnote.MatchString(match[1]) {
			return ""
		}
		return whole
	})
	return rest, paths
}
