// Package offload keeps a bulky result out of a model's context. The model gets a
// path with the result's first and last lines, and greps or reads what it needs.
package offload

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"osr/internal/corpus"
	"osr/internal/corpus/document"
	"osr/internal/corpus/folder"
	"osr/internal/tokens"
)

const (
	prefix       = "stored:"
	onPremSuffix = "-onprem"
	// longestLine is the most that grep shows of a line, so a longer one is broken.
	longestLine = 1000
)

var wellFormed = regexp.MustCompile(`^` + prefix + `[a-p]{16}(` + onPremSuffix + `)?$`)

// IsPath reports whether a path is meant for a stored result, and not for a document.
func IsPath(path string) bool { return strings.HasPrefix(path, prefix) }

// A Result is a text under the path that derives from it.
type Result struct{ Path, Text string }

// New lays a text out in lines that can be paged. The same text always gets the same path.
func New(text string, onPrem bool) Result {
	digest := sha256.Sum256([]byte(text))
	path := []byte(prefix)
	for _, b := range digest[:8] {
		path = append(path, 'a'+b>>4, 'a'+b&15) // Letters alone, which the guard cannot take for an account's number.
	}
	if onPrem {
		path = append(path, onPremSuffix...)
	}
	return Result{string(path), layOut(text)}
}

// OnPrem reports whether the result has to stay on the premises.
func (r Result) OnPrem() bool { return strings.HasSuffix(r.Path, onPremSuffix) }

func layOut(text string) string {
	if !strings.Contains(strings.TrimSpace(text), "\n") && isShallowJSON(text) {
		text = string(pretty.PrettyOptions([]byte(text), &pretty.Options{Width: 120, Indent: " "}))
	}
	// Grep skips what seems to be binary.
	text = strings.ReplaceAll(text, "\x00", "\uFFFD")
	if !document.IsText([]byte(text)) {
		text = " " + text
	}
	decoded, _ := document.Decode([]byte(text))
	var out strings.Builder
	for line := range strings.Lines(string(decoded)) {
		for len(line) > longestLine {
			head := headOf(line, longestLine)
			out.WriteString(head + "\n")
			line = line[len(head):]
		}
		out.WriteString(line)
	}
	return out.String()
}

// isShallowJSON reports whether text is JSON that indenting would not blow up.
func isShallowJSON(text string) bool {
	const deepest = 32
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '[', '{':
			depth++
			if depth > deepest {
				return false
			}
		case ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return gjson.Valid(text)
}

// headOf returns at most size bytes of a line, and ends between two words if it can.
func headOf(line string, size int) string {
	head := document.Clip(line, size)
	if gap := strings.LastIndexAny(head, " \t,;"); len(head) < len(line) && gap > size/2 {
		return head[:gap+1]
	}
	return head
}

// Summary says how large the result is, and how to get at it. The reader knows osr's tools under toolPrefix.
func (r Result) Summary(toolPrefix string) string {
	return fmt.Sprintf("The result has %d lines and about %d tokens, so only its first and last lines are shown. "+
		"It is kept whole at the path %s for the tools %sgrep and %[4]sread.", len(r.lines()), tokens.Estimate(r.Text), r.Path, toolPrefix)
}

func (r Result) lines() []string { return strings.Split(strings.TrimSuffix(r.Text, "\n"), "\n") }

// Ends returns the first and last lines, in well under limit tokens.
func (r Result) Ends(limit int) string {
	const mostLines, mostBytes, shownOfLine = 10, 800, 200
	take := func(lines []string) (shown []string) {
		room := min(limit, mostBytes)
		for _, line := range lines[:min(len(lines), mostLines)] {
			if head := headOf(line, shownOfLine); head != line {
				line = head + "…"
			}
			room -= len(line)
			if room < 0 && shown != nil {
				break
			}
			shown = append(shown, line)
		}
		return shown
	}
	lines := r.lines()
	first := take(lines)
	rest := lines[len(first):]
	slices.Reverse(rest)
	last := take(rest)
	slices.Reverse(last)
	if len(last) < len(rest) {
		first = append(first, fmt.Sprintf("[… lines %d to %d are left out …]", len(first)+1, len(lines)-len(last)))
	}
	return strings.Join(append(first, last...), "\n")
}

// folder makes the result a document like any other. MapFS is the standard library's only file system in memory.
func (r Result) folder() *folder.Folder {
	return folder.New(fstest.MapFS{r.Path: {Data: []byte(r.Text)}})
}

// Read returns a page as folder.Read does, but ends it before it exceeds most tokens, or it would be stored in turn.
func (r Result) Read(offset, limit, most int) (folder.Page, error) {
	page, err := r.folder().Read(r.Path, offset, limit)
	size, lines := 0, 0
	for line := range strings.Lines(page.Text) {
		most -= tokens.Estimate(line)
		if most < 0 && lines > 0 {
			break
		}
		size, lines = size+len(line), lines+1
	}
	page.Text = page.Text[:size]
	page.EndLine = page.Line + lines - 1
	page.Date = ""
	return page, err
}

// Grep searches the result. There is at most one hit.
func (r Result) Grep(ctx context.Context, q corpus.Query) ([]corpus.Hit, error) {
	q.Path = ""
	found, err := corpus.GrepFolder(ctx, r.folder(), q)
	for i := range found.Hits {
		found.Hits[i].Date = ""
	}
	return found.Hits, err
}
