package embed

import (
	"errors"
	"math"
	"slices"

	"osr/internal/embed/internal/kernel"
)

// An encoder is a BERT model in memory. It does not change once loaded.
type encoder struct {
	shape
	tokenizer                  *tokenizer
	words, positions, segments []float32
	norm                       layerNorm
	layers                     []layer
}

type layer struct {
	query, key, value, merge, up, down *kernel.Matrix
	attentionNorm, outputNorm          layerNorm
}

// A workspace holds the activations of one batch: a row for each token, the texts end to end.
type workspace struct {
	state, change, query, key, value, mixed, inner, attention []float32
	head                                                      kernel.Matrix
}

// resize makes room for rows of the given width, and for those that the kernel touches past the end.
func resize(buffer *[]float32, rows, width int) {
	size := (rows + kernel.Rows) * width
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
}

// encode sets vectors[i] to the embedding of batch[i].
func (e *encoder) encode(w *workspace, batch [][]int32, vectors [][]float32) error {
	rows := 0
	for _, ids := range batch {
		rows += len(ids)
	}
	for _, buffer := range []*[]float32{&w.state, &w.change, &w.query, &w.key, &w.value, &w.mixed} {
		resize(buffer, rows, e.Width)
	}
	resize(&w.inner, rows, e.Inner)
	state := w.state[:rows*e.Width]

	e.lookUp(w, batch)
	e.norm.addAndApply(state, w.change)
	for _, l := range e.layers {
		l.query.Apply(w.query, e.Width, w.state, e.Width, rows)
		l.key.Apply(w.key, e.Width, w.state, e.Width, rows)
		l.value.Apply(w.value, e.Width, w.state, e.Width, rows)
		first := 0
		for _, ids := range batch {
			e.attend(w, first, len(ids))
			first += len(ids)
		}
		l.merge.Apply(w.change, e.Width, w.mixed, e.Width, rows)
		l.attentionNorm.addAndApply(state, w.change)

		l.up.Apply(w.inner, e.Inner, w.state, e.Width, rows)
		kernel.GELU(w.inner[:rows*e.Inner])
		l.down.Apply(w.change, e.Width, w.inner, e.Inner, rows)
		l.outputNorm.addAndApply(state, w.change)
	}

	for i, ids := range batch {
		size := len(ids) * e.Width
		vectors[i], state = e.pool(state[:size]), state[size:]
		if !Normalize(vectors[i]) {
			return errors.New("the embedding model gave a vector that is zero or not a number; its weights are damaged, so " + damageFix)
		}
	}
	return nil
}

// lookUp puts each token's word in w.state, and what its place adds to that in w.change.
func (e *encoder) lookUp(w *workspace, batch [][]int32) {
	at := 0
	for _, ids := range batch {
		for position, id := range ids {
			copy(w.state[at:at+e.Width], e.words[int(id)*e.Width:])
			for j, segment := range e.segments[:e.Width] {
				w.change[at+j] = e.positions[position*e.Width+j] + segment
			}
			at += e.Width
		}
	}
}

// attend runs self-attention over the n rows of one text, into w.mixed. It spills into the rows
// that follow, so the texts of a batch must be taken in order.
func (e *encoder) attend(w *workspace, first, n int) {
	size := e.Width / e.Heads
	scale := float32(1 / math.Sqrt(float64(size)))
	stride := kernel.Padded(n)
	resize(&w.attention, n, stride)
	for head := range e.Heads {
		at := first*e.Width + head*size
		w.head.Set(w.key[at:], size, n, 1, e.Width)
		w.head.Apply(w.attention, stride, w.query[at:], e.Width, n)
		for row := range n {
			kernel.Softmax(w.attention[row*stride:][:n], scale)
		}
		w.head.Set(w.value[at:], n, size, e.Width, 1)
		w.head.Apply(w.mixed[at:], e.Width, w.attention, stride, n)
	}
}

// pool reduces the rows of a text to one, whose length does not matter.
func (e *encoder) pool(rows []float32) []float32 {
	if e.FirstToken {
		rows = rows[:e.Width]
	}
	sum := make([]float32, e.Width)
	for row := range slices.Chunk(rows, e.Width) {
		for j, x := range row {
			sum[j] += x
		}
	}
	return sum
}

type layerNorm struct {
	gain, bias []float32
	epsilon    float32
}

// addAndApply adds change to state, and normalises each row.
func (n layerNorm) addAndApply(state, change []float32) {
	width := len(n.gain)
	for at := 0; at < len(state); at += width {
		row, add, bias := state[at:][:width], change[at:][:width], n.bias[:width]
		var sum, squares float64
		for j := range row {
			row[j] += add[j]
			x := float64(row[j])
			sum, squares = sum+x, squares+x*x
		}
		mean := sum / float64(width)
		variance := max(0, squares/float64(width)-mean*mean)
		shift, scale := float32(mean), float32(1/math.Sqrt(variance+float64(n.epsilon)))
		for j, gain := range n.gain {
			row[j] = (row[j]-shift)*scale*gain + bias[j]
		}
	}
}
