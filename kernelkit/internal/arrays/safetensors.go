package arrays

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
)

// maxSafetensorsHeader is the format's own limit.
const maxSafetensorsHeader = 100_000_000

var safetensorsTypes = map[string]dtype{
	"BOOL": {'b', 1}, "BF16": bfloat16, "C64": {'c', 8},
	"U8": {'u', 1}, "U16": {'u', 2}, "U32": {'u', 4}, "U64": {'u', 8},
	"I8": {'i', 1}, "I16": {'i', 2}, "I32": {'i', 4}, "I64": {'i', 8},
	"F16": {'f', 2}, "F32": {'f', 4}, "F64": {'f', 8},
}

// safetensorsEntry is decoded here, as the Go library refuses a whole file for one type that it lacks.
type safetensorsEntry struct {
	DType   string
	Shape   []int
	Offsets []uint64 `json:"data_offsets"`
}

// safetensorsMembers reads the header alone, so that one tensor of a large file is cheap.
func safetensorsMembers(file *io.SectionReader, start []byte) ([]member, error) {
	length := binary.LittleEndian.Uint64(start)
	if length > min(uint64(file.Size()-8), maxSafetensorsHeader) {
		return nil, errCutShort
	}
	text := make([]byte, length)
	if _, err := file.ReadAt(text, 8); err != nil {
		return nil, err
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(text, &header); err != nil {
		return nil, fmt.Errorf("its safetensors header cannot be read: %w", err)
	}
	delete(header, "__metadata__")
	var members []member
	data := 8 + int64(length)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		var tensor safetensorsEntry
		if err := json.Unmarshal(header[name], &tensor); err != nil || tensor.Shape == nil || len(tensor.Offsets) != 2 {
			return nil, fmt.Errorf("its safetensors header cannot be read: %q needs a dtype, a shape and two data_offsets", name)
		}
		from, to := tensor.Offsets[0], tensor.Offsets[1]
		if from > to || to > uint64(file.Size()-data) {
			return nil, errCutShort
		}
		kind, ok := safetensorsTypes[tensor.DType]
		if !ok {
			members = append(members, member{name: name, err: fmt.Errorf("it has the type %.20q, which is not read: save it as float32", tensor.DType)})
			continue
		}
		l := layout{shape: tensor.Shape, dtype: kind}
		members = append(members, member{name: name, layout: l, err: l.fits(int64(to - from)), source: packed(l, file, data+int64(from))})
	}
	return members, nil
}
