package document

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// htmlLines returns the text that a browser would show, a block to a line.
func htmlLines(source []byte) []line {
	var (
		lines            []line
		block            strings.Builder
		current          line
		number           = 1
		unseen, verbatim bool
	)
	flush := func() {
		if current.text = strings.Join(strings.Fields(block.String()), " "); current.text != "" {
			lines = append(lines, current)
		}
		block.Reset()
		current.number = 0
	}
	for tokenizer := html.NewTokenizer(bytes.NewReader(source)); ; {
		kind := tokenizer.Next()
		at := number
		number += bytes.Count(tokenizer.Raw(), []byte("\n"))
		switch kind {
		case html.ErrorToken:
			flush()
			return lines
		case html.TextToken:
			if unseen {
				continue
			}
			for text := range bytes.Lines(tokenizer.Text()) {
				if current.number == 0 && len(bytes.TrimSpace(text)) > 0 {
					current.number = min(at, number) // An entity can hold a line end that the file lacks.
				}
				block.Write(text)
				if at++; bytes.HasSuffix(text, []byte("\n")) && (verbatim || current.level == 0 && block.Len() > PassageSize) {
					flush()
				}
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokenizer.TagName()
			opens := kind == html.StartTagToken
			switch tag := atom.Lookup(name); tag {
			case atom.Script, atom.Style, atom.Noscript, atom.Iframe:
				if unseen = opens; kind == html.SelfClosingTagToken {
					tokenizer.NextIsNotRawText()
				}
			case atom.Td, atom.Th:
				block.WriteByte(' ')
			case atom.Title, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
				flush()
				if current.level = 0; opens {
					current.level = headingLevel(tag)
				}
			case atom.Pre:
				flush()
				verbatim = opens
			default:
				if breaksLine(tag) {
					flush()
					current.level = 0
				}
			}
		}
	}
}

func headingLevel(tag atom.Atom) int {
	if tag == atom.Title {
		return titleLevel
	}
	return titleLevel + int(tag.String()[1]-'0')
}

func breaksLine(tag atom.Atom) bool {
	switch tag {
	case atom.P, atom.Div, atom.Br, atom.Hr, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Table, atom.Caption, atom.Ul, atom.Ol,
		atom.Blockquote, atom.Section, atom.Article, atom.Aside, atom.Header, atom.Footer, atom.Nav, atom.Main, atom.Body,
		atom.Figcaption, atom.Summary, atom.Details, atom.Address, atom.Option, atom.Button, atom.Form:
		return true
	}
	return false
}
