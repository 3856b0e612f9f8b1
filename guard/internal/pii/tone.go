package pii

// A tone is something that a word or a mark tells about the passage it is in.
type tone uint8

const (
	noTone       tone = iota
	tonePersonal      // "my", "please"
	toneService       // "refund", "patient"
	tonePublic        // "album", "century"
	tonePuzzle        // "how many"
	toneQuestion      // "who", "?"
	toneSoftware      // "commit", "licensed"
	toneGerman        // "und"
	toneSyntax        // ":=", "f("
	toneTest          // "assert"
	toneLog           // a date with its time
	toneFigure        // any number
	toneFinding       // personal data was found here
	toneRoutine       // and here, but of the routine kind
	tones
)

// Tones are counted for each block of the text, so that the tone around any
// place is the sum of a few blocks.
const (
	blockSize    = 256
	toneReach    = 2 // blocks to either side
	findingReach = 6
)

type block [tones]uint16

// A mood holds the tones of a passage.
type mood [tones]int

func (s *scanner) note(t tone, at int) {
	s.blocks[uint(at)/blockSize][t]++
	s.whole[t]++
}

func (s *scanner) blocksAround(at, reach int) []block {
	i := at / blockSize
	return s.blocks[max(i-reach, 0):min(i+reach+1, len(s.blocks))]
}

func (s *scanner) around(at int) (m mood) {
	blocks := s.blocksAround(at, toneReach)
	for i := range blocks {
		for t, n := range &blocks[i] {
			m[t] += int(n)
		}
	}
	return m
}

// exercise reports whether the passage reads like a word problem.
func (m mood) exercise() bool {
	return m[tonePuzzle] > 0 && m[toneFigure] > 0 && (m[tonePersonal] == 0 && m[toneService] <= 4*m[tonePuzzle] ||
		m[toneService] == 0 && m[tonePersonal] <= 3*m[tonePuzzle])
}

// public reports whether the passage reads like an encyclopedia or a quiz.
func (m mood) public() bool {
	if m[toneQuestion] > 0 && m[tonePersonal]+m[toneService] == 0 {
		return true
	}
	// One such word may be chance, unless it is what a question is about.
	return 2*(m[tonePublic]-1+min(m[toneQuestion], 1)) > m[tonePersonal]/2+3*m[toneService]
}

// impersonal reports whether the passage casts doubt on a value of a type. A
// bare question does on a number, but people ask about their own addresses.
func (m mood) impersonal(typ string) bool {
	if typ == Address && m[tonePublic] == 0 {
		return m.exercise() && m[toneService]+m[tonePersonal] == 0
	}
	return m.exercise() || m.public()
}

// code reports whether the passage is source code. JSON, CSV and logs are not:
// that is how customers' records arrive.
func (m mood) code() bool { return m[toneSyntax] >= 3 }

// inSoftware reports whether a place is in source code, or in writing about it.
func (s *scanner) inSoftware(at int) bool {
	const bytesASign = 400
	m := s.around(at)
	if 2*m[toneLog] > m[toneSyntax] {
		return false // what a running service wrote is about its real users
	}
	if signs := s.whole[toneSyntax] + s.whole[toneSoftware] + s.whole[toneTest]; signs >= 3 && signs*bytesASign >= len(s.text) && signs > s.whole[toneService] {
		return true
	}
	return m.code() || m[toneSyntax]+m[toneSoftware] > 1+m[toneService]
}

// inTests reports whether the text is the source code of tests, whose data is made up.
func (s *scanner) inTests() bool {
	const bytesASign = 200
	return s.whole[toneTest] >= 3 && s.whole[toneSyntax] >= max(10, len(s.text)/bytesASign) && s.whole[toneSyntax] > 4*s.whole[toneLog]
}

// isRoutine reports whether a finding is a part of a programmer's daily reading.
func (s *scanner) isRoutine(c candidate) bool {
	switch {
	case c.Routine:
		return true
	case c.certainty == proven:
		return false
	case s.inTests():
		return true
	case c.certainty == certain:
		return false
	case c.certainty == plausible:
		// With nothing private around it, a shape alone is a credit or a fixture.
		if m := s.around(c.Start); m[tonePersonal]+m[toneService]+m[toneFinding] == 0 {
			return true
		}
	}
	return s.inSoftware(c.Start)
}

func (s *scanner) noteFinding(f Finding) {
	if f.Routine {
		s.note(toneRoutine, f.Start)
	} else {
		s.note(toneFinding, f.Start)
	}
}

// findingsNear reports whether personal data was found near a place, and
// whether all of that was routine.
func (s *scanner) findingsNear(at int) (near, routine bool) {
	blocks := s.blocksAround(at, findingReach)
	for i := range blocks {
		if blocks[i][toneFinding] > 0 {
			return true, false
		}
		near = near || blocks[i][toneRoutine] > 0
	}
	return near, near
}
