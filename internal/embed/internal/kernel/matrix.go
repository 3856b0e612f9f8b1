// Package kernel holds the arithmetic of the embedding model. Each routine is written in plain Go,
// and the hot ones again with vector instructions, which the purego build tag turns off.
package kernel

import "slices"

// A product is computed in tiles of this size, whose sums fit in the vector registers.
const (
	Rows    = 6
	Columns = 16
)

// blockRows is how many rows of input are kept in the cache while the whole matrix passes over them.
const blockRows = 24 * Rows

// Padded rounds a number of columns up to whole tiles.
func Padded(columns int) int { return (columns + Columns - 1) / Columns * Columns }

// A Matrix is an affine map, stored in the order in which tiles read it.
type Matrix struct {
	// Bias is added to each row of output.
	Bias   []float32
	inputs int
	// panels holds, for each group of Columns outputs, their weights for each input in turn.
	panels []float32
}

// Set makes weights[i*inputStride+o*outputStride] the weight of input i for output o, and the bias zero.
func (m *Matrix) Set(weights []float32, inputs, outputs, inputStride, outputStride int) {
	m.inputs = inputs
	m.Bias = zeros(m.Bias, Padded(outputs))
	m.panels = zeros(m.panels, inputs*Padded(outputs))
	for o := range outputs {
		column, from := m.panels[o/Columns*Columns*inputs+o%Columns:], weights[o*outputStride:]
		for i := range inputs {
			column[i*Columns] = from[i*inputStride]
		}
	}
}

func zeros(buffer []float32, n int) []float32 {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}

// Apply maps rows of in to rows of out; a stride is the distance from one row to the next. It works on
// whole tiles, so both need room for up to Rows-1 more rows, and out for its padded columns.
func (m *Matrix) Apply(out []float32, outStride int, in []float32, inStride, rows int) {
	for block := 0; block < rows; block += blockRows {
		for o := 0; o < len(m.Bias); o += Columns {
			panel, bias := m.panels[o*m.inputs:][:Columns*m.inputs], m.Bias[o:][:Columns]
			for row := block; row < min(rows, block+blockRows); row += Rows {
				// Slicing checks the bounds on behalf of the assembly.
				to := out[row*outStride+o:][:(Rows-1)*outStride+Columns]
				from := in[row*inStride:][:(Rows-1)*inStride+m.inputs]
				if vectorised {
					tileVector(to, outStride, from, inStride, panel, bias)
				} else {
					tilePlain(to, outStride, from, inStride, panel, bias)
				}
			}
		}
	}
}

// tilePlain computes one tile, two rows by four columns at a time so that the sums stay in registers.
func tilePlain(out []float32, outStride int, in []float32, inStride int, panel, bias []float32) {
	inputs := len(panel) / Columns
	for row := 0; row < Rows; row += 2 {
		upper, lower := in[row*inStride:][:inputs], in[(row+1)*inStride:][:inputs]
		for o := 0; o < Columns; o += 4 {
			a0, a1, a2, a3 := bias[o], bias[o+1], bias[o+2], bias[o+3]
			b0, b1, b2, b3 := a0, a1, a2, a3
			for i, x := range upper {
				y, w := lower[i], (*[4]float32)(panel[i*Columns+o:])
				a0, b0 = a0+x*w[0], b0+y*w[0]
				a1, b1 = a1+x*w[1], b1+y*w[1]
				a2, b2 = a2+x*w[2], b2+y*w[2]
				a3, b3 = a3+x*w[3], b3+y*w[3]
			}
			*(*[4]float32)(out[row*outStride+o:]) = [4]float32{a0, a1, a2, a3}
			*(*[4]float32)(out[(row+1)*outStride+o:]) = [4]float32{b0, b1, b2, b3}
		}
	}
}
