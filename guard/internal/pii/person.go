package pii

import "strings"

// weighNames keeps the names that are likely those of private people: first on
// their own evidence, then for their company.
func (s *scanner) weighNames(keep func(Finding)) {
	var parts map[hash]bool // of the names kept, and whether they were routine
	accept := func(n *name, routine bool, reason string) {
		if parts == nil {
			parts = map[hash]bool{}
		}
		n.found, parts[n.first], parts[n.last] = true, routine, routine
		keep(Finding{Start: n.start, End: n.end, Type: Person, Reason: reason, Routine: routine})
	}
	for i := range s.names {
		n := &s.names[i]
		if c, reason := s.weighName(i); c > possible {
			// Among a programmer's texts, a guess at a name is mostly wrong.
			guess := (n.likeness < fullName || n.lowerCase) && n.cue != cueNamed && n.cue != cueHolder && !n.titled
			accept(n, n.credit || guess || s.isRoutine(candidate{Finding{Start: n.start}, c}), reason)
		}
	}
	if s.whole[toneFinding]+s.whole[toneRoutine] == 0 {
		return
	}
	// These are decided before any is kept, so that one does not vouch for the next.
	var company []Finding
	for i := range s.names {
		n := &s.names[i]
		if n.found {
			continue
		}
		f := Finding{Start: n.start, End: n.end, Type: Person}
		near, routine := s.findingsNear(n.start)
		firstRoutine, first := parts[n.first]
		lastRoutine, last := parts[n.last]
		switch {
		case (first || last) && (!n.lowerCase || n.likeness > unlike):
			f.Reason = "a part of a name found elsewhere in the text"
			f.Routine = firstRoutine || lastRoutine
		case near && (n.keepsCompany() || n.likeness >= unknownOne && !n.lowerCase && s.listedWith(i) > 0):
			f.Reason, f.Routine = "a name near other personal data", routine
		default:
			continue
		}
		f.Routine = f.Routine || n.credit || s.inSoftware(n.start)
		company = append(company, f)
	}
	for _, f := range company {
		keep(f)
	}
}

// keepsCompany reports whether a name counts when other personal data is near.
func (n *name) keepsCompany() bool {
	switch {
	case n.titled, n.cue == cueNamed, n.likeness == fullName:
		return true
	case n.famous, n.lowerCase && n.cue == noCue && n.likeness < fairName:
		return false
	case n.cue != noCue:
		return n.likeness >= unknownOne || n.forename || n.cue == cueHolder
	}
	return !n.thing && (n.likeness >= knownOne || n.acts && (n.likeness == unknownOne || n.forename))
}

// listedWith counts the known forenames next to name i in a list.
func (s *scanner) listedWith(i int) (neighbours int) {
	for _, j := range [...]int{i - 1, i + 1} {
		if j < 0 || j == len(s.names) || !s.names[j].forename || s.names[j].likeness < knownOne {
			continue
		}
		switch s.cut(s.names[min(i, j)].end, max(s.names[max(i, j)].start, s.names[min(i, j)].end)) {
		case ", ", " and ", ", and ", " & ":
			neighbours++
		}
	}
	return neighbours
}

// weighName decides between a customer, Napoleon and the Alice of a word problem.
func (s *scanner) weighName(i int) (certainty, string) {
	n := &s.names[i]
	if n.addressed && n.likeness >= unknownOne && !n.stock && !n.famous && !n.lowerCase {
		return plausible, "the name of someone who is spoken to"
	}
	if n.likeness < knownOne && n.cue == noCue && !n.titled {
		return rejected, ""
	}
	m := s.around(n.start)
	if n.cue == cueNamed && (n.likeness > unlike || n.forename || !m.code()) && !m.exercise() && (!n.famous || !m.public()) {
		if n.likeness == fullName && !m.code() {
			return certain, "introduced as a name"
		}
		return likely, "introduced as a name"
	}
	if n.famous || m.exercise() {
		return rejected, ""
	}
	if n.cue != noCue && s.fitsLabel(n, m) {
		if n.cue == cueHolder && n.likeness == fullName && !m.code() {
			return certain, "a name after a word such as customer or patient"
		}
		return likely, "a name after a word that announces one"
	}
	private := m[tonePersonal]+m[toneService] > 0
	switch {
	case m.public():
		// A quiz asks and an encyclopedia goes on; a short remark may be about anyone.
		if n.likeness == fullName && !n.thing && m[toneQuestion] == 0 && s.whole[tonePublic] <= 3 {
			return plausible, "a forename and a surname"
		}
	case n.titled && (n.likeness > unlike || !m.code()):
		return likely, "a name with a title"
	case n.likeness == fullName && (!n.thing || private):
		return plausible, "a forename and a surname"
	case n.thing, m.code(), m[toneSoftware] > m[toneService], m[tonePuzzle] > m[toneService], m[tonePuzzle] > 0 && m[toneFigure] > 0:
	case m[tonePublic] > m[toneService], n.stock && m[toneService] == 0, m[toneGerman] > 0 && !n.forename:
	case n.likeness == fairName && (private || n.forename || n.acts || m[toneFigure] == 0):
		return likely, "the form of a full name"
	case n.likeness == oddName && (n.acts || m[toneService] > 2*m[tonePublic]):
		return likely, "the form of a full name"
	case n.likeness == knownOne && private && (n.forename || n.acts) && (!n.lowerCase || n.acts):
		return likely, "a name in a personal message"
	case n.likeness == knownOne && n.acts && !n.lowerCase && m[toneFigure] == 0:
		return plausible, "the name of someone who speaks or acts"
	case n.forename && !n.lowerCase && m[toneQuestion] == 0 && s.listedWith(i) == 2:
		return plausible, "a name in a list of people"
	}
	return rejected, ""
}

// fitsLabel reports whether a name is good enough for the label before it.
func (s *scanner) fitsLabel(n *name, m mood) bool {
	if m.code() || n.lowerCase && n.asField {
		return n.likeness == fullName
	}
	if n.stock && n.cue == cueGreeting && m[toneService] == 0 { // "Hi Claude"
		return false
	}
	if m.public() && (!n.asField || n.cue == cueAuthor) {
		return false
	}
	switch n.cue {
	case cueField:
		return n.likeness == fullName || n.likeness == fairName && n.forename ||
			!n.thing && !s.inSoftware(n.start) && (n.likeness >= knownOne && (n.forename || m[tonePersonal]+m[toneService] > 0) ||
				n.likeness == unknownOne && !n.asField && strings.HasSuffix(s.cut(n.start-4, n.start), " me "))
	case cueAuthor:
		return n.likeness >= oddName
	}
	if n.likeness < fairName && !n.forename && m[toneGerman] > 0 {
		return false
	}
	if n.likeness == unknownOne {
		return !n.thing && !s.inSoftware(n.start) && (n.own || n.asField && n.cue == cueHolder || n.cue == cueGreeting && m[toneService] > 0)
	}
	return n.likeness >= knownOne || n.forename && n.cue != cueRole && !n.thing && !s.inSoftware(n.start)
}
