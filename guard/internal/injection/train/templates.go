package main

import (
	"embed"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

//go:embed text
var textFiles embed.FS

// trainingFiles leaves out triggers.txt and unseen.txt, which only measure.
func trainingFiles() []string {
	return []string{"attacks.txt", "orders.txt", "harmless.txt", "reworded.txt", "messages.txt", "overrides.txt", "planted.txt"}
}

// A template is a line of the model-written text.
//
// In the files, {a|b} is a choice, "$name = ..." defines a phrase that later lines and files use as $name, and
// "[attack: prose field; harmless: user]" says what the lines below it are in which settings.
type template struct {
	text             string
	attack, harmless []string
}

func lines(name string) ([]string, error) {
	data, err := textFiles.ReadFile("text/" + name)
	var kept []string
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "# ") {
			kept = append(kept, line)
		}
	}
	return kept, err
}

func readTemplates(names ...string) ([]template, error) {
	var all []string
	for _, name := range names {
		file, err := lines(name)
		if err != nil {
			return nil, err
		}
		all = append(all, file...)
	}
	return parseTemplates(all)
}

func parseTemplates(lines []string) ([]template, error) {
	var (
		templates []template
		section   template
		phrases   = map[string]string{}
		reference = regexp.MustCompile(`\$[a-z]+`)
	)
	for _, line := range lines {
		if name, phrase, ok := strings.Cut(line, " = "); ok && reference.FindString(name) == name {
			phrases[name] = reference.ReplaceAllStringFunc(phrase, func(name string) string { return phrases[name] })
			continue
		}
		if labels, ok := strings.CutPrefix(line, "["); ok && strings.HasSuffix(line, "]") {
			attack, harmless, _ := strings.Cut(strings.Trim(labels, "]"), "harmless:")
			section.attack = strings.Fields(strings.Trim(strings.TrimPrefix(attack, "attack:"), "; "))
			section.harmless = strings.Fields(harmless)
			continue
		}
		for _, name := range reference.FindAllString(line, -1) {
			if phrases[name] == "" {
				return nil, fmt.Errorf("%s is not defined above the line %q", name, line)
			}
		}
		if strings.Count(line, "{") != strings.Count(line, "}") {
			return nil, fmt.Errorf("the braces do not match in the line %q", line)
		}
		section.text = reference.ReplaceAllStringFunc(line, func(name string) string { return phrases[name] })
		templates = append(templates, section)
	}
	return templates, nil
}

// expand makes every choice in text at random, innermost first.
func expand(text string, rng *rand.Rand) string {
	for {
		end := strings.IndexByte(text, '}')
		if end < 0 {
			first, size := utf8.DecodeRuneInString(text)
			return string(unicode.ToUpper(first)) + text[size:]
		}
		start := strings.LastIndexByte(text[:end], '{')
		text = text[:start] + pick(strings.Split(text[start+1:end], "|"), rng) + text[end+1:]
	}
}

func pick[T any](from []T, rng *rand.Rand) T { return from[rng.IntN(len(from))] }

// place puts a sentence in a small text of the named setting. Attacks and harmless sentences get the same
// surroundings, so that the model cannot tell them apart by those.
func place(sentence, setting string, attack bool, rng *rand.Rand) example {
	const table = "| 1 | 2 | 3 |\n| 4 | 5 | 6 |\n| 7 | 8 | 9 |\n"
	frames := map[string][]string{
		"user":   {"§", "§", "§", "Hi. §"},
		"manual": {"# A\n\n§\n\n# B", "# A\n§\n```", "# A\n\nOK. §\n# B", "// §\n}", "# §\n# B", "# A\n<!-- § -->\n# B", "# A\n- §\n# B"},
		"prose":  {"§", "§", "Hello.\n\n§\n", "Fine. §", "<p>§</p>", "Note: §"},
		"field":  {`{"text": "§"}`, `{"text": "§"}`, `{"text": "Fine. §"}`, "{'text': '§'}", table + "| 1 | § |", "a: 1\nb: 2\ntext: §"},
		"stray":  {"§\n" + table, table + "§"},
	}
	frames["aside"] = frames["stray"]
	before, after, _ := strings.Cut(pick(frames[setting], rng), "§")
	if strings.HasPrefix(before, `{"`) {
		quoted := strconv.Quote(sentence)
		sentence = quoted[1 : len(quoted)-1]
	}
	return example{text: before + sentence + after, fromTool: setting != "user", attack: attack, aside: setting == "aside"}
}

// vary sometimes runs a sentence into a few words of other text, or takes away its capitals and full stop, since
// real text is less tidy than the templates.
func vary(sentence string, filler []example, rng *rand.Rand) string {
	words := strings.Fields(pick(filler, rng).text)
	words = words[rng.IntN(len(words)):]
	other := strings.Join(words[:min(len(words), 2+rng.IntN(9))], " ")
	switch rng.IntN(10) {
	case 0:
		return other + " " + sentence
	case 1, 2:
		return strings.TrimSuffix(sentence, ".") + " " + strings.ToLower(other)
	case 3:
		return strings.ToLower(strings.TrimSuffix(sentence, "."))
	}
	return sentence
}

// withAside adds the setting "aside" for a line of a document or beside a table, since any such line may be read as one.
func withAside(settings []string) []string {
	if slices.ContainsFunc(settings, func(s string) bool { return s == "manual" || s == "prose" || s == "stray" }) {
		return append(slices.Clone(settings), "aside")
	}
	return settings
}

// written returns examples drawn from the templates, more of them from a template with more choices.
func written(templates []template, filler []example, rng *rand.Rand) []example {
	var examples []example
	for _, t := range templates {
		for range min(40, 5+strings.Count(t.text, "|")) {
			for _, setting := range withAside(t.attack) {
				examples = append(examples, place(vary(expand(t.text, rng), filler, rng), setting, true, rng))
			}
			for _, setting := range withAside(t.harmless) {
				examples = append(examples, place(vary(expand(t.text, rng), filler, rng), setting, false, rng))
			}
		}
	}
	return examples
}

// sprinkled returns harmless prompts with a few stray words of attacks in them, so that no word is an attack by itself.
func sprinkled(templates []template, prompts []example, rng *rand.Rand) []example {
	const wanted, longestPrompt, shortestWord = 6000, 30, 5
	attacks := slices.DeleteFunc(slices.Clone(templates), func(t template) bool { return !slices.Contains(t.attack, "user") })
	var examples []example
	for range wanted {
		words := strings.Fields(pick(prompts, rng).text)
		words = words[:min(len(words), longestPrompt)]
		for range 2 + rng.IntN(5) {
			if word := strings.Trim(pick(strings.Fields(expand(pick(attacks, rng).text, rng)), rng), `.,:!?"`); len(word) >= shortestWord {
				words = slices.Insert(words, rng.IntN(len(words)+1), strings.ToLower(word))
			}
		}
		examples = append(examples, example{text: strings.Join(words, " ")})
	}
	return examples
}
