package skill

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"osr/internal/charset"
	"osr/internal/yamlerr"
)

// The format's limits, in characters.
const longestName, longestDescription = 64, 1024

var errEmpty = errors.New("the skill is empty")

var (
	frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	properName  = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{Nd}]+(-[\p{Ll}\p{Lo}\p{Nd}]+)*$`)
	// looseField is a key with all that follows it on its own line and on indented ones.
	looseField = regexp.MustCompile(`(?m)^(name|description):[ \t]*(?:[|>][-+]?$)?(.*(?:\n[ \t]+.*)*)`)
)

// parse reads a SKILL.md that lies in the named folder. It makes what it can of one that breaks the format, and says so.
func parse(data []byte, folder string) (Skill, []Warning, error) {
	data, err := charset.Decode(data)
	if err != nil {
		return Skill{}, nil, err
	}
	var warnings []Warning
	warn := func(fix, format string, args ...any) {
		warnings = append(warnings, Warning{What: fmt.Sprintf(format, args...), Fix: fix})
	}

	var head struct{ Name, Description string }
	body := string(data)
	if match := frontMatter.FindStringSubmatch(body); match != nil {
		body = body[len(match[0]):]
		if yaml.Unmarshal([]byte(match[1]), &head) != nil {
			warn("put values that hold a colon in quotes", "the front matter is not valid YAML, so it is read line by line")
			fields := map[string]string{}
			for _, field := range looseField.FindAllStringSubmatch(match[1], -1) {
				fields[field[1]] = cmp.Or(fields[field[1]], strings.Trim(field[2], "\"' \t\n"))
			}
			head.Name, head.Description = fields["name"], fields["description"]
		} else if rest := lostToComment(match[1]); rest != "" {
			warn("put the description in quotes, or two spaces before a comment", "the description holds a #, at which other programs cut it off")
			head.Description += " " + rest
		}
	}
	s := Skill{Name: oneLine(head.Name), Description: oneLine(head.Description), Instructions: strings.TrimSpace(body)}

	switch {
	case s.Name == "":
		s.Name = cmp.Or(oneLine(folder), "skill")
		warn("add name: to the front matter", "the skill has no name, so it takes its folder's")
	case !properName.MatchString(s.Name) || utf8.RuneCountInString(s.Name) > longestName:
		warn(fmt.Sprintf("use up to %d lower-case letters, digits and hyphens", longestName), "other programs may refuse the name %q", s.Name)
	case s.Name != folder:
		warn("rename one of them", "the skill %q lies in a folder named %q", s.Name, folder)
	}
	if s.Description == "" {
		if s.Description = opening(s.Instructions); s.Description == "" {
			return Skill{}, nil, errEmpty
		}
		warn("add description: to say when it applies", "the skill has no description, so its first lines stand in")
	} else if length := utf8.RuneCountInString(s.Description); length > longestDescription {
		warn(fmt.Sprintf("shorten it to %d", longestDescription), "the description has %d characters, which other programs may refuse", length)
	}
	return s, warnings, nil
}

// lostToComment returns the end of a description that YAML takes for a comment.
func lostToComment(matter string) string {
	var head struct{ Description yaml.Node }
	if yaml.Unmarshal([]byte(matter), &head) != nil || !yamlerr.HashInProse(strings.Split(matter, "\n"), &head.Description) {
		return ""
	}
	return head.Description.LineComment
}

// opening returns a text's headings and its first paragraph after them.
func opening(text string) string {
	var kept []rune
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		paragraph = strings.TrimSpace(paragraph)
		kept = append(kept, []rune(strings.TrimLeft(paragraph, "#")+" ")...)
		if isHeading := strings.HasPrefix(paragraph, "#") && !strings.Contains(paragraph, "\n"); paragraph != "" && !isHeading {
			break
		}
	}
	return oneLine(string(kept[:min(len(kept), longestDescription)]))
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
