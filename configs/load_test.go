package configs_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"osr/catalogue"
	"osr/configs"
	"osr/router"
)

func TestDefaults(t *testing.T) {
	c := load(t, base+"rules:\nrouting:\n") // Sections may be empty.
	same(t, "listen", c.Listen, "127.0.0.1:8787")
	same(t, "data_dir", c.DataDir, filepath.Join(filepath.Dir(c.File), ".osr"))
	same(t, "what is off", []bool{c.AuthOptional, c.Capture, c.PublicRankings, c.Default.Observe, c.Judge.Entry != ""}, make([]bool, 5))
	same(t, "the guard", []configs.Action{c.Default.Guard.PII, c.Default.Guard.Injection}, []configs.Action{configs.Flag, configs.Flag})
	same(t, "the weights", c.Default.Weights, router.DefaultWeights())
	same(t, "explore, retries and the largest body", []float64{c.Explore, float64(c.Retries), float64(c.MaxBody)}, []float64{0.05, 2, 64 << 20})
	same(t, "the timeouts", c.Providers[0].Timeouts,
		configs.Timeouts{Queue: time.Minute, Connect: 10 * time.Second, FirstToken: 10 * time.Minute, Idle: 5 * time.Minute})
}

func TestZeroIsASettingAndNotTheDefault(t *testing.T) {
	c := load(t, base+"  - {id: gpt-4o, kind: model, provider: rack, quality: 0, price: {input: 0, output: 0}}\n"+
		"routing: {explore: 0, retries: 0, weights: {cost: 0}}\nrules: [{name: free, require: {max_cost_usd: 0}}]")
	e := c.Entry("gpt-4o")
	same(t, "the settings", []float64{c.Explore, float64(c.Retries), c.Default.Weights.Cost, e.Quality, e.Price.Output}, make([]float64, 5))
	same(t, "the cap", c.Rules[0].Require.MaxCost, new(catalogue.Money(0)))
}

func TestPathsAreRelativeToTheFileAndFlagsComeFirst(t *testing.T) {
	file := write(t, "listen: 127.0.0.1:1\ndata_dir: data\nauth: required\ntls: {cert_file: c.pem, key_file: keys/k.pem}")
	c, dir := loadFrom(t, configs.Source{File: file}), filepath.Dir(file)
	same(t, "the ledger", filepath.Dir(c.LedgerFile()), filepath.Join(dir, "data"))
	same(t, "tls", *c.TLS, configs.TLS{CertFile: filepath.Join(dir, "c.pem"), KeyFile: filepath.Join(dir, "keys", "k.pem")})

	c = loadFrom(t, configs.Source{File: file, Listen: "127.0.0.1:2", DataDir: "elsewhere", Auth: "optional"})
	same(t, "with flags", []any{c.Listen, c.DataDir, c.AuthOptional}, []any{"127.0.0.1:2", "elsewhere", true})
}

func TestEntriesTakeWhatTheyLeaveOut(t *testing.T) {
	c := load(t, `
providers: [{id: openai, region: us}]
catalogue:
  - {id: gpt-4o, kind: model}
  - {id: Ours.V2, kind: model, model: gpt-4o, quality: 0.5, region: eu}
  - {id: 1.10, kind: model}
`)
	listed, _ := catalogue.Builtin().Find("gpt-4o")
	same(t, "the provider", []string{c.Providers[0].BaseURL, c.Providers[0].APIKeyEnv}, []string{"https://api.openai.com/v1", "OPENAI_API_KEY"})
	same(t, "the ids", c.EntryIDs(), []string{"gpt-4o", "Ours.V2", "1.10"})
	known, ours, unknown := c.Entries[0], c.Entries[1], c.Entries[2]
	same(t, "a known model", []any{known.Price, known.ContextWindow, known.Region}, []any{listed.Price, listed.ContextWindow, "us"})
	same(t, "one under another id", []any{ours.Price, ours.Quality, ours.Region}, []any{listed.Price, 0.5, "eu"})
	if unknown.PriceKnown() || unknown.Price.Input == 0 || unknown.Price.Output == 0 {
		t.Errorf("an unknown model has the price %+v, want a guess above zero", unknown.Price)
	}
}

func TestAKeyOfOpenAIsGoesToNoOtherServerUnasked(t *testing.T) {
	same(t, "the key's variable", load(t, `providers: [{id: openai, base_url: "http://rack.invalid/v1"}]`).Providers[0].APIKeyEnv, "")
}

func TestOllamasCloudIsNotOnPremises(t *testing.T) {
	c := load(t, `
providers: [{id: ollama, on_prem: true, region: eu}]
catalogue: [{id: "llama3:8b", kind: model}, {id: "gpt-oss:120b-cloud", kind: model}]
`)
	local, relayed := c.Entries[0], c.Entries[1]
	same(t, "a local model", []any{local.OnPrem, local.Region, local.ContextWindow}, []any{true, "eu", 4096})
	same(t, "a relayed one", []any{relayed.OnPrem, relayed.Region}, []any{false, ""})
}

func TestAKeyInheritsWhatItDoesNotSet(t *testing.T) {
	c := load(t, base+`
routing: {weights: {quality: 2, cost: 3}}
guard: {pii: mask, allow_domains: all.example}
keys:
  - {name: a, mode: observe, weights: {cost: 9}, guard: {injection: block, allow_domains: a.example}}
  - {name: b, guard: {allow_domains: b.example}}
`)
	a, b := c.Keys["a"], c.Keys["b"]
	same(t, "a", []any{a.Observe, a.Weights.Quality, a.Weights.Cost, a.Guard.PII, a.Guard.Injection}, []any{true, 2.0, 9.0, configs.Mask, configs.Block})
	same(t, "b", []any{b.Observe, b.Weights, b.Guard.Injection}, []any{false, c.Default.Weights, configs.Flag})
	same(t, "the allowed domains", [][]string{c.Default.Guard.Options.AllowDomains, a.Guard.Options.AllowDomains, b.Guard.Options.AllowDomains},
		[][]string{{"all.example"}, {"all.example", "a.example"}, {"all.example", "b.example"}})
}

func TestRulesArriveWhole(t *testing.T) {
	c := load(t, base+`
rules:
  - name: all
    when: {pii: [email, Phone], injection: false, key: Legal.EU, kind: [model], header: {X-Team: [a, b]}}
    require: {on_prem: true, region: no, provider: rack, entry: [small], min_safety: 0.1, min_quality: 0.2, max_cost_usd: 0.25}
    otherwise: mask
  - {name: clean, when: {pii: false}, require: {region: [eu, us]}, otherwise: refuse}
`)
	same(t, "the rules", c.Rules, []router.Rule{{
		Name: "all", OrMask: true,
		When: router.Condition{
			PII: new(true), PIITypes: []string{"EMAIL", "PHONE"}, Injection: new(false), Keys: []string{"Legal.EU"},
			Kinds: []catalogue.Kind{catalogue.Model}, Headers: map[string][]string{"X-Team": {"a", "b"}},
		},
		Require: router.Requirement{
			OnPrem: true, Regions: []string{"no"}, Providers: []string{"rack"}, Entries: []string{"small"},
			MinSafety: 0.1, MinQuality: 0.2, MaxCost: new(catalogue.USD(0.25)),
		},
	}, {
		Name: "clean", Refuse: true,
		When: router.Condition{PII: new(false), Kinds: []catalogue.Kind{}}, Require: router.Requirement{Regions: []string{"eu", "us"}},
	}})
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "# Réglages – 5 €\n" + base + "  - id: café\n    kind: tool\n    description: |\n      Größe\n      “naïve”\n"
	want := load(t, text).Entries
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8":              unicode.UTF8,
		"UTF-8 with a mark":  unicode.UTF8BOM,
		"UTF-16LE":           unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":           unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16LE with none": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"Windows-1252":       charmap.Windows1252,
	} {
		for ending, end := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
			t.Run(name+" and "+ending, func(t *testing.T) {
				save := func(text string) string {
					encoded, err := saved.NewEncoder().String(strings.ReplaceAll(text, "\n", end))
					if err != nil {
						t.Fatal(err)
					}
					return encoded
				}
				same(t, "the entries", load(t, save(text)).Entries, want)
				same(t, "the line of a mistake", problemsOf(t, write(t, save(text+"lisen: 1\n")))[0].Line, 14)
			})
		}
	}
}

func TestAFileInTwoEncodingsIsNotGuessedAt(t *testing.T) {
	problem := problemsOf(t, write(t, "# café\nauth: optional\ndata_dir: caf\xE9\n"))[0]
	same(t, "the problem", []any{problem.Line, problem.Fix}, []any{3, "save the file as UTF-8"})
}

// FuzzLoad checks that any file gives a configuration or else problems with a line and a fix.
func FuzzLoad(f *testing.F) {
	for _, mistake := range mistakes(f) {
		f.Add(mistake.Data)
	}
	f.Add([]byte(base))
	f.Add([]byte("&a {<<: *a, keys: [*a], guard: *a}"))
	file := write(f, "")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(file, text, 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := configs.Load(t.Context(), configs.Source{File: file, DataDir: filepath.Dir(file)})
		var problems configs.Problems
		if (config != nil) == errors.As(err, &problems) {
			t.Fatalf("Load = %v, %v; want a configuration or problems", config, err)
		}
		for _, p := range problems {
			if p.File != file || p.Line < 1 || p.What == "" || p.Fix == "" {
				t.Errorf("%+v lacks its file, line, cause or fix", p)
			}
		}
	})
}
