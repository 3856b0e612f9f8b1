package configs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"osr/configs"
)

// mistakes returns the files of testdata/mistakes.txtar, whose first lines explain them.
func mistakes(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/mistakes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i, file := range archive.Files {
		archive.Files[i].Data = []byte(strings.Replace(string(file.Data), "BASE\n", base, 1))
	}
	return archive.Files
}

func TestEachMistakeHasItsFileLineAndFix(t *testing.T) {
	for _, mistake := range mistakes(t) {
		t.Run(mistake.Name, func(t *testing.T) {
			var want []configs.Problem
			for i, line := range strings.Split(string(mistake.Data), "\n") {
				for _, mark := range strings.Split(line, " #! ")[1:] {
					what, fix, _ := strings.Cut(mark, "; ")
					want = append(want, configs.Problem{Line: i + 1, What: what, Fix: fix})
				}
			}
			file := write(t, string(mistake.Data))
			got := problemsOf(t, file)
			if len(got) != len(want) {
				t.Fatalf("got %d problems, want %d:\n%v", len(got), len(want), got)
			}
			for i, p := range got {
				if w := want[i]; p.File != file || p.Line != w.Line || p.Fix == "" || !strings.Contains(p.What, w.What) || !strings.Contains(p.Fix, w.Fix) {
					t.Errorf("got %v\nwant line %d: %s; %s", p, w.Line, w.What, w.Fix)
				}
			}
		})
	}
}

func TestAKeyInTheFileIsNotRepeated(t *testing.T) {
	const random = "0aB1cD2eF3gH4iJ5kL6mN7oP8qR9sT0u"
	for _, setting := range []string{
		"api_key_env: sk-" + random, "api_key_env: gsk_" + random, "api_key: " + random, `base_url: "https://me:` + random + `@cloud.invalid"`,
	} {
		if problems := problemsOf(t, write(t, "providers: [{id: openai, "+setting+"}]")); strings.Contains(problems.Error(), random) {
			t.Errorf("the report holds the key: %v", problems)
		}
	}
}

func TestFilesThatCannotBeUsed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "none.yaml")
	same(t, "a missing file", problemsOf(t, missing).Error(), missing+`: no such file; check the path, or write one with "osr init"`)

	file := write(t, "data_dir: .\n")
	prices := filepath.Join(filepath.Dir(file), "prices.json")
	if err := os.WriteFile(prices, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	same(t, "the file that broken prices are reported in", problemsOf(t, file)[0].File, prices)
}

func TestAMistakeInAFlagIsNotBlamedOnTheFile(t *testing.T) {
	_, err := configs.Load(t.Context(), configs.Source{File: write(t, "listen: 127.0.0.1:1\n"), Listen: "8080"})
	if err == nil || err.Error() != `cannot listen on "8080"; write HOST:PORT, such as 127.0.0.1:8787` {
		t.Errorf("the error is %v", err)
	}
}

func TestWarnings(t *testing.T) {
	const staysHome = "rules: [{name: home, when: {pii: true}, require: {on_prem: true}}]"
	const leaves = `personal data would be flagged and still leave, for example to "big"`
	tests := []struct{ name, text, want string }{
		{"personal data stays home", base + staysHome, ""},
		{"it is masked", base + "guard: {pii: mask}", ""},
		{"everything stays in a region", base + "rules: [{name: eu, require: {region: eu}}]", ""},
		{"no rule", base, leaves},
		{"a rule for one key", base + "rules: [{name: home, when: {pii: true, key: a}, require: {on_prem: true}}]", leaves},
		{"only a cap", base + "rules: [{name: cap, require: {max_cost_usd: 1}}]", leaves},
		{"an unknown price", base + "  - {id: new, kind: model, provider: rack}\n" + staysHome, `the price of "new" is unknown`},
		{"a rule that nothing meets", base + "rules: [{name: far, require: {region: mars}}]", `no model meets the rule "far"`},
		{"a rule that only a corpus meets", base + "corpora: [{id: docs, path: ., region: mars}]\nrules: [{name: far, require: {region: mars}}]", `no model meets the rule "far"`},
		{"a missing key", "providers: [{id: anthropic}]", "ANTHROPIC_API_KEY is not set"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := load(t, tt.text).Warnings
			if len(got) != min(len(tt.want), 1) || !strings.Contains(configs.Problems(got).Error(), tt.want) {
				t.Errorf("the warnings are %v, want %q", got, tt.want)
			}
		})
	}
}
