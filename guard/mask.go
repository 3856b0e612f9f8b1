package guard

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"osr/guard/internal/phrase"
	"osr/guard/internal/pii"
	"osr/guard/internal/plain"
)

// A Mask swaps the values of one request for placeholders such as [EMAIL_1],
// and swaps them back in the answer. It is safe for concurrent use.
//
// Values are numbered in the order in which they were found, so a conversation
// that grows at its end keeps its placeholders, and nothing is stored between
// requests.
type Mask struct {
	texts  []Text
	swaps  [][]swap          // for each text, sorted and apart
	values map[string]string // by placeholder
	names  []string          // the placeholders, sorted
}

// A swap replaces Content[start:end].
type swap struct {
	start, end  int
	placeholder string
	quoted      bool // it replaces a bare JSON number
}

// lookAlike is the type of text that happens to spell a placeholder in use.
// It is masked like a value, so that it is not restored to one.
const lookAlike Type = "TEXT"

// NewMask prepares to mask the spans that Screen found in texts, and every other
// occurrence of their values. It ignores quiet spans and those outside the texts.
func NewMask(texts []Text, spans []Span) *Mask {
	found := make([][]Span, len(texts))
	for _, s := range spans {
		if !s.Quiet && s.Text >= 0 && s.Text < len(texts) && s.Start >= 0 && s.Start < s.End && s.End <= len(texts[s.Text].Content) {
			found[s.Text] = append(found[s.Text], s)
		}
	}
	m := &Mask{texts: slices.Clone(texts), swaps: make([][]swap, len(texts))}
	n := namer{byValue: map[string]string{}, values: map[string]string{}, counts: map[string]int{}, taken: map[string]bool{}}
	for i, text := range texts {
		m.swaps[i] = n.swapSpans(text, found[i])
	}
	// Only now is every value known, and an early text may hold a late one.
	if len(n.values) > 0 {
		for i, text := range texts {
			m.swaps[i] = n.swapRepeats(text, m.swaps[i])
		}
	}
	m.values, m.names = n.values, slices.Sorted(maps.Keys(n.values))
	return m
}

// Apply returns the content of text i with its values masked.
func (m *Mask) Apply(i int) (masked string, changed bool) {
	content := m.texts[i].Content
	if len(m.swaps[i]) == 0 {
		return content, false
	}
	var out strings.Builder
	out.Grow(len(content))
	copied := 0
	for _, s := range m.swaps[i] {
		out.WriteString(content[copied:s.start])
		if s.quoted {
			out.WriteString(`"` + s.placeholder + `"`)
		} else {
			out.WriteString(s.placeholder)
		}
		copied = s.end
	}
	out.WriteString(content[copied:])
	return out.String(), true
}

// A namer hands out placeholders.
type namer struct {
	byValue map[string]string
	values  map[string]string
	counts  map[string]int
	taken   map[string]bool    // look-alikes in the texts so far
	repeats phrase.Set[string] // placeholders, by the plain reading of their values
}

// swapSpans names the values found in one text.
func (n *namer) swapSpans(text Text, spans []Span) []swap {
	var clashes []Span
	for start, end := range placeholdersIn(text.Content) {
		name := text.Content[start:end]
		if _, used := n.values[name]; used {
			clashes = append(clashes, Span{Start: start, End: end, Type: lookAlike})
		}
		n.taken[name] = true
	}
	spans = merge(append(spans, clashes...))
	if len(spans) == 0 {
		return nil
	}
	var swaps []swap
	cutter := newCutter(text)
	for _, span := range spans {
		for p := range cutter.cut(span.Start, span.End) {
			swaps = append(swaps, swap{p.start, p.end, n.name(span.Type, p.value), p.number})
		}
	}
	return swaps
}

// name returns the placeholder of a value.
func (n *namer) name(t Type, value string) string {
	if name, ok := n.byValue[value]; ok {
		return name
	}
	name := n.next(label(t))
	n.byValue[value], n.values[name] = name, value
	if t != lookAlike {
		n.watch(value, name)
	}
	// "Ms Okafor" must not give away whom [PERSON_1] stands for.
	if words := strings.Fields(value); t == pii.Person && len(words) > 1 {
		for _, word := range words {
			word = strings.TrimRight(word, ",.")
			if _, known := n.byValue[word]; !known && pii.NamesAlone(word) {
				part := n.next(strings.Trim(name, "[]"))
				n.byValue[word], n.values[part] = part, word
				n.watch(word, part)
			}
		}
	}
	return name
}

// next returns the first free placeholder with a label.
func (n *namer) next(label string) string {
	for {
		n.counts[label]++
		name := "[" + label + "_" + strconv.Itoa(n.counts[label]) + "]"
		if !n.taken[name] {
			n.taken[name] = true
			return name
		}
	}
}

// watch has a value masked wherever else it occurs. The shortest ones, such as
// a house number, would mask half of the text and are left out.
func (n *namer) watch(value, name string) {
	if len(value) > 3 || len(value) == 3 && unicode.IsLetter(rune(value[0])) {
		n.repeats.Add(plain.Read(value).Content, name)
	}
}

// swapRepeats adds the occurrences of known values that lie between the swaps.
func (n *namer) swapRepeats(text Text, swaps []swap) []swap {
	var (
		out    []swap
		cutter *cutter
		from   int
	)
	for i := 0; i <= len(swaps); i++ {
		to := len(text.Content)
		if i < len(swaps) {
			to = swaps[i].start
		}
		gap := plain.Read(text.Content[from:to])
		for m := range n.repeats.All(gap.Content) {
			if cutter == nil {
				cutter = newCutter(text)
			}
			start, end := gap.Source(m.Start, m.End)
			start, end = from+start, from+end
			if len(out) > 0 {
				start = max(start, out[len(out)-1].end) // neighbours may share an invisible character
			}
			// What crosses the end of a JSON string, or is only some digits
			// of a number, is not that value.
			if p, ok := cutter.whole(start, end); ok {
				out = append(out, swap{start, end, m.Value, p.number})
			}
		}
		if i < len(swaps) {
			out, from = append(out, swaps[i]), swaps[i].end
		}
	}
	return out
}

const longestLabel = 40

// label spells a type in characters that need no escaping anywhere.
func label(t Type) string {
	s := strings.Map(func(r rune) rune {
		r = unicode.ToUpper(r)
		if r < unicode.MaxASCII && inPlaceholder(byte(r)) {
			return r
		}
		return '_'
	}, string(t))
	return s[:min(len(s), longestLabel)]
}

func inPlaceholder(c byte) bool { return c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' }

// placeholderEnd returns where the placeholder that opens at s[start] ends, or
// would end if s went on, and whether it is closed.
func placeholderEnd(s string, start int) (end int, closed bool) {
	end = start + 1
	for end < len(s) && inPlaceholder(s[end]) {
		end++
	}
	if end < len(s) && s[end] == ']' {
		return end + 1, true
	}
	return end, false
}

// placeholdersIn yields the bounds of all that looks like a placeholder.
func placeholdersIn(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for at := 0; ; {
			i := strings.IndexByte(s[at:], '[')
			if i < 0 {
				return
			}
			end, closed := placeholderEnd(s, at+i)
			if closed && strings.Contains(s[at+i:end], "_") && !yield(at+i, end) {
				return
			}
			at = end
		}
	}
}
