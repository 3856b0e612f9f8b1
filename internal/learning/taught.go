package learning

import (
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"osr/internal/relevance"
	"osr/router/learn"
)

// taught holds, by entry and in order, a digest of each grade that training has given. A file that is
// trained on again, as after it has gained a model or some rows, must not count as new evidence.
type taught map[string][]uint64

// fresh returns the outcomes that earlier training has not given.
func (t taught) fresh(outcomes []learn.Outcome) ([]learn.Outcome, error) {
	var fresh []learn.Outcome
	err := eachDigest(outcomes, func(o learn.Outcome, digest uint64) {
		if _, found := slices.BinarySearch(t[o.Prior.Entry], digest); !found {
			fresh = append(fresh, o)
		}
	})
	return fresh, err
}

func (t taught) add(outcomes []learn.Outcome) error {
	err := eachDigest(outcomes, func(o learn.Outcome, digest uint64) {
		if digest != 0 {
			t[o.Prior.Entry] = append(t[o.Prior.Entry], digest)
		}
	})
	for entry, digests := range t {
		slices.Sort(digests)
		t[entry] = slices.Compact(digests)
	}
	return err
}

// eachDigest gives 0 for a row on which tools fit, since all such rows of a file are fitted together.
func eachDigest(outcomes []learn.Outcome, visit func(learn.Outcome, uint64)) error {
	var ofRelevance, encoded *learn.Features
	var prompt []byte
	for _, o := range outcomes {
		if o.Prior.Entry == relevance.Nothing { // It leads its row.
			ofRelevance = o.Features
		}
		if o.Features == nil || o.Features == ofRelevance {
			visit(o, 0)
			continue
		}
		if o.Features != encoded { // The grades of a row share its features.
			var err error
			if prompt, err = o.Features.MarshalBinary(); err != nil {
				return err
			}
			encoded = o.Features
		}
		visit(o, xxhash.Sum64(fmt.Append(prompt, o.Score, o.OutputTokens)))
	}
	return nil
}
