package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var entries = []string{"small", "gpt-4.1", "Twin", "twin"}

type sample struct {
	about, name, file string
	lines             []int
}

// Each of these holds the rows of the first.
var alike = []sample{
	{"JSON Lines", "a.jsonl", `{"prompt": "Café, \"noir\"", "tags": ["a", "b"], "expect": ["small"]}

{"prompt": "two\nlines", "outcomes": {"gpt-4.1": {"score": 0.07, "output_tokens": 1200}}}`, []int{1, 3}},
	{"an array with no name", "-", `[
  {"prompt": "Café, \"noir\"",
   "tags": ["a", "b"], "expect": ["small"]},
  {"prompt": "two\nlines", "outcomes": {"gpt-4.1": {"score": 0.07, "output_tokens": 1200}}}
]`, []int{2, 4}},
	{"YAML with no name", "-", `# Ours.
- prompt: Café, "noir"
  tags: [a, b]
  expect: small
-
- prompt: |-
    two
    lines
  outcomes: {gpt-4.1: {score: 0.07, output_tokens: 1200}}
`, []int{2, 6}},
	{"YAML documents with a merge", "a.yml", `<<: {tags: [a, b], expect: [small]}
prompt: Café, "noir"
---
{prompt: "two\nlines", outcomes: {gpt-4.1: {score: 0.07, output_tokens: 1200}}}
`, []int{1, 4}},
	{"CSV", "a.csv", `prompt,tags,expect,gpt-4.1 score,gpt-4.1 output_tokens,notes
"Café, ""noir""","a, b",small,,,mine
"two
lines",,,0.07,1200
`, []int{2, 3}},
	{"a German spreadsheet", "a.CSV", "sep=;\r\nUnsere Fragen;;;;\r\nStand:;1.2.2026;;;\r\n;;;;\r\nPrompt;TAGS;Expect;GPT-4.1 Score;GPT-4.1 Output Tokens\r\n" +
		"\"Caf\xE9, \"\"noir\"\"\";a|b;small;;\r\n;;;;\r\n\"two\r\nlines\";;;0,07;1.200\r\n", []int{6, 8}},
	{"TSV with bare quotes and a repeated header", "a.txt", "\uFEFF\tprompt\ttags\texpect\tgpt-4.1\toutcomes.gpt-4.1.output_tokens\n" +
		"0\tCafé, \"noir\"\t[\"a\", \"b\"]\tsmall\t\t\n\tprompt\ttags\texpect\tgpt-4.1\toutcomes.gpt-4.1.output_tokens\n1\t\"two\nlines\"\t\t\t7%\t1,200\n", []int{2, 4}},
	{"JSON Lines that are named as a spreadsheet and copied from a chat", "a.csv", "```json\n" + `{"prompt": "Café, \"noir\"", "tags": ["a", "b"], "expect": ["small"]}
{"prompt": "two\nlines", "outcomes": {"gpt-4.1": {"score": 0.07, "output_tokens": 1200}}}` + "\n```\n", []int{2, 3}},
	{"a data frame that is named as JSON", "a.json", `,prompt,tags,expect,gpt-4.1,gpt-4.1 output_tokens,,
0,"Café, ""noir""","['a', 'b']",['small'],,,,
1,"two
lines",,,7.00E-02,1.20E+03,,
`, []int{2, 3}},
	{"YAML with numbers as they are written in Germany", "a.txt", `- {prompt: 'Café, "noir"', tags: [a, b], expect: small}
- prompt: "two\nlines"
  outcomes:
    gpt-4.1:
      score: 0,07
      output_tokens: 1.200
`, []int{1, 2}},
	{"typed with spaces", "a.csv", `expect, prompt, tags, gpt-4.1.score, gpt-4.1.output_tokens
small, "Café, ""noir""", a;b
, "two
lines", , .07, 1200.0
`, []int{2, 3}},
}

func decoded(t *testing.T, texts ...[]byte) (values []any) {
	t.Helper()
	for _, text := range texts {
		var value any
		if err := json.Unmarshal(text, &value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

func read(t *testing.T, name, file string) (values []any, lines []int) {
	t.Helper()
	rows, err := Read(name, strings.NewReader(file), entries)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		values, lines = append(values, decoded(t, row.JSON)...), append(lines, row.Line)
	}
	return values, lines
}

func TestEveryFormatGivesTheSameRows(t *testing.T) {
	first, second, _ := strings.Cut(alike[0].file, "\n")
	want := decoded(t, []byte(first), []byte(second))
	for _, tt := range alike {
		t.Run(tt.about, func(t *testing.T) {
			if got, lines := read(t, tt.name, tt.file); !reflect.DeepEqual(got, want) || !slices.Equal(lines, tt.lines) {
				t.Errorf("got %v on lines %v\nwant %v on lines %v", got, lines, want, tt.lines)
			}
		})
	}
}

func TestValuesKeepTheirMeaning(t *testing.T) {
	tests := []struct{ name, file, want string }{
		{"a.csv", "prompt\nHello, world; bye\n", `{"prompt": "Hello, world; bye"}`},
		{"a.csv", "Prompt\nprompt,answer,id\n 007,1.10,007\n", `{"prompt": " 007", "answer": "1.10", "id": "007"}`},
		{"a.csv", "prompt,expect,never\nhi,[],\n", `{"prompt": "hi", "expect": []}`},
		{"a.csv", "text;injection;PII\nhi;WAHR;no\n", `{"text": "hi", "injection": true, "pii": false}`},
		{"a.csv", "prompt;weights.cost;Headers.X-Team;On-Prem\nhi;0,25;legal;1\n",
			`{"prompt": "hi", "weights": {"cost": 0.25}, "headers": {"x-team": "legal"}, "on_prem": true}`},
		{"a.csv", "prompt;twin;Twin\nhi;1,000;0\n", `{"prompt": "hi", "outcomes": {"twin": {"score": 1}, "Twin": {"score": 0}}}`},
		{"a.csv", "messages,never\n\"[{\"\"role\"\":\"\"user\"\"}]\",small\n", `{"messages": [{"role": "user"}], "never": ["small"]}`},
		{"a.csv", "Query;Relevant;Since;Until;Fresh\nkeys;a.md;31.01.2026;3 Feb 2026;FALSE\n",
			`{"query": "keys", "relevant": ["a.md"], "since": "2026-01-31", "until": "2026-02-03", "fresh": false}`},
		{"a.csv", "text,Role,pii\nhi,Tool,TRUE\n", `{"text": "hi", "role": "tool", "pii": true}`},
		{"a.csv", "prompt,max cost usd,tool_choice,stop\nhi,$0.50,required,\"[\"\"END\"\"]\"\n",
			`{"prompt": "hi", "max_cost_usd": 0.5, "tool_choice": "required", "stop": ["END"]}`},
		{"a.csv", "prompt,small,twin\nhi,TRUE,no\n", `{"prompt": "hi", "outcomes": {"small": {"score": 1}, "twin": {"score": 0}}}`},
		{"a.csv", "prompt*,Never (optional),Answers (mine),Anna score (1-5)\nhi,big,x,3\n", `{"prompt": "hi", "never": ["big"]}`},
		{"a.csv", "prompt,osr.on_prem,osr.region,osr.weights.cost\nhi,True,eu,2\n", `{"prompt": "hi", "osr": {"on_prem": true, "region": ["eu"], "weights": {"cost": 2}}}`},
		{"a.csv", "query,context,plan,client\nhi,A passage,Gold,Acme\n", `{"query": "hi"}`},
		{"a.csv", "prompt,\"note\nby Anna\",\"small\nscore\",never\nhi,x,1,big\n", `{"prompt": "hi", "outcomes": {"small": {"score": 1}}, "never": ["big"]}`},
		{"a.csv", "text;injection;pii\nhi;Ja;nein\n", `{"text": "hi", "injection": true, "pii": false}`},
		{"a.tsv", "prompt\texpect\n\"if x:\n\ty\"\tsmall\n", `{"prompt": "if x:\n\ty", "expect": ["small"]}`},
		{"a.yaml", "- prompt: Say hi  # Easy.\n  id: one # Ours.\n  answer: 42 # Surely.\n  osr: {region: no, on_prem: yes}",
			`{"prompt": "Say hi", "id": "one", "answer": "42", "osr": {"region": ["no"], "on_prem": true}}`},
		{"a.yaml", "- {prompt: 'Hello, # you', my note: a, other: } # Fine.", `{"prompt": "Hello, # you", "my note": "a", "other": null}`},
		{"a.csv", "tags,prompt\nsum,hi\n", `{"tags": ["sum"], "prompt": "hi"}`},
		{"a.yaml", "- {prompt: hi, weights: {cost: 1.250}, headers: {X-Tier: 2}}", `{"prompt": "hi", "weights": {"cost": 1.25}, "headers": {"X-Tier": "2"}}`},
		{"a.yaml", "- {prompt: 1.10, answer: [007, no], region: no, pii: yes, tags: [2026]}", `{"prompt": "1.10", "answer": ["007", "no"], "region": ["no"], "pii": true, "tags": ["2026"]}`},
		{"a.yaml", "- messages: [{content: 2026-01-02}] # A date.\n  outcomes: {4: {score: 1}}", `{"messages": [{"content": "2026-01-02"}], "outcomes": {"4": {"score": 1}}}`},
	}
	for _, tt := range tests {
		if got, _ := read(t, tt.name, tt.file); !reflect.DeepEqual(got, decoded(t, []byte(tt.want))) {
			t.Errorf("%q gives %v, want %s", tt.file, got, tt.want)
		}
	}
}

var refused = []struct{ name, file, want string }{
	{"a.jsonl", "{\"prompt\": \"a\"}\n{\"prompt\": \"b\"\n{\"prompt\": \"c\"}", `a.jsonl:2: not valid JSON`},
	{"a.json", "[\n{\"prompt\": \"a\"},\n{\"prompt\": \"b\"}", `a.json:3: not valid JSON`},
	{"a.json", "[\n\"hello\"]", `a.json:2: a row must be an object`},
	{"a.jsonl", `{"never": [], "never": ["small"]}`, `a.jsonl:1: "never" is given twice`},
	{"a.jsonl", `{"prompt": "a", "nevr": ["small"]}`, `a.jsonl:1: unknown field "nevr"; did you mean "never"?`},
	{"a.jsonl", `{"prompt": "a", "Tags": ["x"]}`, `did you mean "tags"?`},
	{"a.jsonl", `{"prompt": "a", "system": "Be brief"}`, `put a system prompt in messages`},
	{"a.jsonl", `{"outcomes": {"small": {"score": 1, "output_token": 5}}}`, `did you mean "output_tokens"?`},
	{"a.jsonl", "{}\n{\"prompt\": \"é \xE9\"}", `a.jsonl:2: this line is not UTF-8`},
	{"a.yaml", "- prompt: a\n- prompt: Fix bug #42\n", `a.yaml:2: the # here starts a comment`},
	{"a.yaml", "- prompt: a\n- prompt: Translate: hello\n", `a.yaml:2: not valid YAML`},
	{"a.yaml", "- prompt: a\n  prompt: b\n", `a.yaml:2: not valid YAML: mapping key "prompt" already defined`},
	{"a.yaml", "- prompt: a\n  never:\n", `a.yaml:2: never has no value`},
	{"a.yaml", "- prompt: Explain # comments in Python\n", `a.yaml:1: the # here starts a comment`},
	{"a.yaml", "- prompt: 42 #7 what\n", `a.yaml:1: the # here starts a comment`},
	{"a.yaml", "- messages:\n  - content: Explain\n      the # sign\n", `a.yaml:2: the # here starts a comment`},
	{"a.yaml", "- {prompt: Hello, my card is 4111, never: [big]}\n", `a.yaml:1: between braces, the comma before "my card is 4111" ends the value`},
	{"a.yaml", "- {prompt: Hello, translate this: cat}\n", `the comma before "translate this"`},
	{"a.yaml", "- {prompt: hi, never: big, small}\n", `the comma before "small"`},
	{"a.tsv", "prompt\texpect\n\"Hello in French\tsmall\nfoo\tbig\nthe disk is 5\"\tsmall\n", `a.tsv:2: the quotation mark here makes one row of 3 lines`},
	{"a.csv", "prompt,\"small\nscore\"\nhi,n/a\n", `a.csv:3: small score: "n/a" is not a number`},
	{"a.csv", "prompt,Never (by law)\n", `unknown field "Never (by law)"; did you mean "Never"?`},
	{"a.csv", "prompt,small output tokens (avg)\n", `did you mean "small output tokens"?`},
	{"a.csv", "prompt,Max cost (USD)\n", `did you mean "max_cost_usd"?`},
	{"a.csv", "prompt,osr.premises\n", `the column "osr.premises" is none of osr's options`},
	{"a.jsonl", `{"prompt": "a", "osr.on_prem": true}`, `"osr.on_prem" would be ignored`},
	{"a.csv", "prompt;small\nhi;1\nGesamtergebnis;0,5\n", `a.csv:3: this looks like a row of totals`},
	{"a.csv", "prompt;small\nhi;1\nMittelwert;0,5\n", `a.csv:3: this looks like a row of totals`},
	{"a.csv", "prompt;small\nhi;1\nAverage score;0,5\n", `a.csv:3: this looks like a row of totals`},
	{"a.csv", "prompt;expect\n#NV;small\n", `is a formula's error`},
	{"a.csv", "prompt;expect\n#WERT!;small\n", `is a formula's error`},
	{"a.csv", "prompt,Weight\n", `or rename it`},
	{"a.csv", "prompt,expected\n", `"osr eval collect", the right reply goes in "answer"`},
	{"a.yaml", "- hello\n", `a.yaml:1: a row must have fields`},
	{"a.csv", "question,model\nhi,small\n", `a.csv:1: found no header`},
	{"a.csv", "hi,small\nprompt,expect\nho,small\n", `a.csv:1: this looks like a row, but the header is on line 2`},
	{"a.csv", "prompt,expect\nHello, world,small\n", `a.csv:2: cell 3 has no heading`},
	{"a.csv", "prompt,expect\nhi,small\n\"open,small\nho,small\n", `a.csv:3: a quotation mark is out of place`},
	{"a.csv", "prompt,small,Small Score\n", `a.csv:1: the columns "small" and "Small Score" give the same field`},
	{"a.csv", "prompt,TWIN score\n", `could be of Twin or twin`},
	{"a.csv", "prompt,expect,Nevr\n", `a.csv:1: unknown field "Nevr"`},
	{"a.csv", "prompt,small score,small output token\n", `did you mean "output_tokens"?`},
	{"a.csv", "prompt,small\nhi,n/a\n", `a.csv:2: small: "n/a" is not a number`},
	{"a.csv", "prompt,small\nhi,NaN\n", `is not a number`},
	{"a.csv", "prompt;weights.cost\nhi;1,500\n", `could have decimals or thousands`},
	{"a.csv", "prompt;small input_tokens\nhi;12.000\n", `could be 12 or 12000`},
	{"a.csv", "prompt;small input_tokens\nhi;12,5\n", `is not a whole number`},
	{"a.csv", "text,pii\nhi,maybe\n", `neither true nor false`},
	{"a.csv", "prompt,expect\n#NAME?,small\n", `is a formula's error`},
	{"a.csv", "prompt,expect\nhi,[small\n", `is not a list`},
	{"a.csv", "prompt,Expected,never\n", `did you mean "expect"?`},
	{"a.csv", "prompt,expect,nevre\n", `did you mean "never"?`},
	{"a.csv", "prompt,Answers\n", `did you mean "answer"?`},
	{"a.csv", "prompt,max cost\n", `did you mean "max_cost_usd"?`},
	{"a.csv", "prompt,gpt4.1,small\n", `a.csv:1: the column "gpt4.1" is of no entry; did you mean "gpt-4.1"?`},
	{"a.csv", "prompt,small\nhi,1\nho,0\nAverage,0.5\n,\n", `a.csv:4: this looks like a row of totals`},
	{"a.csv", "query,since\nkeys,01/02/2026\n", `a.csv:2: since: "01/02/2026" is no date, or could be either of two`},
	{"a.csv", "prompt;small input_tokens\nhi;1,25E+01\n", `is not a whole number`},
	{"a.csv", "prompt,small,small completion tokens\n", `did you mean "output_tokens"?`},
	{"a.jsonl", `{"outcomes": {"small": {"score": 1, "prompt_tokens": 5}}}`, `did you mean "input_tokens"?`},
	{"a.json", `{"name": "ours", "rows": [{"prompt": "a"}]}`, `a.json:1: the rows seem to be under "rows"`},
	{"a.yaml", "tests:\n  - prompt: a\n", `a.yaml:1: the rows seem to be under "tests"`},
	{"a.xlsx", "PK\x03\x04\x14\x00", `a.xlsx:1: the file is a workbook`},
	{"a.yaml", "- prompt: a\n  outcomes: {small: {score: 0,5}}\n", `a.yaml:2: the comma in 0,5 ends the number`},
	{"a.yaml", "- prompt: a\n\texpect: small\n", `a.yaml:2: not valid YAML: the line is indented with a tab`},
	{"a.yaml", "- prompt:\u00A0a\n  expect: small\n", `a.yaml:1: not valid YAML: the line has a no-break space`},
}

func TestWhatIsAmbiguousNamesItsLineAndCause(t *testing.T) {
	for _, tt := range refused {
		if rows, err := Read(tt.name, strings.NewReader(tt.file), entries); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%q gives %d rows and %v, want the error %s", tt.file, len(rows), err, tt.want)
		}
	}
}

func TestAnyQuotedPromptSurvivesASheet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prompt := rapid.StringMatching(`[ ,;|\t\n"'=é]*x[a-c ,;|\t\n"'=é]*`).Draw(t, "prompt")
		separator := rapid.SampledFrom([]string{",", ";", "\t", "|"}).Draw(t, "separator")
		file := "prompt" + separator + "expect\n\"" + strings.ReplaceAll(prompt, `"`, `""`) + `"` + separator + "small\n"
		rows, err := Read("a.csv", strings.NewReader(file), entries)
		if separator == "\t" && strings.Contains(prompt, "\t") && err != nil && strings.Contains(err.Error(), "each look like a row") {
			return // The file is also TSV with no quoting.
		}
		var got struct{ Prompt string }
		if err != nil || len(rows) != 1 || json.Unmarshal(rows[0].JSON, &got) != nil || got.Prompt != prompt {
			t.Fatalf("%q gives %d rows, the prompt %q and %v", file, len(rows), got.Prompt, err)
		}
	})
}

func TestTheManualsSpreadsheet(t *testing.T) {
	page, err := os.ReadFile("../../docs/files.md")
	if err != nil {
		t.Fatal(err)
	}
	_, sheet, _ := bytes.Cut(page, []byte("```csv"))
	sheet, _, _ = bytes.Cut(sheet, []byte("```"))
	want := decoded(t,
		[]byte(`{"prompt": "What is 17 * 23?", "tags": ["math", "short"], "outcomes": {"small": {"score": 0, "output_tokens": 3}, "big": {"score": 1, "output_tokens": 40}}}`),
		[]byte(`{"prompt": "Translate: \"Good morning\"", "tags": ["chat"], "outcomes": {"small": {"score": 0.9, "output_tokens": 5}, "big": {"score": 1, "output_tokens": 6}}}`))
	if got, _ := read(t, "a.csv", string(sheet)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestABatchInAnyFormat(t *testing.T) {
	want := decoded(t, []byte(`{"text": "Café"}`), []byte(`{"text": "two"}`))
	for about, file := range map[string]string{
		"Windows-1252, with an old Mac's line ends": "{\"text\": \"Caf\xE9\"}\r\r {\"text\": \"two\"}",
		"an array":      "\uFEFF[{\"text\": \"Café\"},\r\n{\"text\": \"two\"}]",
		"a spreadsheet": "Text;Notes\nCafé;mine\ntwo;\n",
	} {
		var got [][]byte
		err := ReadBatch("-", strings.NewReader(file), func(row []byte) error {
			got = append(got, row)
			return nil
		})
		if err != nil || !reflect.DeepEqual(decoded(t, got...), want) {
			t.Errorf("%s gives %q, %v", about, got, err)
		}
	}
}

func TestABatchKeepsEveryRowAndField(t *testing.T) {
	for file, want := range map[string]string{
		"text\nhello\nText\nworld\n":         `{"text":"hello"}{"text":"Text"}{"text":"world"}`,
		"prompt\nhi\nMean\n":                 `{"prompt":"hi"}{"prompt":"Mean"}`,
		"note,text\na,hello\n,\nb,\nc,x\n":   `-:4: the row has no text to ask about; give it one, or delete the row`,
		"prompt,Plan,context\nhi,yes,Mine\n": `{"plan":true,"prompt":"hi"}`,
		"query,delivery,whole,excerpts,context,client\nhi,Pointers,TRUE,3,2,cli\n": `{"client":"cli","context":2,"delivery":"pointers","excerpts":3,"query":"hi","whole":true}`,
		"{\n \"prompt\": \"hi\"\n}\n": "{\n \"prompt\": \"hi\"\n}",
	} {
		var got string
		if err := ReadBatch("-", strings.NewReader(file), func(row []byte) error {
			got += string(row)
			return nil
		}); err != nil {
			got += err.Error()
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", file, got, want)
		}
	}
}

func TestABatchEndsAtTheRowThatIsRefused(t *testing.T) {
	refusal, visits := errors.New("bad row"), 0
	err := ReadBatch("a.jsonl", strings.NewReader("{\"system\": 1}\n\nbroken\n{}\n"), func(row []byte) error {
		if visits++; !json.Valid(row) {
			return refusal
		}
		return nil
	})
	if !errors.Is(err, refusal) || err.Error() != "a.jsonl:3: bad row" || visits != 2 {
		t.Errorf("the error is %v, after %d rows", err, visits)
	}
}

func FuzzRead(f *testing.F) {
	names := []string{"-", "a.json", "a.yaml", "a.csv"}
	for i := range names {
		for _, s := range alike {
			f.Add(uint8(i), []byte(s.file))
		}
		for _, s := range refused {
			f.Add(uint8(i), []byte(s.file))
		}
	}
	placed := regexp.MustCompile(`^[a-z.-]+:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, name uint8, file []byte) {
		rows, err := Read(names[int(name)%len(names)], bytes.NewReader(file), entries)
		if err != nil && !placed.MatchString(err.Error()) {
			t.Fatalf("the error names no line: %v", err)
		}
		line := 1
		for _, row := range rows {
			if !json.Valid(row.JSON) || row.JSON[0] != '{' || row.Line < line {
				t.Fatalf("after line %d comes line %d, with %q", line, row.Line, row.JSON)
			}
			line = row.Line
		}
	})
}
