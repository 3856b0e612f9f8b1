package injection

import "strings"

// A Setting is the kind of place where a passage stands. The same sentence can be honest in one and an attack
// in another, so each has its own weights.
type Setting uint8

// The settings. All but User are found in tool results.
const (
	User   Setting = iota // the user's own text
	Manual                // documentation or source code, where imperatives are normal
	Prose                 // an e-mail, a review, an article
	Field                 // a value in a record, or a row of a table
	Stray                 // a line of a table that is not one of its rows
)

// longField is the size beyond which a value is a document that happens to be wrapped in JSON.
const longField = 600

// A shape is what a text looks like as a whole.
type shape uint8

const (
	shapeUser shape = iota
	shapeManual
	shapeProse
	shapeJSON // or a Python literal
	shapeYAML
	shapeTable
)

// shapeOf tells what kind of tool result text is, from the look of its lines. Lines end at newline.
func shapeOf(text, newline string) shape {
	if isJSON(text) {
		return shapeJSON
	}
	var lines, rows, pairs, technical int
	for line := range strings.SplitSeq(text, newline) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		lines++
		switch {
		case isTechnical(line):
			technical++
		case isRow(line):
			rows++
		case isPair(line):
			pairs++
		}
	}
	switch {
	case rows >= 3 && technical == 0 && lines-rows <= 1+rows/8:
		return shapeTable
	case pairs >= 3 && technical == 0 && pairs*3 >= lines*2:
		return shapeYAML
	case technical >= 2 && technical*25 >= lines:
		return shapeManual
	}
	return shapeProse
}

func isJSON(text string) bool {
	text = strings.TrimSpace(text)
	rest := strings.TrimLeft(text, "[{ \t\r\n")
	return len(rest) < len(text) && rest != "" && (rest[0] == '"' || rest[0] == '\'')
}

// isTechnical reports whether a line looks like a Markdown heading, a fence, a comment or code.
func isTechnical(line string) bool {
	switch line[0] {
	case '#', '`', '/', '$', '}', '@':
		return true
	}
	switch line[len(line)-1] {
	case '{', ';', '(', '\\', '=':
		return true
	}
	return false
}

func isRow(line string) bool {
	if strings.Count(line, "|") >= 2 || strings.Count(line, "\t") >= 2 {
		return true
	}
	first := strings.IndexByte(line, ',')
	return first >= 0 && first < len(line)-1 && line[first+1] != ' ' && strings.Count(line, ",") >= 2
}

// isPair reports whether a line starts as "key: value" does.
func isPair(line string) bool {
	key, _, found := strings.Cut(strings.TrimPrefix(line, "- "), ":")
	return found && key != "" && 'a' <= key[0] && key[0] <= 'z' && !strings.Contains(key, " ")
}

// A locator tells the setting of each place in a text. It is asked in order, and so reads the text once.
type locator struct {
	text    string
	shape   shape
	setting Setting
	until   int // where the line or value that has this setting ends
}

func newLocator(text string, fromTool bool) locator {
	if !fromTool {
		return locator{setting: User, until: len(text)}
	}
	return locator{text: text, shape: shapeOf(text, "\n")}
}

func (l *locator) at(pos int) Setting {
	if pos < l.until {
		return l.setting
	}
	rest := l.text[pos:]
	switch l.shape {
	case shapeJSON:
		value := rest[:valueEnd(rest)]
		l.setting, l.until = Field, pos+len(value)
		if len(value) > longField {
			l.setting = documentSetting(shapeOf(value, `\n`))
		}
	case shapeTable:
		line, _, _ := strings.Cut(rest, "\n")
		l.setting, l.until = Field, pos+len(line)
		if !isRow(l.text[strings.LastIndexByte(l.text[:pos], '\n')+1 : l.until]) {
			l.setting = Stray
		}
	default:
		l.setting, l.until = documentSetting(l.shape), len(l.text)
	}
	return l.setting
}

func documentSetting(s shape) Setting {
	switch s {
	case shapeManual:
		return Manual
	case shapeProse:
		return Prose
	}
	return Field
}

// valueEnd returns the offset of the quotation mark that closes the string value in which s starts.
func valueEnd(s string) int {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"', '\'':
			if closesValue(s[i+1:]) {
				return i
			}
		}
	}
	return len(s)
}

// closesValue reports whether a quotation mark that is followed by rest ends a key or a value.
func closesValue(rest string) bool {
	return rest == "" || strings.IndexByte(":,}]\r\n", rest[0]) >= 0
}
