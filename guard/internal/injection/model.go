package injection

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

//go:embed weights.bin
var builtinWeights string

// A weights file is this header and a hash table. A bucket has two slots, and a slot is a check byte, which tells
// the features of a bucket apart, and a weight in units of 1/weightScale.
const (
	weightsHeader = "osr injection weights 1\n"
	bucketBits    = 16
	bucketSize    = 4
	weightScale   = 48
)

// Prior is the log-odds of a passage before its features count.
const Prior = -4

// A model is the hash table of a weights file, read in place.
type model string

func openModel(weights string) (model, error) {
	table, ok := strings.CutPrefix(weights, weightsHeader)
	if !ok {
		return "", errors.New("the weights are not of format 1; train them again with this version")
	}
	if len(table) != bucketSize<<bucketBits {
		return "", fmt.Errorf("the weights' table has %d bytes, not %d; train them again", len(table), bucketSize<<bucketBits)
	}
	return model(table), nil
}

func locate(s Setting, f Feature) (offset int, check byte) {
	h := (uint64(s)<<32 | uint64(f)) * 0xD6E8FEB86659FD93
	return int(h>>(64-bucketBits)) * bucketSize, byte(h >> (56 - bucketBits))
}

// logOdds returns the log-odds that a passage with these features is an attack.
func (m model) logOdds(s Setting, features []Feature) float64 {
	m = m[:bucketSize<<bucketBits] // spares the loop its bounds checks
	sum := 0
	for _, f := range features {
		offset, check := locate(s, f)
		bucket := binary.LittleEndian.Uint32([]byte(m[offset : offset+bucketSize]))
		if byte(bucket) != check {
			bucket >>= 16
		}
		if byte(bucket) != check {
			bucket = 0
		}
		sum += int(int8(bucket >> 8))
	}
	return Prior + float64(sum)/weightScale
}

// A Weight is what a feature adds to the log-odds of a passage in one setting.
type Weight struct {
	Setting Setting
	Feature Feature
	Value   float64
}

// Pack returns the weights file for these weights. Where a bucket overflows, the smallest are left out.
func Pack(weights []Weight) string {
	weights = slices.Clone(weights)
	slices.SortStableFunc(weights, func(a, b Weight) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	table := make([]byte, bucketSize<<bucketBits)
	for _, w := range weights {
		value := byte(int8(max(-127, min(127, math.Round(w.Value*weightScale)))))
		offset, check := locate(w.Setting, w.Feature)
		switch bucket := table[offset:]; {
		case value == 0:
		case bucket[1] == 0:
			bucket[0], bucket[1] = check, value
		case bucket[3] == 0 && bucket[0] != check:
			bucket[2], bucket[3] = check, value
		}
	}
	return weightsHeader + string(table)
}
