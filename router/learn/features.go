// Package learn predicts, for one prompt, each entry's chance of a good answer
// and the length and time of that answer, and learns from outcomes.
//
// [Read] turns a conversation into [Features]. A [State] turns those and a [Prior], the
// catalogue's word on an entry, into a [Prediction], and is taught by each [Outcome].
// Features and states have a binary form that every later release reads.
//
// The package uses no network, disk or clock: time comes in as arguments.
package learn

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"osr/internal/relevance"
	"osr/router/learn/internal/builtin"
	"osr/router/learn/internal/linear"
)

// Features is what predictions need to know of a request. It holds no readable
// text, and does not change once read.
type Features struct {
	// The built-in model's verdict is kept, not worked out again, so that
	// stored features mean the same under a retrained model.
	task                 builtin.Task
	ease, spread, length fixed

	marks []uint16 // ids of sizes and counts, ascending
	words []uint16 // ids of words and pairs of words, ascending

	promptCarrier //nolint:unused // Package relevance reaches it.
}

// A fixed is a number in 256ths, so that encoding loses nothing.
type fixed int16

func toFixed(x float64) fixed  { return fixed(math.Round(256 * x)) }
func (x fixed) float() float64 { return float64(x) / 256 }

// Task names the kind of work that the request asks for: chat, edit, write,
// knowledge, analysis, math, logic, code, debug or agent.
func (f *Features) Task() string { return f.task.String() }

// Difficulty runs from 0, for a request that any model gets right, to 1. At 0.5
// an entry does as well as its catalogue quality says.
func (f *Features) Difficulty() float64 { return linear.Sigmoid(-f.ease.float()) }

const (
	featuresVersion = 1
	// maxStoredIDs and maxStoredVerdict leave room for later releases.
	maxStoredIDs     = 1024
	maxStoredVerdict = 12 * 256
)

var errDamagedFeatures = errors.New("stored features are damaged; restore a backup of the ledger")

// MarshalBinary encodes f in a few hundred bytes.
func (f *Features) MarshalBinary() ([]byte, error) {
	out := make([]byte, 0, 12+2*(len(f.marks)+len(f.words)))
	out = append(out, featuresVersion, byte(f.task))
	for _, x := range [...]fixed{f.ease, f.spread, f.length} {
		out = binary.LittleEndian.AppendUint16(out, uint16(x))
	}
	for _, ids := range [...][]uint16{f.marks, f.words} {
		out = binary.AppendUvarint(out, uint64(len(ids)))
		previous := uint16(0)
		for _, id := range ids {
			out = binary.AppendUvarint(out, uint64(id-previous))
			previous = id
		}
	}
	if f.seeks() != nil {
		out = f.seeks().Append(out)
	}
	return out, nil
}

// UnmarshalBinary decodes what MarshalBinary wrote. On an error f is unchanged.
func (f *Features) UnmarshalBinary(data []byte) error {
	d := decoder{data: data}
	version, task := d.number(math.MaxInt8), d.number(math.MaxInt8)
	if version > featuresVersion {
		return fmt.Errorf("stored features have version %d, and this osr reads up to %d; upgrade osr", version, featuresVersion)
	}
	read := Features{task: builtin.Task(task)}
	for _, x := range [...]*fixed{&read.ease, &read.spread, &read.length} {
		d.fill((*int16)(x))
		d.require(-maxStoredVerdict <= *x && *x <= maxStoredVerdict)
	}
	for _, ids := range [...]*[]uint16{&read.marks, &read.words} {
		*ids = make([]uint16, d.number(maxStoredIDs))
		id := 0
		for i := range *ids {
			gap := d.number(math.MaxUint16 - id)
			d.require(gap > 0 || i == 0)
			id += gap
			(*ids)[i] = uint16(id)
		}
	}
	if len(d.data) > 0 {
		prompt, err := relevance.ParsePrompt(d.data)
		if err != nil {
			return err
		}
		read = *relevance.Seeking(&read, prompt)
	}
	if d.failed || version == 0 || task >= builtin.Tasks {
		return errDamagedFeatures
	}
	*f = read
	return nil
}
