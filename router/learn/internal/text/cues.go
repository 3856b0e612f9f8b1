package text

import (
	_ "embed"
	"strings"
)

//go:embed cues.txt
var cueList string

// cues is a constant table. Its groups let the built-in model carry what it
// learned of one word over to others that its training text lacks.
var cues = parseCues(cueList)

// A cueTable is an open hash table: a map would take as long as the rest of a scan.
type cueTable [1 << 13]struct {
	hash    uint32
	measure uint8
}

// parseCues reads one paragraph for each measure from Pleasantry on.
func parseCues(list string) *cueTable {
	var table cueTable
	measure := Pleasantry - 1
	for line := range strings.Lines(list) {
		if strings.HasPrefix(line, "#") {
			measure++
			continue
		}
		for word := range strings.FieldsSeq(line) {
			_, h := hash(word, 0, len(word))
			slot := &table[table.slot(h)]
			slot.hash, slot.measure = h, uint8(measure)
		}
	}
	return &table
}

func (t *cueTable) slot(h uint32) int {
	i := int(h >> 19)
	for t[i].measure != 0 && t[i].hash != h {
		i = (i + 1) % len(t)
	}
	return i
}

// find returns the measure that a word with the long hash h counts toward, or 0.
func (t *cueTable) find(h uint32) Measure { return Measure(t[t.slot(h)].measure) }
