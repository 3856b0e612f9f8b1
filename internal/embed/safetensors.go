package embed

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// maxHeader bounds the list of tensors, which for a BERT model takes some 20 KB.
const maxHeader = 8 << 20

// tensors reads a file in the safetensors format: a length, a JSON header, and the tensors' bytes.
type tensors struct {
	data   *io.SectionReader
	header map[string]json.RawMessage
}

func openTensors(file io.ReaderAt, size int64) (*tensors, error) {
	var prefix [8]byte
	if _, err := file.ReadAt(prefix[:], 0); err != nil {
		return nil, fmt.Errorf("read the header's length: %w", err)
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	if length > maxHeader || int64(length) > size-8 {
		return nil, errors.New("not a safetensors file; if it came from git, run `git lfs pull`")
	}
	start := 8 + int64(length)
	t := &tensors{data: io.NewSectionReader(file, start, size-start)}
	if err := json.NewDecoder(io.NewSectionReader(file, 8, int64(length))).Decode(&t.header); err != nil {
		return nil, fmt.Errorf("read the header: %w", err)
	}
	return t, nil
}

// read returns the values of a tensor, which must have the given dimensions.
func (t *tensors) read(name string, dims ...int) ([]float32, error) {
	raw, ok := t.header[name]
	if !ok {
		// A model that was saved with a task's head has its encoder under this prefix.
		if raw, ok = t.header["bert."+name]; !ok {
			return nil, fmt.Errorf("tensor %s is missing", name)
		}
	}
	var info struct {
		Type    string   `json:"dtype"`
		Shape   []int    `json:"shape"`
		Offsets [2]int64 `json:"data_offsets"`
	}
	if err := json.Unmarshal(raw, &info); err != nil {
		return nil, fmt.Errorf("tensor %s: %w", name, err)
	}
	if !slices.Equal(info.Shape, dims) {
		return nil, fmt.Errorf("tensor %s has the shape %v, where %s implies %v", name, info.Shape, configFile, dims)
	}
	width, decode := decoder(info.Type)
	if decode == nil {
		return nil, fmt.Errorf("tensor %s has the type %q; save the model as F32, F16 or BF16", name, info.Type)
	}
	size := float64(width) // A float, which cannot overflow.
	for _, dim := range dims {
		size *= float64(dim)
	}
	begin, end := info.Offsets[0], info.Offsets[1]
	if begin < 0 || end < begin || end > t.data.Size() || float64(end-begin) != size {
		return nil, fmt.Errorf("tensor %s does not fit its place in the file, which may be cut short", name)
	}

	values := make([]float32, int(size)/width)
	buffer := make([]byte, min(int(size), 1<<16))
	for done := 0; done < len(values); {
		part := values[done:min(len(values), done+len(buffer)/width)]
		if _, err := t.data.ReadAt(buffer[:len(part)*width], begin+int64(done*width)); err != nil {
			return nil, fmt.Errorf("tensor %s: %w", name, err)
		}
		decode(part, buffer)
		done += len(part)
	}
	return values, nil
}

// decoder returns the width in bytes of a type of number, and a function that fills values from bytes.
func decoder(dtype string) (int, func(values []float32, data []byte)) {
	halves := func(widen func(uint16) float32) func([]float32, []byte) {
		return func(values []float32, data []byte) {
			for i := range values {
				values[i] = widen(binary.LittleEndian.Uint16(data[2*i:]))
			}
		}
	}
	switch dtype {
	case "F32":
		return 4, func(values []float32, data []byte) {
			for i := range values {
				values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
			}
		}
	case "BF16":
		return 2, halves(func(h uint16) float32 { return math.Float32frombits(uint32(h) << 16) })
	case "F16":
		// With the bits in place, the product corrects the exponent's bias, for subnormal numbers too.
		return 2, halves(func(h uint16) float32 {
			return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7fff)<<13) * 0x1p112
		})
	}
	return 0, nil
}
