package learn

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"osr/router/learn/internal/linear"
)

// A stored state is stateMagic, a version, the state's record and layers, then
// each entry's name, record and layers in the order of their names, what
// is known of relevance, and a CRC-32. A layer is a count, then a gap and a weight for each weight in use.
const (
	stateMagic   = "osr-learned\n"
	stateVersion = 1
)

var (
	errNotState     = errors.New("this is not osr's learned state; give a file that osr exported")
	errDamagedState = errors.New("the learned state is damaged; export it again, or reset it")
)

// MarshalBinary encodes s. Equal states give equal bytes.
func (s *State) MarshalBinary() ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	out, err := binary.Append(append([]byte(stateMagic), stateVersion), binary.LittleEndian, &s.stateRecord)
	if err != nil {
		return nil, err
	}
	out = s.length.append(s.spread.append(s.ease.append(out)))
	out = binary.AppendUvarint(out, uint64(len(s.entries)))
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		e := s.entries[name]
		out = append(binary.AppendUvarint(out, uint64(len(name))), name...)
		if out, err = binary.Append(out, binary.LittleEndian, &e.entryRecord); err != nil {
			return nil, err
		}
		out = e.length.append(e.quality.append(out))
	}
	out = s.relevance().Append(out)
	return binary.LittleEndian.AppendUint32(out, crc32.ChecksumIEEE(out)), nil
}

func (l *layer) append(out []byte) []byte {
	used := 0
	for i := range l.size() {
		if *l.weight(i) != (linear.Weight{}) {
			used++
		}
	}
	out = slices.Grow(binary.AppendUvarint(out, uint64(used)), 9*used)
	next := 0
	for i := range l.size() {
		if w := *l.weight(i); w != (linear.Weight{}) {
			out = binary.AppendUvarint(out, uint64(i-next))
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(w.Mean))
			out = binary.LittleEndian.AppendUint32(out, math.Float32bits(w.Settled))
			next = i + 1
		}
	}
	return out
}

// UnmarshalBinary replaces s with what MarshalBinary wrote. On an error s is unchanged.
func (s *State) UnmarshalBinary(data []byte) error {
	body, ok := bytes.CutPrefix(data, []byte(stateMagic))
	if !ok {
		return errNotState
	}
	if len(body) < 1+crc32.Size {
		return errDamagedState
	}
	if body[0] > stateVersion {
		return fmt.Errorf("the learned state has version %d, and this osr reads up to %d; upgrade osr", body[0], stateVersion)
	}
	end := len(data) - crc32.Size
	if body[0] == 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return errDamagedState
	}
	d := decoder{data: body[1 : len(body)-crc32.Size]}
	k := d.knowledge()
	if d.failed {
		return errDamagedState
	}
	if err := s.relevance().Restore(d.data); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.knowledge = k
	return nil
}

func (d *decoder) knowledge() (k knowledge) {
	d.fill(&k.stateRecord)
	d.require(k.valid())
	d.layer(&k.ease)
	d.layer(&k.spread)
	d.layer(&k.length)
	for range d.number(maxEntries) {
		name := string(d.bytes(d.number(len(d.data))))
		d.require(k.entries[name] == nil)
		if d.failed {
			break
		}
		e := k.add(name)
		d.fill(&e.entryRecord)
		d.require(e.valid())
		d.layer(&e.quality)
		d.layer(&e.length)
	}
	return k
}

func (d *decoder) layer(l *layer) {
	next := 0
	for range d.number(len(d.data) / 9) {
		l.prepare()
		next += d.number(l.size() - 1 - next)
		b := d.bytes(8)
		w := linear.Weight{
			Mean:    math.Float32frombits(binary.LittleEndian.Uint32(b)),
			Settled: math.Float32frombits(binary.LittleEndian.Uint32(b[4:])),
		}
		d.require(validWeight(w))
		if d.failed {
			return
		}
		*l.weight(next) = w
		next++
	}
}

// The checks below accept all that learning produces, and nothing that could
// make a prediction infinite or not a number. Every comparison is false for NaN.

const maxMagnitude, maxCount = 1e6, 1 << 60

func validWeight(w linear.Weight) bool {
	return moderate(float64(w.Mean)) && w.Settled >= 0 && w.Settled <= linear.MaxSettled
}

func moderate(values ...float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return !(math.Abs(x) <= maxMagnitude) })
}

func counts(values ...int64) bool { return slices.Min(values) >= 0 && slices.Max(values) <= maxCount }

// within reports whether the tally is a mean of values from low to high.
func (t tally) within(low, high float64) bool {
	return t.Weight >= 0 && t.Weight <= maxCount && t.Sum >= low*t.Weight && t.Sum <= high*t.Weight
}

func (r *stateRecord) valid() bool {
	return counts(r.Outcomes, r.Rounds) && r.GradedEase.within(-maxMagnitude, maxMagnitude) &&
		r.GradedSquares.within(0, maxMagnitude) && r.GradedOdds.within(-maxMagnitude, maxMagnitude)
}

func (r *entryRecord) valid() bool {
	for _, a := range [...]anchor{r.QualityAnchor, r.AbilityAnchor, r.LatencyAnchor} {
		if !moderate(a.Said, a.Start) {
			return false
		}
	}
	for _, t := range append(r.Tasks[:], r.All) {
		if !counts(t.Grades, t.Calls) || !t.Scores.within(0, 1) || !t.Defects.within(0, 1) || !t.Tokens.within(0, maxMagnitude) {
			return false
		}
	}
	return counts(r.Used, r.GradedRound) && moderate(r.Surprise[:]...) &&
		validWeight(r.Ability[0]) && validWeight(r.Latency[levelWeight]) && validWeight(r.Latency[slopeWeight]) &&
		r.Failures.within(0, 1) && r.LengthMisses.within(0, maxMagnitude)
}
