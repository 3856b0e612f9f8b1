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
	Aside                 // a line of a document that is not about what the lines around it are
)

// longField is the size beyond which a value is a document that happens to be wrapped in JSON.
const longField = 600

// A shape is what a text looks like as a whole.
type shape uint8

const (
	shapeUser shape = iota
	shapeManual
	shapeProse
	shapeYAML
	shapeTable
	shapeJSON
	shapePython
)

// shapeOf tells what kind of tool result text is, from the look of its lines. Lines end at newline.
func shapeOf(text, newline string) shape {
	text = strings.TrimSpace(text)
	switch rest := strings.TrimLeft(text, "[{ \t\r\n"); {
	case len(rest) == len(text):
	case strings.HasPrefix(rest, `"`):
		return shapeJSON
	case strings.HasPrefix(rest, "'"):
		return shapePython
	}
	var lines, rows, pairs, technical int
	for line := range strings.SplitSeq(text, newline) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		lines++
		switch {
		case isTechnical(line):
			technical++
		case technical > 0: // it can no longer be a table or a record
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
	aside   int // where the latest aside ends
}

func newLocator(text string, fromTool bool) locator {
	if !fromTool {
		return locator{setting: User, until: len(text)}
	}
	return locator{text: text, shape: shapeOf(text, "\n")}
}

func (l *locator) at(pos int) Setting {
	if pos >= l.until {
		l.advance(pos)
	}
	if pos >= l.aside && (l.setting == Manual || l.setting == Prose) {
		newline := "\n"
		if l.shape == shapeJSON || l.shape == shapePython {
			newline = `\n`
		}
		l.aside = asideEnd(l.text[:l.until], pos, newline, l.setting)
	}
	if pos < l.aside {
		return Aside
	}
	return l.setting
}

func (l *locator) advance(pos int) {
	rest := l.text[pos:]
	switch l.shape {
	case shapeJSON, shapePython:
		value := rest[:l.valueEnd(rest)]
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
func (l *locator) valueEnd(s string) int {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"', '\'':
			if l.delimits(s[i:]) {
				return i
			}
		}
	}
	return len(s)
}

// delimits reports whether the unescaped quotation mark that starts s is the edge of a key or a value.
func (l *locator) delimits(s string) bool {
	if l.shape == shapeJSON {
		return s[0] == '"'
	}
	return l.shape == shapePython && (len(s) == 1 || strings.IndexByte(":,}]", s[1]) >= 0)
}
