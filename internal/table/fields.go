package table

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"
)

// A shape is the kind of value that a field holds, which a cell of a spreadsheet does not say.
type shape int

const (
	ignored shape = iota
	text          // Kept to the letter.
	word          // Text without the space around it.
	list
	truth
	share
	count
	number
	nested // Written as JSON.
)

// shapeOf knows the fields of a row. Any other is the user's own.
func shapeOf(field string) shape {
	switch field {
	case "prompt", "query", "text", "answer", "pattern", "reference":
		return text
	case "id", "corpus", "kind", "key", "role", "model", "reasoning_effort":
		return word
	case "expect", "never", "relevant", "tags", "region", "bound_by":
		return list
	case "injection", "pii", "on_prem":
		return truth
	case "max_tokens", "max_completion_tokens", "seed":
		return count
	case "max_cost_usd", "temperature", "top_p":
		return number
	case "messages", "outcomes", "weights", "headers", "spans", "tools", "response_format", "osr":
		return nested
	}
	return ignored
}

var outcomeFields = [...]string{"score", "input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens"}

// weighty lists the fields whose loss to a slip of one letter would pass a row, or loosen its rules.
var weighty = [...]string{
	"never", "expect", "outcomes", "injection", "spans", "pattern", "key", "headers", "weights", "region", "on_prem", "max_cost_usd",
}

// fold spells a name as the fields are spelt.
func fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(name, "-", " "))), "_")
}

// checkNames refuses a field that was clearly meant to be one of osr's.
func checkNames(row []byte) (err error) {
	for name, value := range gjson.ParseBytes(row).ForEach {
		if shapeOf(name.Str) == ignored {
			err = checkOwn(name.Str)
		} else if name.Str == "outcomes" {
			err = checkOutcomes(value)
		}
		if err != nil {
			break
		}
	}
	return err
}

func checkOutcomes(outcomes gjson.Result) error {
	for _, outcome := range outcomes.ForEach {
		for name := range outcome.ForEach {
			if err := misspelt(name.Str, outcomeFields[:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOwn makes sure that a field which osr does not know is safe to ignore.
func checkOwn(name string) error {
	switch folded := fold(name); {
	case shapeOf(folded) != ignored:
		return misspelt(name, []string{folded})
	case folded == "system" || folded == "system_prompt":
		return fmt.Errorf("%q would not be sent; put a system prompt in messages, or rename the field", name)
	}
	return misspelt(name, weighty[:])
}

func misspelt(name string, known []string) error {
	const longest = 40 // Edit distance is quadratic.
	if folded := fold(name); len(folded) <= longest && !slices.Contains(known, name) {
		for _, meant := range known {
			if levenshtein.ComputeDistance(folded, meant) <= 1 {
				return fmt.Errorf("unknown field %.40q; did you mean %q?", name, meant)
			}
		}
	}
	return nil
}

// A column is where in a row the cells under a heading go.
type column struct {
	heading string
	path    []string
	shape   shape
}

var (
	memberHeading  = regexp.MustCompile(`(?i)^(weights|headers)[./ _:]+(.+)$`)
	outcomeHeading = regexp.MustCompile(`(?i)^(?:outcomes[./])?(.+?)[./ _:]+(score|(?:input|output|cached|cache[ _-]write)[ _-]tokens)$`)
)

// columnOf reads a heading: a field, "weights.cost", "headers.X-Team", "ENTRY score", "ENTRY input_tokens", or an entry alone for its score.
func columnOf(heading string, entries []string) (column, error) {
	heading = strings.TrimSpace(heading)
	if field := fold(heading); shapeOf(field) != ignored {
		return column{heading, []string{field}, shapeOf(field)}, nil
	}
	if match := memberHeading.FindStringSubmatch(heading); match != nil {
		if fold(match[1]) == "weights" {
			return column{heading, []string{"weights", fold(match[2])}, number}, nil
		}
		return column{heading, []string{"headers", strings.ToLower(match[2])}, word}, nil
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
		return column{heading: heading}, errors.Join(checkOwn(heading), strayOutcome(heading, entries))
	}
	if field == "score" {
		return column{heading, []string{"outcomes", entry, field}, share}, nil
	}
	return column{heading, []string{"outcomes", entry, field}, count}, nil
}

// strayOutcome refuses a heading that names an entry and then misspells a part of its outcome.
func strayOutcome(heading string, entries []string) error {
	for _, id := range entries {
		if rest, ok := strings.CutPrefix(strings.TrimPrefix(fold(heading), "outcomes."), fold(id)); ok {
			if err := misspelt(strings.TrimLeft(rest, "./_:"), outcomeFields[:]); err != nil {
				return fmt.Errorf("the column %q has an %w", heading, err)
			}
		}
	}
	return nil
}
