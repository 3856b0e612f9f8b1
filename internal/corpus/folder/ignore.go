package folder

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An ignoreRule is one line of a .gitignore.
type ignoreRule struct {
	base    string // The folder of its file, ending in a slash, or "" at the top.
	pattern string
	// anchored patterns match the path below base; the others, a name at any depth.
	anchored, foldersOnly, negated bool
}

// ignoreRules are the rules in force in a folder, outermost first.
type ignoreRules []ignoreRule

// with adds the rules of the .gitignore in dir.
func (rules ignoreRules) with(dir, file string) ignoreRules {
	rules = slices.Clip(rules) // Sibling folders share what comes before.
	base := strings.TrimPrefix(dir+"/", "./")
	for line := range strings.SplitSeq(file, "\n") {
		text := strings.TrimRight(line, " ")
		if strings.HasSuffix(text, `\`) && text != line {
			text += " "
		}
		if text == "" || text[0] == '#' {
			continue
		}
		rule := ignoreRule{base: base}
		text, rule.negated = strings.CutPrefix(text, "!")
		text, rule.foldersOnly = strings.CutSuffix(text, "/")
		rule.anchored = strings.Contains(text, "/")
		if strings.HasSuffix(text, "/**") {
			text += "/*" // To git, this is what the folder holds, and not the folder.
		}
		// Braces are plain characters to git.
		rule.pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, "{", `\{`, `\}`, `\}`, "}", `\}`).Replace(strings.TrimPrefix(text, "/"))
		if doublestar.ValidatePattern(rule.pattern) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// ignores lets the last rule that matches decide.
func (rules ignoreRules) ignores(name string, isFolder bool) bool {
	for _, rule := range slices.Backward(rules) {
		subject := path.Base(name)
		if rule.anchored {
			subject = strings.TrimPrefix(name, rule.base)
		}
		if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.pattern, subject) {
			return !rule.negated
		}
	}
	return false
}
