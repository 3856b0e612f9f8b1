package table

import (
	"fmt"
	"maps"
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
	keyword       // A word of osr's own, in any letter case.
	list
	truth
	share
	count
	number
	dollars
	day
	nested  // Written as JSON.
	members // An object whose members have shapes. In one cell, it is written as JSON.
	either  // A text, or JSON if it starts as that does.
)

// shapeOf knows the fields of a row. Any other is the user's own.
func shapeOf(field string) shape {
	switch field {
	case "prompt", "query", "text", "answer", "pattern", "reference":
		return text
	case "id", "corpus", "key", "model", "method", "path", "tag":
		return word
	case "kind", "role", "reasoning_effort", "verbosity", "syntax":
		return keyword
	case "expect", "never", "relevant", "tags", "region", "bound_by":
		return list
	case "injection", "pii", "on_prem", "fresh", "ignore_case", "with_skill", "toolbox", "parallel_tool_calls":
		return truth
	case "max_tokens", "max_completion_tokens", "seed", "top", "max_tools":
		return count
	case "temperature", "top_p", "frequency_penalty", "presence_penalty":
		return number
	case "max_cost_usd":
		return dollars
	case "since", "until":
		return day
	case "messages", "spans", "tools", "response_format":
		return nested
	case "outcomes", "weights", "headers", "osr":
		return members
	case "tool_choice", "stop":
		return either
	}
	return ignored
}

// shapeAt is shapeOf for a path of names, such as outcomes, small, score.
func shapeAt(path []string) shape {
	switch {
	case len(path) == 1:
		return shapeOf(path[0])
	case path[0] == "osr":
		return shapeAt(path[1:])
	case path[0] == "weights":
		return number
	case path[0] == "headers":
		return word
	case len(path) == 2:
		return members // One entry's outcome.
	case path[2] == "score":
		return share
	case slices.Contains(outcomeFields[:], path[2]):
		return count
	}
	return ignored
}

var outcomeFields = [...]string{"score", "input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens"}

// weighty lists the fields whose loss to a slip of the hand would pass a row, grade it otherwise, or loosen its rules.
var weighty = [...]string{
	"never", "expect", "outcomes", "injection", "spans", "pattern", "key", "headers", "weights", "region", "on_prem", "max_cost_usd",
	"answer", "reference", "relevant", "max_tokens",
}

// fold spells a name as the fields are spelt.
func fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(name, "-", " "))), "_")
}

// checkUnwrapped refuses a file whose one row is only a wrapper, as in {"rows": [...]}.
func checkUnwrapped(row []byte) error {
	fields := gjson.ParseBytes(row).Map()
	names := slices.Sorted(maps.Keys(fields))
	if slices.ContainsFunc(names, isSubject) {
		return nil
	}
	for _, name := range names {
		if shapeOf(name) == ignored && fields[name].Get("0").IsObject() {
			return fmt.Errorf("the rows seem to be under %.40q; make that list the whole file", name)
		}
	}
	return nil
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
			if err := checkOutcomeField(name.Str); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkOutcomeField also knows OpenAI's names for the counts, whose loss would make an answer seem free.
func checkOutcomeField(name string) error {
	switch fold(name) {
	case "prompt_tokens":
		return unknownField(name, "input_tokens")
	case "completion_tokens":
		return unknownField(name, "output_tokens")
	}
	return misspelt(name, outcomeFields[:])
}

func unknownField(name, meant string) error {
	aside := ""
	if meant == "expect" {
		aside = ` For "osr eval collect", the right reply goes in "answer".`
	}
	return fmt.Errorf("unknown field %.40q; did you mean %q?%s Correct it, or rename it if it is your own", name, meant, aside)
}

// checkOwn makes sure that a field which osr does not know is safe to ignore.
func checkOwn(name string) error {
	switch folded := fold(name); {
	case shapeOf(folded) != ignored:
		return misspelt(name, []string{folded})
	case folded == "system" || folded == "system_prompt":
		return fmt.Errorf("%q would not be sent; put a system prompt in messages, or rename the field", name)
	case strings.HasPrefix(folded, "osr."):
		return fmt.Errorf(`%.40q would be ignored; outside a spreadsheet, put the option within "osr"`, name)
	case folded == "max_cost":
		return unknownField(name, "max_cost_usd")
	}
	return misspelt(name, weighty[:])
}

func misspelt(name string, known []string) error {
	if folded := fold(name); !slices.Contains(known, name) {
		for _, meant := range known {
			if isSlip(folded, meant) {
				return unknownField(name, meant)
			}
		}
	}
	return nil
}

// isSlip reports whether typed is meant, or that with one letter wrong, two swapped or "ed" added.
func isSlip(typed, meant string) bool {
	if len(typed) > len(meant)+2 { // Which also spares a long text the edit distance, whose cost is quadratic.
		return false
	}
	letters := func(name string) []rune { return slices.Sorted(slices.Values([]rune(name))) }
	distance := levenshtein.ComputeDistance(typed, meant)
	return distance <= 1 || distance == 2 && (typed == meant+"ed" || slices.Equal(letters(typed), letters(meant)))
}
