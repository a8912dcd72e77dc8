package store

import (
	"cmp"
	"fmt"
	"reflect"
)

// storedAs gives the element type that holds a kind of number exactly.
func storedAs(t reflect.Type) reflect.Type {
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return reflect.TypeFor[bool]()
	case kind == reflect.Uint8:
		return reflect.TypeFor[uint8]()
	case kind >= reflect.Int && kind <= reflect.Int64:
		return reflect.TypeFor[int64]()
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return reflect.TypeFor[uint64]()
	case kind == reflect.Float32:
		return reflect.TypeFor[float32]()
	case kind == reflect.Float64:
		return reflect.TypeFor[float64]()
	}
	return nil
}

func isList(t reflect.Type) bool { return t.Kind() == reflect.Slice && storedAs(t.Elem()) != nil }

// shapeOf is that of a value as one tensor, and false if it is not one.
func shapeOf(v reflect.Value) (shape []int, is bool) {
	switch t := v.Type(); {
	case storedAs(t) != nil:
		return nil, true
	case isList(t):
		return []int{v.Len()}, true
	case t.Kind() == reflect.Slice && isList(t.Elem()) && v.Len() > 0:
		for _, row := range v.Seq2() {
			if row.Len() != v.Index(0).Len() || row.Len() == 0 {
				return nil, false
			}
		}
		return []int{v.Len(), v.Index(0).Len()}, true
	case t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(0).Name == "Shape" && t.Field(1).Name == "Values" && isList(t.Field(1).Type):
		shape, is = v.Field(0).Interface().([]int)
		size := 1
		for _, n := range shape {
			size *= n
		}
		return shape, is && len(shape) > 0 && size == v.Field(1).Len()
	}
	return nil, false
}

func (c codec) isTensor(v reflect.Value, path string) (is bool) {
	if _, is = shapeOf(v); !c.writing && !is {
		_, is = c.tensors[cmp.Or(path, "value")]
	}
	return is
}

func (c codec) tensor(v reflect.Value, path string) error {
	path = cmp.Or(path, "value")
	tensor, stored := c.tensors[path]
	if stored == c.writing {
		return fmt.Errorf("the kept value does not have one tensor named %q", path)
	}
	if c.writing {
		tensor.Shape, _ = shapeOf(v)
	}
	rows := []reflect.Value{v}
	switch t := v.Type(); {
	case storedAs(t) != nil:
		rows[0] = reflect.SliceAt(t, v.Addr().UnsafePointer(), 1)
	case t.Kind() == reflect.Struct:
		if rows[0] = v.Field(1); !c.writing {
			v.Field(0).Set(reflect.ValueOf(tensor.Shape))
		}
	case !isList(t):
		if rows = nil; !c.writing {
			v.Set(reflect.MakeSlice(t, tensor.Shape[0], tensor.Shape[0]))
		}
		for _, row := range v.Seq2() {
			rows = append(rows, row)
		}
	}
	data := reflect.ValueOf(tensor.Data)
	if c.writing {
		size := len(rows) * rows[0].Len()
		data = reflect.MakeSlice(reflect.SliceOf(storedAs(rows[0].Type().Elem())), size, size)
		c.tensors[path] = Tensor{tensor.Shape, data.Interface()}
	}
	for i, row := range rows {
		width := data.Len() / len(rows)
		from, to := row, data.Slice(i*width, (i+1)*width)
		if !c.writing {
			if row.Len() != width {
				row.Set(reflect.MakeSlice(row.Type(), width, width))
			}
			from, to = to, row
		}
		if from.Type().Elem() == to.Type().Elem() {
			reflect.Copy(to, from)
			continue
		}
		for j := range width {
			to.Index(j).Set(from.Index(j).Convert(to.Type().Elem()))
		}
	}
	return nil
}
