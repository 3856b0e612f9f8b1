package pii

import "strings"

// keyFormats are the prefixes that providers give their keys, by the fewest
// characters that follow.
var keyFormats = func() (formats []keyFormat) {
	for shortest, prefixes := range map[int]string{
		16: "sk- sk_live_ sk_test_ rk_live_ rk_test_ AKIA ASIA xoxb- xoxp- xoxa- xoxr- xoxs- xapp- glpat- glrt- whsec_ GOCSPX- sq0atp- sq0csp-",
		24: `ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ hf_ npm_ pypi- gsk_ xai- pplx- r8_ nvapi- tvly- lsv2_ pcsk_ AIza ya29. SG. shpat_ shpss_ shpca_
			dop_v1_ doo_v1_ dapi hvs. glsa_ glc_ sbp_ lin_api_ ntn_ figd_ dckr_pat_ ATATT PMAK- NRAK- xkeysib- sntrys_ pul- AGE-SECRET-KEY-`,
	} {
		for prefix := range strings.FieldsSeq(prefixes) {
			formats = append(formats, keyFormat{prefix, shortest})
		}
	}
	return formats
}()

type keyFormat struct {
	prefix   string
	shortest int
}

const (
	pemOpening = "BEGIN "
	jwtOpening = "eyJ" // {" in Base64
	webhook    = "hooks.slack.com/services/"
)

// keyOpenings spares nearly every word the walk through keyFormats.
var keyOpenings = func() (table [1 << 14]bool) {
	for _, f := range keyFormats {
		table[opening(f.prefix)] = true
	}
	for _, prefix := range []string{pemOpening, jwtOpening, webhook} {
		table[opening(prefix)] = true
	}
	return table
}()

func opening[T ~string](s T) uint32 {
	return (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16) * 0x9E3779B1 >> (32 - 14)
}

func (s *scanner) mayBeginKey(i int) bool {
	return i+3 <= len(s.text) && keyOpenings[opening(s.text[i:])]
}

// sampleSize is how much of a secret is looked at before it is taken for one.
const sampleSize = 128

// key returns the end of the key or token that begins at start, or 0.
func (s *scanner) key(start int) int {
	switch {
	case s.has(start, pemOpening) && s.at(start-1) == '-':
		return s.privateKey(start)
	case s.has(start, jwtOpening):
		return s.webToken(start)
	case s.has(start, webhook):
		if path := start + len(webhook); looksRandom(s.cut(path, s.skipUpTo(path, alnum|base64Mark, sampleSize))) {
			return s.add(start, s.skip(path, alnum|base64Mark), Secret, proven, "the secret address of a webhook")
		}
	}
	for _, f := range keyFormats {
		if f.prefix[0] != s.at(start) || !s.has(start, f.prefix) {
			continue
		}
		body := start + len(f.prefix)
		sample := s.cut(body, s.skipUpTo(body, alnum|joiner, sampleSize))
		capitals := count(f.prefix, upper) == 4 && len(sample) == 16 && count(sample, upper|digit) == 16 // AWS
		if f.prefix == "SG." && s.at(body+len(sample)) == '.' {
			sample = s.cut(body, s.skipUpTo(body+len(sample)+1, alnum|joiner, sampleSize))
		}
		if len(sample) >= f.shortest && (capitals || looksRandom(sample) || count(sample, digit) >= 4 && count(sample, joiner) <= 3) && !isPlaceholder(sample) {
			return s.addRoutine(isExample(sample), start, s.dottedEnd(body), Secret, proven, "a key in a provider's format")
		}
	}
	return 0
}

// dottedEnd returns the end of a token that may have several parts.
func (s *scanner) dottedEnd(i int) int {
	const shortestPart = 8
	for i = s.skip(i, alnum|joiner); s.at(i) == '.' && s.skipUpTo(i+1, alnum|joiner, shortestPart) == i+1+shortestPart; {
		i = s.skip(i+1, alnum|joiner)
	}
	return i
}

func (s *scanner) webToken(start int) int {
	const longestHeader = 4096
	if s.is(start-1, joiner) {
		return 0
	}
	if dot := s.skipUpTo(start, alnum|joiner, longestHeader); dot-start < 16 || !s.has(dot, ".ey") {
		return 0
	}
	return s.add(start, s.dottedEnd(start), Secret, certain, "a JSON Web Token")
}

// privateKey reads a PEM block from its "BEGIN". One that is cut short ends with
// its last line of Base64.
func (s *scanner) privateKey(begin int) int {
	const (
		dashes       = "-----"
		shortestLine = 20
		longestGap   = 100 // room for headers, or the quotes of a string in code
	)
	kind, _, closed := strings.Cut(s.cut(begin, begin+50), dashes)
	if !closed || !strings.Contains(kind, "PRIVATE KEY") {
		return 0
	}
	end := 0
	for i, last := begin+len(kind)+len(dashes), begin+len(kind); i < len(s.text) && i-last < longestGap+len(dashes); i++ {
		if s.has(i, dashes+"END") {
			if footer, _, ok := strings.Cut(s.cut(i+len(dashes), i+60), dashes); ok && end > 0 {
				end = i + len(footer) + 2*len(dashes)
			}
			break
		}
		if next := s.skip(i, alnum|base64Mark); next > i {
			if next-i >= shortestLine || end > 0 && i-end <= 2 && s.at(next-1) == '=' {
				end, last = next, next
			}
			i = next - 1
		}
	}
	if end == 0 {
		return 0
	}
	return s.add(s.back(begin, joiner, len(dashes)), end, Secret, certain, "a private key")
}

// looksRandom tells generated characters from words and names in code, by how
// often they change between small letters, capitals and digits.
func looksRandom(value string) bool {
	changes := 0
	for i := 1; i < len(value); i++ {
		before, now := classes[value[i-1]]&alnum, classes[value[i]]&alnum
		if before != now && before != 0 && now != 0 && (before != upper || now != lower) {
			changes++
		}
	}
	if count(value, digit) == 0 {
		return changes >= 4 && 9*changes >= 2*len(value)
	}
	return changes >= 3 && 6*changes >= len(value)
}

func containsAny(value string, parts ...string) bool {
	value = strings.ToLower(value)
	for _, part := range parts {
		if strings.Contains(value, part) {
			return true
		}
	}
	return false
}

// isPlaceholder reports whether a value only shows where a secret would go.
func isPlaceholder(value string) bool {
	t := text(value)
	variable := t.at(0) == '$' && (t.oneOf(1, "{(") || count(value[1:], upper|digit|joiner) == len(value)-1 || count(value[1:], lower|joiner) == len(value)-1)
	enclosed := t.oneOf(0, "<[{%") && t.oneOf(len(t)-1, ">]}%") || t.at(0) == '%' && len(t) <= 3
	return variable || enclosed || containsAny(value, "xxxx", "***", "...", "…", "{{", "your", "redacted", "placeholder", "_here", "-here", "•")
}

// isExample reports whether a value was made up for a test or a manual.
func isExample(value string) bool {
	return containsAny(value, "example", "test", "fake", "dummy", "sample", "12345", "abcde", "secret", "passw", "changeme", "foo", "token", "00000", "aaaa")
}
