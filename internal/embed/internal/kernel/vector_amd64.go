//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var vectorised = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// tileVector is tilePlain for a panel that is not empty.
//
//go:noescape
func tileVector(out []float32, outStride int, in []float32, inStride int, panel, bias []float32)

// dotVector is dotPlain for a length that is a positive multiple of stretch.
//
//go:noescape
func dotVector(a, b []float32) float32

// dotBytesVector is dotBytesPlain for a length that is a positive multiple of stretch.
//
//go:noescape
func dotBytesVector(a []float32, b []byte) float32
