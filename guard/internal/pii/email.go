package pii

import "strings"

var (
	// Any two letters pass for a country's domain, except these endings of files.
	notCountries = set("go js ts md py rb sh gz cs so")
	genericTLDs  = set(`com org net edu gov mil int info biz name pro app dev xyz online site tech store shop blog cloud email
		mail agency company solutions digital group global health care clinic law legal bank finance media news live life world
		club team work works studio design art school academy university network systems services consulting social page link
		space website top one eus cat berlin london paris nyc wien swiss scot mobi travel coop museum aero ninja rocks
		example test invalid local localhost internal corp lan`)
	fileEndings = set("png jpg jpeg gif svg webp zip tar mod txt json yaml yml html css service socket target timer")

	exampleNames = set(`example examples test testing invalid localhost local localdomain internal foo bar baz domain
		yourdomain mydomain yourcompany mycompany company acme sample host server somewhere nowhere email`)
	// Mailboxes of a role, or of nobody.
	impersonalBoxes = set(`noreply no-reply donotreply info support help admin root postmaster webmaster abuse security contact
		sales hello team dev git bot opensource oss conduct legal privacy user username test foo bar name email you me someone
		example your.email your-email your_email john.doe jane.doe johndoe jdoe`)
	mailProviders = set("gmail googlemail yahoo hotmail outlook icloud protonmail proton aol gmx web yandex zoho fastmail live orange free wanadoo libero wp seznam")
)

const (
	longestMailbox = 64
	longestDomain  = 253
)

// email reads the address around the "@" from at to after, if there is one, and
// returns where to read on.
func (s *scanner) email(at, after int) int {
	spaced := s.at(at-1) == ' ' && s.at(after) == ' '
	if spaced || s.oneOf(at-1, "[(") && s.oneOf(after, "])") {
		return max(after, s.disguisedEmail(word{start: at, end: after}))
	}
	start := s.mailboxStart(at)
	if start == at {
		return after
	}
	end, last := after, after // last is where the last label begins
	for i := after; i-after < longestDomain; i = end + 1 {
		next := s.labelEnd(i)
		// "ana@okafor.net.Then" lacks a space, not a domain.
		if next == i || last > after && s.is(i, upper) && s.is(i+1, lower) && s.is(last, lower) && genericTLDs[s.cut(last, end)] {
			break
		}
		last, end = i, next
		if s.at(end) != '.' {
			break
		}
	}
	for end > last && !s.is(end-1, letter|high) { // "ana@okafor.net--"
		end--
	}
	if last == after || end-last < 2 || s.at(end) == '(' && s.is(end+1, lower) || s.at(after) == 'v' && s.is(after+1, digit) {
		return after
	}
	mailbox, domain, tld := strings.ToLower(s.cut(start, at)), strings.ToLower(s.cut(after, end)), strings.ToLower(s.cut(last, end))
	// SSH names its algorithms like addresses.
	if mailbox == "git" || domain == "openssh.com" || domain == "libssh.org" || fileEndings[tld] || count(tld, digit|joiner) > 0 {
		return after
	}
	// Source code and its manuals are full of their makers' work addresses.
	c := likely
	if provider, _, _ := strings.Cut(domain, "."); !isTLD(tld) {
		c = possible
	} else if mailProviders[provider] && len(mailbox) > 3 || s.labels.name.cue == cueHolder && start-s.labels.name.end < 12 {
		c = certain
	}
	s.forgetNamesFrom(start)
	s.words++
	routine := s.creditsAuthor(start, end) || impersonalBoxes[mailbox] || isExampleDomain(domain)
	return s.addRoutine(routine, start, end, Email, c, "an e-mail address")
}

// creditsAuthor reports whether an address is on an author line, and if so marks
// the name before it too. "Name <address>" is how version control gives credit,
// wherever it is not the header of a letter.
func (s *scanner) creditsAuthor(start, end int) bool {
	if start < s.labels.creditEnd {
		return true
	}
	line := s.cut(start-longestMailbox, start)
	line = line[strings.LastIndexByte(line, '\n')+1:]
	if s.at(start-1) != '<' || s.at(end) != '>' || containsAny(line, "from:", "to:", "cc:", "von:", "de:") || s.labels.name.cue == cueHolder && start-s.labels.name.end < len(line) {
		return false
	}
	for i := len(s.names) - 1; i >= 0 && s.names[i].start >= start-len(line); i-- {
		s.names[i].credit = true
	}
	return true
}

func isTLD(tld string) bool { return len(tld) == 2 && !notCountries[tld] || genericTLDs[tld] }

func isExampleDomain(domain string) bool {
	labels := strings.Split(domain, ".")
	return exampleNames[labels[len(labels)-1]] || exampleNames[labels[max(len(labels)-2, 0)]] ||
		strings.HasSuffix(domain, "noreply.github.com") || strings.HasSuffix(domain, "googlegroups.com")
}

// mailboxStart returns where the part of an address that ends at end begins.
func (s *scanner) mailboxStart(end int) int {
	start := end
	for end-start < longestMailbox {
		if s.is(start-1, alnum|joiner) || s.oneOf(start-1, ".+%") || s.at(start-1) == '\'' && s.is(start-2, letter) && s.is(start, letter) && !s.is(start-3, letter) {
			start--
			continue
		}
		if !s.isAccented(start - 2) {
			break
		}
		start -= 2
	}
	for start < end && !s.is(start, alnum|high) {
		start++
	}
	return start
}

func (s *scanner) labelEnd(start int) int {
	const longest = 63
	end := start
	for end-start < longest {
		switch {
		case s.is(end, alnum), s.at(end) == '-':
			end++
		case s.isAccented(end):
			end += 2
		default:
			return end
		}
	}
	return end
}

// isAccented reports whether a two-byte letter, such as é or я, begins at i.
func (s *scanner) isAccented(i int) bool {
	return s.at(i) >= 0xC3 && s.at(i) <= 0xD3 && s.at(i+1)&0xC0 == 0x80
}
