package views

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/catalogue"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
)

func Settings(title string, experiments ...spec.Experiment) kernelkit.View {
	return func() (any, error) {
		if len(experiments) == 0 {
			return nil, errors.New("there are no settings to show: give one or more experiments")
		}
		table := kernelkit.Table{Title: title, Columns: []string{"Setting"}}
		var models [][]entry
		var keyed []spec.Experiment
		for _, e := range experiments {
			e, err := e.Keyed()
			if err != nil {
				return nil, err
			}
			table.Columns = append(table.Columns, spec.ModelName(e.Model))
			models, keyed = append(models, settingsOf(e.Model, true)), append(keyed, e)
		}
		others, err := otherRows(keyed)
		table.Rows = slices.Concat(namingRows(keyed), settingRows(models), recipeRows(keyed), others)
		return table, err
	}
}

type entry struct{ name, value string }

// settingRows lines up the settings of several columns by name. A plural, such as Widths, shares the row of its singular.
func settingRows(columns [][]entry) (rows [][]any) {
	for column, settings := range columns {
		for _, s := range settings {
			i := slices.IndexFunc(rows, func(row []any) bool { return row[0] == s.name || row[0] == strings.TrimSuffix(s.name, "s") })
			if i < 0 {
				i, rows = len(rows), append(rows, append([]any{s.name}, make([]any, len(columns))...))
			}
			rows[i][1+column] = s.value
		}
	}
	return rows
}

// settingsOf lists the settings of a part that are set or, with defaults, have one, unless a field NoX turns X off.
func settingsOf(part any, defaults bool) (settings []entry) {
	fields := setting.Fields(part)
	has := func(name string, orDefault bool) bool {
		return slices.ContainsFunc(fields, func(f setting.Field) bool { return f.Name == name && (!f.Zero || orDefault && f.HasDefault) })
	}
	for _, f := range fields {
		subject, negates := strings.CutPrefix(f.Name, "No")
		if f.Zero && (!defaults || !f.HasDefault) || has("No"+f.Name, false) || negates && defaults && has(subject, true) {
			continue
		}
		settings = append(settings, entry{f.Name, valueText(reflect.ValueOf(f.Value), 0)})
	}
	return settings
}

// rowOf has a cell for each experiment, and tells whether they differ.
func rowOf(name string, experiments []spec.Experiment, cell func(spec.Experiment) string) (row []any, differs bool) {
	row = []any{name}
	for _, e := range experiments {
		row = append(row, cell(e))
		differs = differs || row[len(row)-1] != row[1]
	}
	return row, differs
}

// namingRows tell the columns apart by experiment and preset, and by type where two models share a name.
func namingRows(experiments []spec.Experiment) (rows [][]any) {
	if row, differs := rowOf("Experiment", experiments, catalogue.ProblemName); differs {
		rows = append(rows, row)
	}
	if row, differs := rowOf("Preset", experiments, func(e spec.Experiment) string { return string(e.Preset) }); differs {
		rows = append(rows, row)
	}
	types, shared := map[string]string{}, false
	row, _ := rowOf("Model", experiments, func(e spec.Experiment) string {
		name, kind := spec.ModelName(e.Model), setting.TypeName(e.Model)
		shared = shared || cmp.Or(types[name], kind) != kind
		types[name] = kind
		return kind
	})
	if shared {
		rows = append(rows, row)
	}
	return rows
}

// recipeRows give the phases' values in turn, or once where they agree. Beyond the usual ones, a setting has a row only if some phase changes it.
func recipeRows(experiments []spec.Experiment) (rows [][]any) {
	plain, _ := fit.Recipe{{}}.For(operators.Mean{})
	for i, field := range setting.Fields(plain[0]) {
		usual := slices.Contains([]string{"Optimizer", "Rate", "Schedule", "Steps", "Batch"}, field.Name)
		shown := false
		row, _ := rowOf(field.Name, experiments, func(e spec.Experiment) string {
			var values []string
			for _, phase := range e.Recipe {
				text := valueText(reflect.ValueOf(setting.Fields(phase)[i].Value), 0)
				values, shown = append(values, text), shown || usual || text != valueText(reflect.ValueOf(field.Value), 0)
			}
			if agreed := slices.Compact(slices.Clone(values)); len(agreed) == 1 && field.Name != "Steps" {
				values = agreed
			}
			return strings.Join(values, "; then ")
		})
		if shown {
			rows = append(rows, row)
		}
	}
	return rows
}

// otherRows are the settings of the data that differ, and those of the rest, such as the seed, that differ or were set.
func otherRows(experiments []spec.Experiment) (rows [][]any, err error) {
	var columns [][]setting.Leaf
	for _, e := range experiments {
		e.Model, e.Recipe = nil, nil
		var unkeyed []setting.Leaf
		if _, err := setting.Canonical(e.Problem); err != nil { // as before it has a Revision
			unkeyed, e.Problem = []setting.Leaf{{Path: "Problem.…", Value: valueText(reflect.ValueOf(e.Problem), 0)}}, nil
		}
		canonical, fault := setting.Canonical(e)
		leaves, _, err := setting.Spell(canonical, e, setting.Parts(e)...)
		if err = cmp.Or(fault, err); err != nil {
			return nil, err
		}
		columns = append(columns, append(leaves, unkeyed...))
	}
	for _, r := range setting.LineUp(columns...) {
		if strings.Contains(r.Path, "$revision") || !r.Differs() && (r.Leaves[0].Default || strings.HasPrefix(r.Path, "Problem")) {
			continue
		}
		row := append([]any{r.Path}, make([]any, len(columns))...)
		for i, leaf := range r.Leaves {
			if leaf != nil {
				row[1+i] = setting.Text(leaf.Value)
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// valueText gives a list's items, and a part's type with the fields that were set, as "Adam, Decay 1e-05".
func valueText(v reflect.Value, depth int) string {
	switch kind := v.Kind(); {
	case !v.IsValid(), kind == reflect.Slice && v.Len() == 0, kind == reflect.String && v.Len() == 0:
		return "none"
	case kind == reflect.Pointer, kind == reflect.Interface:
		return valueText(v.Elem(), depth)
	case kind != reflect.Struct && kind != reflect.Slice:
		return fmt.Sprint(v)
	}
	var items []string
	if v.Kind() == reflect.Struct {
		items = []string{v.Type().Name()}
		for _, s := range settingsOf(v.Interface(), false) {
			items = append(items, s.name+" "+s.value)
		}
	}
	for i := 0; v.Kind() == reflect.Slice && i < v.Len(); i++ {
		items = append(items, valueText(v.Index(i), depth+1))
	}
	if depth > 0 && len(items) > 1 {
		return "(" + strings.Join(items, ", ") + ")"
	}
	return strings.Join(items, ", ")
}
