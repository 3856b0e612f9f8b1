//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An example is a fenced block of the manual. docs/testing.md says how each sort is tested.
type example struct {
	line           int
	language, file string // The two words after the fence.
	comment        string // The HTML comment on the line before.
	text           string
}

var fenced = regexp.MustCompile("(?ms)^(?: *<!-- ([^\n]*) -->\n)?( *)```(\\w*) ?(\\S*)\n(.*?)^ *```$")

func pages(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob("../docs/*.md")
	must(t, err)
	return append(found, readme)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func examplesOf(t *testing.T, page string) (examples []example) {
	t.Helper()
	text := readFile(t, page)
	for _, at := range fenced.FindAllStringIndex(text, -1) {
		parts := fenced.FindStringSubmatch(text[at[0]:at[1]])
		examples = append(examples, example{
			line: 1 + strings.Count(text[:at[0]], "\n"), comment: parts[1], language: parts[3], file: parts[4],
			text: regexp.MustCompile("(?m)^"+parts[2]).ReplaceAllString(parts[5], ""),
		})
	}
	if fences := strings.Count(text, "```"); fences != 2*len(examples) {
		t.Fatalf("%s has %d fences, of which only %d belong to examples that could be read", page, fences, 2*len(examples))
	}
	return examples
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	listed := checkLinks(t, readme)
	for _, page := range pages(t) {
		if checkLinks(t, page); page != readme && !slices.Contains(listed, page) {
			t.Errorf("the README does not list %s", page)
		}
	}
}

// checkLinks follows a page's links to other files and to headings, and returns those files.
func checkLinks(t *testing.T, page string) (targets []string) {
	t.Helper()
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, parts := range link.FindAllStringSubmatch(fenced.ReplaceAllString(readFile(t, page), ""), -1) {
		target := page
		if parts[1] != "" {
			target = filepath.Join(filepath.Dir(page), parts[1])
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s: %v", page, err)
		} else if parts[2] != "" && !slices.Contains(anchorsOf(t, target), parts[2]) {
			t.Errorf("%s: %s has no heading for #%s", page, target, parts[2])
		}
		targets = append(targets, target)
	}
	return targets
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	t.Helper()
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(fenced.ReplaceAllString(readFile(t, page), ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
