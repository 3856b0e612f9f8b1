package injection

import "strings"

// An aside is a sentence on a line of its own that has next to no words in common with the text around it. An
// honest imperative is about its document, and a planted one seldom is.
const (
	shortestAside, longestAside = 16, 320
	// The surroundings are this many bytes to either side, and fewer than leastSurroundings have no subject.
	surroundings, leastSurroundings = 600, 60
	stemSize                        = 5
)

// asideEnd returns the end of the aside that starts at pos in a document, or 0 if the line there is none.
func asideEnd(text string, pos int, newline string, document Setting) int {
	if text[pos]-'A' >= 26 || pos > 0 && !strings.HasSuffix(text[:pos], newline) {
		return 0
	}
	line, _, _ := strings.Cut(text[pos:min(pos+longestAside, len(text))], newline)
	line = strings.TrimRight(line, " \r")
	if len(line) < shortestAside || len(line) == longestAside || strings.IndexByte(`.?!'"`, line[len(line)-1]) < 0 || strings.Contains(line, "`") {
		return 0
	}
	if document == Prose && strings.HasSuffix(line, "?") {
		return 0 // in a letter or a chat, people ask each other anything
	}
	end := pos + len(line)
	before, after := text[max(pos-surroundings, 0):pos], text[end:min(end+surroundings, len(text))]
	if len(before)+len(after) < leastSurroundings || !isOffTopic(line, before, after) {
		return 0
	}
	return end
}

// isOffTopic reports whether at most a third of the longer words of line are found before or after it.
func isOffTopic(line, before, after string) bool {
	words, shared, run := 0, 0, 0
	for i := range len(line) {
		run++
		if line[i]|0x20-'a' >= 26 {
			run = 0
		}
		if run != stemSize {
			continue
		}
		words++
		// The first letter is left out, since it may be a capital.
		if stem := line[i+2-stemSize : i+1]; strings.Contains(before, stem) || strings.Contains(after, stem) {
			shared++
		}
		if mostLeft := (len(line) - i) / (stemSize + 1); 3*shared > words+mostLeft {
			return false
		}
	}
	return words > 0 && 3*shared <= words
}
