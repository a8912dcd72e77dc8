package views

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators/blocks"
)

func Settings(title string, experiments ...spec.Experiment) kernelkit.View {
	return func() (any, error) {
		if len(experiments) == 0 {
			return nil, errors.New("there are no settings to show: give one or more experiments")
		}
		table := kernelkit.Table{Title: title, Columns: []string{"Setting"}}
		var models, recipes [][]entry
		for _, e := range experiments {
			e, err := e.Keyed()
			if err != nil {
				return nil, err
			}
			table.Columns = append(table.Columns, spec.ModelName(e.Model))
			models, recipes = append(models, settingsOf(e.Model, true)), append(recipes, recipeSettings(e))
		}
		table.Rows = append(settingRows(models), settingRows(recipes)...)
		return table, nil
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
	has := func(name string, set bool) bool {
		return slices.ContainsFunc(fields, func(f setting.Field) bool { return f.Name == name && (!set || !f.Zero) })
	}
	for _, f := range fields {
		subject, negates := strings.CutPrefix(f.Name, "No")
		if f.Zero && (!defaults || !f.HasDefault) || has("No"+f.Name, true) || negates && has(subject, false) {
			continue
		}
		value := fmt.Sprint(f.Value)
		switch reflect.Indirect(reflect.ValueOf(f.Value)).Kind() {
		case reflect.Slice:
			value = strings.Join(strings.Fields(strings.Trim(value, "[]")), ", ")
		case reflect.Struct:
			value = partText(f.Value)
		}
		settings = append(settings, entry{f.Name, value})
	}
	return settings
}

// recipeSettings gives the phases' values in turn, or once where they agree.
func recipeSettings(e spec.Experiment) (settings []entry) {
	names := []string{"Optimizer", "Rate", "Schedule", "Steps", "Batch", "Horizon", "Loss"}
	values := make([][]string, len(names))
	for _, phase := range e.Recipe {
		phase = blocks.Defaults(phase)
		for i, value := range []any{partText(phase.Optimizer), phase.Rate, partText(phase.Schedule), phase.Steps, phase.Batch, phase.Horizon, partText(phase.Loss)} {
			values[i] = append(values[i], fmt.Sprint(value))
		}
	}
	for i, name := range names {
		if agreed := slices.Compact(slices.Clone(values[i])); len(agreed) == 1 && name != "Steps" {
			values[i] = agreed
		}
		if text := strings.Join(values[i], "; then "); text != map[string]string{"Loss": "RelativeL2", "Horizon": "1"}[name] && text != "" {
			settings = append(settings, entry{name, text})
		}
	}
	if e.History > 1 {
		settings = append(settings, entry{"History", fmt.Sprint(e.History)})
	}
	return settings
}

// partText is a part's type with the fields that were set, as "Adam, Decay 1e-05".
func partText(part any) string {
	text := reflect.Indirect(reflect.ValueOf(part)).Type().Name()
	for _, s := range settingsOf(part, false) {
		text += fmt.Sprintf(", %s %s", s.name, s.value)
	}
	return text
}
