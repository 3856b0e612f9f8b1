package embed

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
)

func tensorFile(name, dtype, data string) []byte {
	header := fmt.Sprintf(`{"__metadata__": {}, %q: {"dtype": %q, "shape": [1, 3], "data_offsets": [0, %d]}} `, name, dtype, len(data))
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func readTensor(file []byte, dims ...int) ([]float32, error) {
	t, err := openTensors(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, err
	}
	return t.read("x", dims...)
}

func TestTensorTypes(t *testing.T) {
	want := []float32{1, -2.5, 0x1p-24}
	for _, file := range [][]byte{
		tensorFile("x", "F32", "\x00\x00\x80\x3f\x00\x00\x20\xc0\x00\x00\x80\x33"),
		tensorFile("x", "F16", "\x00\x3c\x00\xc1\x01\x00"),
		tensorFile("bert.x", "BF16", "\x80\x3f\x20\xc0\x80\x33"),
	} {
		if got, err := readTensor(file, 1, 3); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v; want %v", file, got, err, want)
		}
	}
	if got, err := readTensor(tensorFile("x", "I8", "abc"), 1, 3); err == nil {
		t.Errorf("integers were read as %v", got)
	}
}

func FuzzSafetensors(f *testing.F) {
	f.Add(tensorFile("x", "F32", "twelve bytes"), 1, 3)
	f.Add(tensorFile("x", "F16", "six by"), 1, 3)
	f.Add(bytes.Repeat([]byte{0xff}, 9), 0, -1)
	f.Fuzz(func(t *testing.T, file []byte, rows, columns int) {
		values, err := readTensor(file, rows, columns)
		if err == nil && (len(values) != rows*columns || 2*len(values) > len(file)) {
			t.Errorf("read %d values as %d by %d, from %d bytes", len(values), rows, columns, len(file))
		}
	})
}
