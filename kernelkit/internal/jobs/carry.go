package jobs

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/study"
	"github.com/oplab/oplab/kernelkit/internal/sweep"
)

// work is what a task is about. The Plane is a landscape's.
type work struct {
	experiment spec.Experiment
	plane      study.Plane
}

// packed is work as text. Its parts go by the names of their types.
type packed struct {
	Name     string
	Preset   spec.Preset
	Origin   spec.Origin
	Settings json.RawMessage
	Plane    study.Plane
}

func (w Worker) Pack(about any) (json.RawMessage, sweep.Entrance, error) {
	e := about.(work).experiment
	settings, err := setting.Canonical(e)
	if err != nil {
		return nil, 0, err
	}
	text, err := json.Marshal(packed{e.Name, e.Preset, e.Origin(), settings, about.(work).plane})
	entrance, parts := sweep.AtStart, ownParts(e)
	for _, part := range parts {
		entrance = max(entrance, entranceFor(reflect.TypeOf(part)))
	}
	// Settings cannot bring back a type that was not declared, or a field that is tagged json:"-", which the part may still need.
	if back, err := w.Unpack(text); err != nil || !reflect.DeepEqual(parts, ownParts(back.(work).experiment)) {
		entrance = sweep.AtCall
	}
	return text, entrance, err
}

func (Worker) Unpack(text json.RawMessage) (any, error) {
	var p packed
	var e spec.Experiment
	if err := json.Unmarshal(text, &p); err != nil {
		return nil, err
	}
	if err := setting.Decode(p.Settings, &e); err != nil {
		return nil, err
	}
	e.Name, e.Preset = p.Name, p.Preset
	if e = e.Begin(nil, p.Origin, false); !setting.Holds(p.Settings, e) {
		return nil, fmt.Errorf("the program has changed since the sweep began, when its settings were %s", p.Settings)
	}
	return work{e, p.Plane}, nil
}

// ownParts lists the parts that are not built in, each as a value.
func ownParts(e spec.Experiment) (parts []any) {
	for _, part := range setting.Parts(e) {
		if !setting.IsBuiltIn(part) {
			parts = append(parts, reflect.Indirect(reflect.ValueOf(part)).Interface())
		}
	}
	return parts
}

func entranceFor(kind reflect.Type) sweep.Entrance {
	switch cell := setting.CellFolder(); {
	case kind.PkgPath() == "":
		return sweep.AtStart
	case cell != "" && kind.PkgPath() == "main" && setting.StandsAlone(filepath.Join(cell, setting.CellSource), kind.Name()):
		return sweep.AtFlags
	}
	return sweep.AtCall
}
