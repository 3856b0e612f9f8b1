package suggest_test

import (
	"strings"
	"testing"

	"osr/internal/suggest"
)

func TestFix(t *testing.T) {
	const models = "gpt-4o gpt-4o-mini Local"
	for _, tt := range []struct{ name, known, want string }{
		{"gpt4o", models, `did you mean "gpt-4o"?`},
		{"gpt-4o-mni", models, `did you mean "gpt-4o-mini"?`},
		{"LOCAL", models, `did you mean "Local"?`},
		{"claude", models, "use one of gpt-4o, gpt-4o-mini, Local"},
		{strings.Repeat("語", 1<<20), models, "use one of gpt-4o, gpt-4o-mini, Local"},
		{"claude", "", "none is defined, so add it first"},
		{"unknown", "a b c d e f g h i j k l m p", "use one of a, b, c, d, e, f, g, h, i, j, k, l and 2 more"},
	} {
		if got := suggest.Fix(tt.name, strings.Fields(tt.known)); got != tt.want {
			t.Errorf("Fix(%.20q) = %s, want %s", tt.name, got, tt.want)
		}
	}
}
