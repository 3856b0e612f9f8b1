package pii

import "strings"

var (
	copulas = set("is was to ist lautet est es è é jest är er")
	// Values that say something about a password, and are none.
	notSecrets = set(`password passwd pass pwd secret token key string str text none null nil true false undefined required optional
		hidden empty yes bearer basic username user value`)
	// "password_file" holds no password.
	notSecretFields = set(`file path dir url uri name id type length len size field env var header prompt label hint policy
		count limit endpoint error format mode regex pattern`)
)

// An assignment is the way from a label to its value.
type assignment struct {
	value    int  // where the value begins
	operator bool // "=" or ":"
	copula   bool // "is"
	quote    byte
}

// secretAfter reads the value that follows a label such as "password", and
// returns where to read on.
func (s *scanner) secretAfter(c cue, end int) int {
	a, ok := s.assignmentAfter(c, end)
	if !ok || s.has(end-len("PASS"), "PASS: ") && !s.is(end-len("_PASS"), joiner) { // the verdict of a test
		return end
	}
	to := s.valueEnd(a, sampleSize)
	how := s.weighSecret(c, a, s.cut(a.value, to))
	if how == rejected {
		return end
	}
	if found := s.key(a.value); found >= to {
		return found
	}
	reason := "a value labelled as a key or token"
	if c == cuePassword {
		reason = "a value labelled as a password"
	}
	return s.addRoutine(isExample(s.cut(a.value, to)), a.value, s.valueEnd(a, len(s.text)), Secret, how, reason)
}

func (s *scanner) assignmentAfter(c cue, i int) (a assignment, ok bool) {
	// The rest of a variable's name, as in DB_PASSWORD_PROD.
	if end := s.skipUpTo(i, alnum|joiner, 24); end > i {
		if s.is(end, alnum) || !s.oneOf(s.skipUpTo(end, quote|blank, 3), ":=") || notSecretFields[strings.ToLower(strings.Trim(s.cut(i, end), "-_"))] {
			return a, false
		}
		i = end
	}
	from := i
	for i-from < 3 && (s.is(i, quote) || s.oneOf(i, "]*")) {
		i++
	}
	i = s.skipUpTo(i, blank, 24)
	switch {
	case s.has(i, "=="), s.has(i, "::"):
		return a, false
	case s.has(i, ":="), s.has(i, "=>"), s.has(i, ":**"):
		i, a.operator = i+2, true
		for s.at(i) == '*' && i-from < 4 {
			i++
		}
	case s.oneOf(i, ":="), s.at(i) == '>' && i == from:
		i, a.operator = i+1, true
	case s.at(i-1) != ' ':
		return a, false
	case (c == cuePassword || c == cueToken) && !strings.EqualFold(s.cut(from-len("pass"), i+1), "pass a"): // not "pass a list to f"
		if end := s.copulaAfter(i); end > 0 {
			i, a.copula = end, true
		}
	}
	i = s.skipUpTo(i, blank, 24)
	if s.is(i, quote) {
		a.quote, i = s.at(i), i+1
	}
	a.value = i
	return a, i < len(s.text) && !s.is(i, space)
}

// copulaAfter returns the end of the "is" in "password for my bank is", or 0.
func (s *scanner) copulaAfter(i int) int {
	for range 5 {
		w := s.wordAt(i)
		switch {
		case w.letters == 0:
			return 0
		case s.at(w.end) == ':' && s.at(w.end+1) == ' ':
			return w.end + 1
		case s.at(w.end) != ' ':
			return 0
		case w.letters <= 6 && copulas[s.cut(w.start, w.end)]:
			return w.end
		}
		i = w.end + 1
	}
	return 0
}

// valueEnd returns the end of a value, within a limit.
func (s *scanner) valueEnd(a assignment, limit int) int {
	inQuery := s.at(a.value-1) == '=' && s.oneOf(s.back(a.value-1, alnum|joiner, 32)-1, "?&;")
	i := a.value
	for ; i < len(s.text) && i-a.value < limit && !s.is(i, newline); i++ {
		c := s.at(i)
		if a.quote != 0 && c == a.quote {
			return i
		}
		if a.quote == 0 && (s.is(i, blank|quote) || s.has(i, "</") || inQuery && (c == '&' || c == ';')) {
			break
		}
	}
	for i > a.value && s.oneOf(i-1, ".,;:)}") {
		i--
	}
	return i
}

func (s *scanner) weighSecret(c cue, a assignment, value string) certainty {
	if len(value) < 4 || a.quote == 0 && isExpression(value) {
		return rejected
	}
	how := rejected
	if c == cuePassword {
		how = s.weighPassword(a, value)
	} else if isToken(c, a, value) {
		how = certain
	}
	switch {
	case how == rejected, isPlaceholder(value), notSecrets[strings.ToLower(value)], strings.Contains(value, "://"):
		return rejected
	case c == cueKey, len(value) < 8, c == cueToken && !looksRandom(value):
		return min(how, likely)
	}
	return how
}

func isToken(c cue, a assignment, value string) bool {
	shortest := 12
	if c == cueKey || !a.operator {
		shortest = 20
	}
	if len(value) < shortest || c == cueKey && (!a.operator || count(value, hexDigit|joiner) == len(value) && len(value) != 32) {
		return false
	}
	return count(value, blank|high) == 0 && value[0] != '/' && (looksRandom(value) || c == cueToken && a.operator && count(value, digit) >= 4 && count(value, letter) >= 4)
}

func (s *scanner) weighPassword(a assignment, value string) certainty {
	letters, digits := count(value, letter|high), count(value, digit)
	symbols := strings.ContainsAny(value[:len(value)-1], "!@#$%^&*+?~") || value[len(value)-1] == '!' && digits > 0
	mixed := len(value) >= 6 && letters > 0 && (digits > 0 || symbols || looksRandom(value))
	first := s.wordAt(a.value)
	switch {
	case count(value, blank) > 0 && (a.quote == 0 || count(value, blank) > 3 || first.is(common|stop)), value[0] == '/', value[0] == '\\', strings.HasPrefix(value, "./"):
		return rejected
	case !a.operator && !a.copula:
		// "Pass 2nd" and "password 8-20" are prose.
		if mixed && letters >= 3 && count(value, joiner) == 0 && (symbols || digits > 0 && s.is(s.prevEnd-5, letter) && count(value, base64Mark) == 0) {
			return likely
		}
	case mixed:
		return certain
	case digits == len(value):
		return plausible
	case a.quote != 0 && count(value, joiner) == 0:
		return likely
	case letters == len(value) && letters >= 6 && first.style != mixedCase && !first.is(common|stop|proper) && !s.oneOf(first.end, ",)"):
		return likely
	case letters == len(value) && letters >= 6 && a.operator && first.style != mixedCase:
		return possible
	}
	return rejected
}

// isExpression reports whether an unquoted value is code, such as cfg.Password,
// getpass( or *string.
func isExpression(value string) bool {
	t := text(strings.TrimLeft(value, "*&!"))
	name := t.skip(0, alnum|joiner)
	call := name >= 6 && t.at(name) == '(' && t.skip(0, letter) == name
	return call || t.at(0) == '[' || t.is(0, letter) && t.oneOf(name, ".([{") && (name+1 == len(t) || t.is(name+1, letter|quote|joiner) || t.oneOf(name+1, "&)")) && !looksRandom(value) ||
		len(t) < len(value) && name == len(t) && count(value, digit) == 0
}

// urlWithPassword reads the URL whose "://" is at i if it holds a password, and
// returns where to read on.
func (s *scanner) urlWithPassword(i int) int {
	const longestAuthority = 256
	from := i + len("://")
	end := from
	for end-from < longestAuthority && end < len(s.text) && !s.is(end, space|quote) && !s.oneOf(end, "/,") {
		end++
	}
	authority := s.cut(from, end)
	at := strings.LastIndexByte(authority, '@')
	_, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	if password == "" {
		return from
	}
	if isPlaceholder(password) || notSecrets[strings.ToLower(password)] {
		return from + at + 1
	}
	for end < len(s.text) && !s.is(end, space|quote) && !s.oneOf(end, ",<>)") {
		end++
	}
	if s.oneOf(end-1, ".;") {
		end--
	}
	start := s.back(i, alnum, 16)
	if s.oneOf(start-1, "+:") && s.is(start-2, letter) { // mongodb+srv, jdbc:mysql
		start = s.back(start-1, letter, 16)
	}
	host, _, _ := strings.Cut(authority[at+1:], ":")
	c := certain
	if len(password) < 6 || count(password, lower) == len(password) {
		c = likely
	}
	return s.addRoutine(isExample(password) || isExampleDomain(host) || host == "127.0.0.1", start, end, Secret, c, "a connection string with a password")
}
