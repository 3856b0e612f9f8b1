package learn

import "encoding/binary"

// A decoder reads untrusted bytes. After its first fault it yields only zeros.
type decoder struct {
	data   []byte
	failed bool
}

func (d *decoder) require(ok bool) {
	if !ok {
		d.data, d.failed = nil, true
	}
}

// number reads a varint from 0 to limit.
func (d *decoder) number(limit int) int {
	x, n := binary.Uvarint(d.data)
	d.require(n > 0 && limit >= 0 && x <= uint64(limit))
	if d.failed {
		return 0
	}
	d.data = d.data[n:]
	return int(x)
}

func (d *decoder) bytes(n int) []byte {
	d.require(n <= len(d.data))
	if d.failed {
		return make([]byte, n)
	}
	b := d.data[:n]
	d.data = d.data[n:]
	return b
}

// fill reads a value of fixed size.
func (d *decoder) fill(value any) {
	n, err := binary.Decode(d.data, binary.LittleEndian, value)
	d.data = d.data[n:]
	d.require(err == nil)
}
