package corpus

import (
	"math"
	"math/bits"
	"slices"

	"osr/internal/embed"
)

// shortlistSize is how many sections are compared with a query in full. In a larger
// corpus they are picked by one bit a number, its side of the centre of all the
// vectors, which is far quicker to compare.
const shortlistSize = 3000

// sign gives each section that needs them its bits.
func (s *space) sign() {
	embedded := len(s.sections) - s.missing
	if embedded <= shortlistSize {
		return
	}
	// The centre of far fewer vectors would be a poor one.
	recentre := embedded > 2*s.centreOf
	if recentre {
		s.centre, s.centreOf = s.findCentre(), embedded
	}
	v, size := make([]float32, s.length), embed.PackedSize(s.length)
	for i := range s.sections {
		g := &s.sections[i].group
		if g.signs != nil && !recentre {
			continue
		}
		g.signs = make([]uint64, 0, len(g.packed)/size*((s.length+63)/64))
		for packed := range slices.Chunk(g.packed, size) {
			clear(v)
			embed.AddPacked(v, packed, 1)
			g.signs = s.appendSigns(g.signs, v)
		}
	}
}

// findCentre returns the mean of a sample of the passages.
func (s *space) findCentre() []float32 {
	centre, size := make([]float32, s.length), embed.PackedSize(s.length)
	embedded, step, count := 0, (len(s.sections)-s.missing)/shortlistSize, float32(0)
	for _, section := range s.sections {
		if section.packed == nil {
			continue
		}
		if embedded++; embedded%step == 0 {
			embed.AddPacked(centre, section.packed[len(section.packed)-size:], 1)
			count++
		}
	}
	for i := range centre {
		centre[i] /= count
	}
	return centre
}

func (s *space) appendSigns(signs []uint64, v []float32) []uint64 {
	for start := 0; start < len(v); start += 64 {
		var word uint64
		for j := start; j < min(start+64, len(v)); j++ {
			word = word<<1 | uint64(math.Float32bits(v[j]-s.centre[j])>>31)
		}
		signs = append(signs, word)
	}
	return signs
}

// shortlist keeps about n of the candidates, which index the sections: those whose bits are nearest to the query's.
func (s *space) shortlist(candidates []int32, query []float32, n int) []int32 {
	if len(candidates) <= n {
		return candidates
	}
	wanted := s.appendSigns(nil, query)
	distances, counts := make([]int32, len(candidates)), make([]int, len(query)+1)
	for i, candidate := range candidates {
		nearest := len(query)
		for signs := s.sections[candidate].signs; len(signs) >= len(wanted); signs = signs[len(wanted):] {
			distance := 0
			for j, word := range wanted {
				distance += bits.OnesCount64(word ^ signs[j])
			}
			nearest = min(nearest, distance)
		}
		distances[i] = int32(nearest)
		counts[nearest]++
	}
	limit := int32(0)
	for n -= counts[0]; n > 0; n -= counts[limit] {
		limit++
	}
	kept := candidates[:0]
	for i, candidate := range candidates {
		if distances[i] <= limit {
			kept = append(kept, candidate)
		}
	}
	return kept
}
