package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// The most rows of a list: a terminal scrolls, and a comment on a pull request has a size limit.
const (
	mostInText     = 50
	mostInMarkdown = 25
)

// WriteJSON writes the whole report as one line.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	line := func(cells ...string) { _, _ = fmt.Fprintln(out, join(cells, Plain, "\t")) } // Flush reports a failure.
	line(r.Title())
	for _, s := range r.sections(mostInText) {
		if s.Title != "" {
			line()
			line(s.Title)
		}
		for _, text := range s.Lines {
			line(text)
		}
		if len(s.Rows) > 0 {
			_, _ = fmt.Fprintln(out, "  "+strings.ToUpper(strings.Join(s.Head, "\t")))
		}
		for _, row := range s.Rows {
			_, _ = fmt.Fprintln(out, "  "+join(row, Plain, "\t"))
		}
		if s.More != "" {
			line(s.More)
		}
	}
	return out.Flush()
}

// WriteMarkdown writes the report for a pull request.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## osr eval of %s\n", markdown(r.Title()))
	for _, s := range r.sections(mostInMarkdown) {
		if s.Title != "" {
			fmt.Fprintf(&out, "\n### %s\n", s.Title)
		}
		if len(s.Lines) > 0 {
			fmt.Fprintf(&out, "\n- %s\n", join(s.Lines, markdown, "\n- "))
		}
		if len(s.Rows) > 0 {
			fmt.Fprintf(&out, "\n| %s |\n|%s\n", strings.Join(s.Head, " | "), strings.Repeat("---|", len(s.Head)))
		}
		for _, row := range s.Rows {
			fmt.Fprintf(&out, "| %s |\n", join(row, markdown, " | "))
		}
		if s.More != "" {
			fmt.Fprintf(&out, "\n%s\n", s.More)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func join(texts []string, escape func(string) string, separator string) string {
	escaped := make([]string, len(texts))
	for i, text := range texts {
		escaped[i] = escape(text)
	}
	return strings.Join(escaped, separator)
}

// Plain puts text on one line, without the characters that steer a terminal or turn text around.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.Join(strings.Fields(text), " "))
}

// markdown keeps text from becoming markup. Code hosts make links, mentions and
// references even of escaped text, so a zero-width space breaks those up.
func markdown(text string) string {
	return strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "|", `\|`, "[", `\[`, "]", `\]`, "$", `\$`,
		"&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@&#8203;", "#", "#&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
	).Replace(Plain(text))
}
