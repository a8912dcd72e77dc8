package arrays

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// maxSafetensorsHeader is the format's own limit.
const maxSafetensorsHeader = 100_000_000

var safetensorsTypes = map[safetensors.DType]dtype{
	safetensors.BOOL: {'b', 1}, safetensors.BF16: bfloat16,
	safetensors.U8: {'u', 1}, safetensors.U16: {'u', 2}, safetensors.U32: {'u', 4}, safetensors.U64: {'u', 8},
	safetensors.I8: {'i', 1}, safetensors.I16: {'i', 2}, safetensors.I32: {'i', 4}, safetensors.I64: {'i', 8},
	safetensors.F16: {'f', 2}, safetensors.F32: {'f', 4}, safetensors.F64: {'f', 8},
}

// safetensorsMembers reads the header alone, so that one tensor of a large file is cheap.
func safetensorsMembers(file *io.SectionReader, start []byte) ([]member, error) {
	cutShort := errors.New("it is cut short: copy or save it again")
	length := binary.LittleEndian.Uint64(start)
	if length > min(uint64(file.Size()-8), maxSafetensorsHeader) {
		return nil, cutShort
	}
	text := make([]byte, length)
	if _, err := file.ReadAt(text, 8); err != nil {
		return nil, err
	}
	var header safetensors.Metadata
	if err := header.UnmarshalJSON(text); err != nil {
		return nil, fmt.Errorf("its safetensors header cannot be read: %w", err)
	}
	var members []member
	tensors, data := header.Tensors(), 8+int64(length)
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		tensor := tensors[name]
		from, to := tensor.DataOffsets[0], tensor.DataOffsets[1]
		if from > to || to > uint64(file.Size()-data) {
			return nil, cutShort
		}
		l := layout{shape: mapped(tensor.Shape, func(n uint64) int { return int(n) }), dtype: safetensorsTypes[tensor.DType]}
		members = append(members, member{name, l, l.fits(int64(to - from)), func() (Array, error) {
			return l.read(io.NewSectionReader(file, data+int64(from), int64(to-from)))
		}})
	}
	return members, nil
}
