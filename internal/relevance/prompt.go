package relevance

import (
	"slices"

	"osr/catalogue"
	"osr/internal/embed"
)

const (
	// mostBytes and mostWords bound how much of a prompt is read.
	mostBytes = 8 << 10
	mostWords = 256
)

// A Prompt is what relevance needs to know of a request. It holds no readable text, and does not change.
type Prompt struct {
	kind catalogue.Kind
	// words, with their repeats, and pairs of neighbouring words are in order of their hashes.
	words, pairs []word
	// model is the hash of the name of the model that embedded it. These are zero if none did.
	model  word
	packed []byte
	// vector is packed, unpacked, so that a stored prompt is the same as a fresh one.
	vector []float32
}

// newPrompt reads a request for an entry of a kind. The vector is the text's under the named model, or nil.
func newPrompt(kind catalogue.Kind, text, model string, vector []float32) *Prompt {
	all := words(text)
	all = all[:min(len(all), mostWords)]
	p := &Prompt{kind: kind, words: slices.Sorted(slices.Values(all))}
	for i := 1; i < len(all); i++ {
		p.pairs = append(p.pairs, all[i-1]*0x9e3779b1+all[i]>>1)
	}
	slices.Sort(p.pairs)
	p.pairs = slices.Compact(p.pairs)
	if vector != nil {
		p.model, p.packed = hash(model), embed.Pack(nil, vector)
		p.vector = embed.Unpack(p.packed)
	}
	return p
}

// Keywords returns the part of p that feedback needs. Without pairs, common words or a vector, it
// tells far less of what was asked, and a grade moves only prompts that share its subject.
func (p *Prompt) Keywords() *Prompt {
	return &Prompt{kind: p.kind, words: slices.Compact(slices.DeleteFunc(slices.Clone(p.words), word.common))}
}

// Keywords returns the keywords of a request that needs no matching, since it names its entry.
func Keywords(kind catalogue.Kind, text string) *Prompt {
	return newPrompt(kind, text[:min(len(text), mostBytes)], "", nil).Keywords()
}

// counted returns each of the sorted words once, with how often it occurs.
func counted(all []word) (distinct []word, counts []float32) {
	for _, w := range all {
		if len(distinct) == 0 || distinct[len(distinct)-1] != w {
			distinct, counts = append(distinct, w), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return distinct, counts
}
