package arrays

import (
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
)

// dtype is an element type as NumPy spells it: a kind (b, u, i, f or c) and a size in bytes.
type dtype struct {
	kind byte
	size int
}

// bfloat16 has no kind in NumPy, and is widened to float32 when read.
var bfloat16 = dtype{'B', 2}

var sizesOfKind = map[byte][]int{'b': {1}, 'u': {1, 2, 4, 8}, 'i': {1, 2, 4, 8}, 'f': {2, 4, 8, 16}, 'c': {8, 16, 32}}

// parseDType reads NumPy's spelling of a type, such as "<f4".
func parseDType(descr string) (t dtype, bigEndian bool, err error) {
	if descr != "" && slices.Contains([]byte("<>|="), descr[0]) {
		bigEndian, descr = descr[0] == '>', descr[1:]
	}
	if descr != "" {
		t.kind = descr[0]
		t.size, _ = strconv.Atoi(descr[1:])
	}
	switch {
	case t.kind == 'O':
		return t, false, fmt.Errorf("it holds Python objects, which are never loaded: save numbers of one shape and type, as np.stack gives")
	case t.kind == '[':
		return t, false, fmt.Errorf("it holds records with named fields: save each field as its own array")
	case !slices.Contains(sizesOfKind[t.kind], t.size):
		return t, false, fmt.Errorf("it holds elements of type %q, which are not numbers", descr)
	case t.partSize() == 16 && runtime.GOARCH != "amd64":
		return t, false, fmt.Errorf("it holds long doubles, whose layout depends on the machine: save it as float64 or complex128")
	}
	return t, bigEndian, nil
}

func (t dtype) String() string {
	if t.kind == 'b' {
		return "bool"
	}
	return map[byte]string{'u': "uint", 'i': "int", 'f': "float", 'c': "complex", 'B': "bfloat"}[t.kind] + strconv.Itoa(8*t.size)
}

// partSize is the size of one real number: of half a complex element.
func (t dtype) partSize() int {
	if t.kind == 'c' {
		return t.size / 2
	}
	return t.size
}

// native returns the type that normalized gives.
func (t dtype) native() dtype {
	t, _ = t.normalized(nil)
	return t
}

// normalized returns little-endian elements in a type that Go and .npy both have.
func (t dtype) normalized(raw []byte) (dtype, []byte) {
	switch {
	case t.kind == 'b':
		for i, b := range raw {
			raw[i] = min(b, 1)
		}
	case t == bfloat16:
		return dtype{'f', 4}, New(mapped(view[uint16](raw), func(bits uint16) float32 { return math.Float32frombits(uint32(bits) << 16) })).raw
	case t.partSize() == 16:
		return dtype{t.kind, t.size / 2}, New(mapped(view[[16]byte](raw), fromLongDouble)).raw
	}
	return t, raw
}

// fromFloat16 decodes IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
func fromFloat16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		x = math.Inf(1)
	case exponent == 31:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int16(bits)))
}

// fromLongDouble rounds x87's 80-bit float: 64 bits of significand, 15 of exponent and a sign.
func fromLongDouble(b [16]byte) float64 {
	significand, top := binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint16(b[8:])
	if top&0x7fff == 0x7fff && significand<<1 != 0 {
		return math.NaN()
	}
	return math.Copysign(math.Ldexp(float64(significand), int(top&0x7fff)-16383-63), float64(int16(top)))
}
