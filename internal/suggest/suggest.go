// Package suggest words the fixes that several packages offer, above all for a name that is not known.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	mostListed  = 12
	longestName = 200 // Edit distance is quadratic, and names may come from a client.
)

// NoProvider says what to do when osr has neither a file nor a provider's variable.
const NoProvider = "set OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY, OLLAMA_HOST or " +
	`OPENAI_BASE_URL, write a configuration with "osr init", or try "osr demo"`

// Fix asks about the known name nearest to name or, if none is near, lists them.
func Fix(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), longestName)])
	nearest, distance := "", max(2, utf8.RuneCountInString(name)/3)+1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); d < distance {
			nearest, distance = candidate, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "none is defined, so add it first"
	case len(known) > mostListed+1:
		return fmt.Sprintf("use one of %s and %d more", strings.Join(known[:mostListed], ", "), len(known)-mostListed)
	}
	return "use one of " + strings.Join(known, ", ")
}

// Strings converts names of any string type for Fix.
func Strings[S ~string](names []S) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = string(name)
	}
	return out
}
