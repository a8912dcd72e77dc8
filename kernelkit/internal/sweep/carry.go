package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/oplab/oplab/kernelkit/experiment"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

// entrance is how much of its program a job runs before it turns to its task.
type entrance int

const (
	// atStart runs none of the user's code. It serves built-in parts.
	atStart entrance = iota
	// atFlags runs a cell's variables' initialisers. Its body begins with flag.Parse, where the job takes over.
	atFlags
	// atCall runs the program as far as the sweep, which may have set something up that a part depends on.
	atCall
)

// cellVariable names the folder of a cell's source, from which the store reads the code of its types.
const (
	cellVariable = "GONB_TMP_DIR"
	cellSource   = "main.go"
)

// parcel is a task as a job receives it.
type parcel struct {
	Task
	Name     string
	Preset   experiment.Preset
	Settings json.RawMessage
	// Types locate the parts that are not built in: see addressOf.
	Types    []int `json:",omitempty"`
	Entrance entrance
}

func pack(task Task) (p parcel, err error) {
	e := task.Experiment
	p = parcel{Task: task, Name: e.Name, Preset: e.Preset}
	if p.Settings, err = store.Canonical(e); err != nil {
		return p, err
	}
	parts := otherParts(reflect.ValueOf(e))
	for _, part := range parts {
		kind := reflect.TypeOf(part)
		p.Types, p.Entrance = append(p.Types, addressOf(kind)), max(p.Entrance, entranceFor(kind))
	}
	if p.Entrance == atCall {
		p.Types = nil
		return p, nil
	}
	// Settings leave out a field that is tagged json:"-", which the part may still need.
	if back, err := p.unpack(); err != nil || !reflect.DeepEqual(parts, otherParts(reflect.ValueOf(back.Experiment))) {
		p.Entrance = atCall
	}
	return p, nil
}

func (p parcel) unpack() (Task, error) {
	task, known := p.Task, experiment.Parts()
	for _, address := range p.Types {
		known = append(known, reflect.Zero(typeAt(address)).Interface())
	}
	if err := store.Decode(p.Settings, &task.Experiment, known...); err != nil {
		return task, err
	}
	task.Experiment.Name, task.Experiment.Preset = p.Name, p.Preset
	var sent bytes.Buffer
	settings, err := store.Canonical(task.Experiment)
	if err == nil && (json.Compact(&sent, p.Settings) != nil || !bytes.Equal(settings, sent.Bytes())) {
		err = fmt.Errorf("the program has changed since the sweep began: its settings were %s, and are now %s", &sent, settings)
	}
	return task, err
}

// otherParts lists the values in v's interfaces whose types are not built in. Canonical has ruled out cycles.
func otherParts(v reflect.Value) (parts []any) {
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() && !slices.ContainsFunc(experiment.Parts(), func(part any) bool { return reflect.TypeOf(part) == v.Elem().Type() }) {
			parts = append(parts, v.Interface())
		}
		return append(parts, otherParts(v.Elem())...)
	case reflect.Pointer:
		return otherParts(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" {
				parts = append(parts, otherParts(value)...)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, otherParts(v.Index(i))...)
		}
	case reflect.Map:
		for _, key := range slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) }) {
			parts = append(parts, otherParts(v.MapIndex(key))...)
		}
	}
	return parts
}

func entranceFor(kind reflect.Type) entrance {
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	name, _, _ := strings.Cut(kind.Name(), "[")
	switch cell := store.CellFolder(); {
	case name == "": // reflect may have made it as the program ran, so that it has no lasting address
		return atCall
	case kind.PkgPath() == "" || strings.HasPrefix(kind.PkgPath(), "github.com/oplab/oplab/operators"):
		return atStart
	case cell != "" && (kind.PkgPath() != "main" || store.StandsAlone(filepath.Join(cell, cellSource), name)):
		return atFlags
	}
	return atCall
}

// Go cannot look a type up by name. But the descriptions of a program's types lie at fixed
// distances from each other, and a job is a copy of the program, so a distance names a type.
func origin() unsafe.Pointer { return reflect.ValueOf(reflect.TypeFor[parcel]()).UnsafePointer() }

// addressOf is even for a named type, and odd for a pointer to it, which the program need not hold.
func addressOf(kind reflect.Type) int {
	if kind.Kind() == reflect.Pointer && kind.Name() == "" {
		return addressOf(kind.Elem()) | 1
	}
	return 2 * (int(reflect.ValueOf(kind).Pointer()) - int(uintptr(origin())))
}

func typeAt(address int) reflect.Type {
	if address&1 == 1 {
		return reflect.PointerTo(typeAt(address &^ 1))
	}
	description := reflect.TypeOf(reflect.TypeFor[parcel]()).Elem()
	return reflect.NewAt(description, unsafe.Add(origin(), address/2)).Interface().(reflect.Type)
}
