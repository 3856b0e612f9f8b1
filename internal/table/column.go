package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A column is where in a row the cells under a heading go.
type column struct {
	heading string
	path    []string // nil for a column of the user's own.
}

func (c column) shape() shape {
	if c.path == nil {
		return ignored
	}
	return cmp.Or(shapeAt(c.path), routeFields[c.path[0]])
}

// routeFields are those of /v1/route and /v1/search whose names, outside a batch for that route, are usual for columns of the user's own.
var routeFields = map[string]shape{"plan": truth, "delivery": keyword, "whole": truth, "excerpts": count, "context": count, "client": word}

var (
	formMark       = regexp.MustCompile(`(?i)\s*(\((optional|required)\)|\*)$`)
	remarked       = regexp.MustCompile(`^([^(\[]+?) ?[(\[].*[)\]]$`)
	optionHeading  = regexp.MustCompile(`(?i)^osr[./](.+)$`)
	memberHeading  = regexp.MustCompile(`(?i)^(weights|headers)[./ _:]+(.+)$`)
	outcomeHeading = regexp.MustCompile(`(?i)^(?:outcomes[./])?(.+?)[./ _:]+(score|(?:input|output|cached|cache[ _-]write)[ _-]tokens)$`)
)

// unmarked returns a heading on one line, without what a form adds to say whether it must be filled in.
func unmarked(heading string) string {
	return formMark.ReplaceAllString(strings.Join(strings.Fields(heading), " "), "")
}

// columnOf reads a heading: a field, "osr.on_prem", "weights.cost", "headers.X-Team", "ENTRY score", "ENTRY input_tokens", or an entry alone for its score.
func columnOf(heading string, entries []string) (column, error) {
	heading = unmarked(heading)
	if field := fold(heading); shapeOf(field) != ignored {
		return column{heading, []string{field}}, nil
	}
	if match := optionHeading.FindStringSubmatch(heading); match != nil {
		option, err := columnOf(match[1], nil)
		if err == nil && option.path == nil {
			err = fmt.Errorf("the column %q is none of osr's options; correct it, or rename it", heading)
		}
		return column{heading, append([]string{"osr"}, option.path...)}, err
	}
	if match := memberHeading.FindStringSubmatch(heading); match != nil {
		if fold(match[1]) == "weights" {
			return column{heading, []string{"weights", fold(match[2])}}, nil
		}
		return column{heading, []string{"headers", strings.ToLower(match[2])}}, nil
	}

	entry, field, match := heading, "score", outcomeHeading.FindStringSubmatch(heading)
	if match != nil {
		entry, field = match[1], fold(match[2])
	}
	alike := slices.DeleteFunc(slices.Clone(entries), func(id string) bool { return !strings.EqualFold(id, entry) })
	switch {
	case len(alike) == 1:
		entry = alike[0]
	case len(alike) > 1 && !slices.Contains(alike, entry):
		return column{}, fmt.Errorf("the column %q could be of %s; spell the entry as the catalogue does", heading, strings.Join(alike, " or "))
	case len(alike) == 0 && match == nil:
		return column{heading: heading}, cmp.Or(checkOwn(heading), strayOutcome(heading, entries), checkRemark(heading, entries))
	}
	return column{heading, []string{"outcomes", entry, field}}, nil
}

// checkRemark refuses a heading that would be a label or a restriction but for a remark in brackets, which may or may not change its sense.
func checkRemark(heading string, entries []string) error {
	match := remarked.FindStringSubmatch(heading)
	if match == nil {
		return nil
	}
	bare, _ := columnOf(match[1], entries) // With a remark, a near miss is the user's own.
	switch {
	case fold(match[1]) == "max_cost":
		return unknownField(heading, "max_cost_usd")
	case bare.path == nil, len(bare.path) > 1 && bare.path[0] == "outcomes" && !slices.Contains(entries, bare.path[1]):
	case slices.Contains(weighty[:], bare.path[0]), bare.path[0] == "pii":
		return unknownField(heading, match[1])
	}
	return nil
}

// strayOutcome refuses a heading that misspells an entry, or names one and then misspells a part of its outcome.
func strayOutcome(heading string, entries []string) error {
	const shortest = 5 // Too many words are a slip away from a shorter id.
	for _, id := range entries {
		if len(id) >= shortest && isSlip(fold(heading), fold(id)) {
			return fmt.Errorf("the column %q is of no entry; did you mean %q?", heading, id)
		}
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(fold(heading), "outcomes."), fold(id)); ok {
			if err := checkOutcomeField(strings.TrimLeft(rest, "./_:")); err != nil {
				return fmt.Errorf("the column %q has an %w", heading, err)
			}
		}
	}
	return nil
}
