package ledger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit/internal/datafiles"
	"github.com/oplab/oplab/kernelkit/internal/runs"
	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// foreign is a model that the ledger is never told of.
type foreign struct {
	operators.Mean
	Width int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fill stores three runs with no training. The last is partial.
func fill(t *testing.T) (s store.Store, keys []store.Key) {
	s = store.Store{Dir: t.TempDir()}
	data := datafiles.OwnProblem{Digest: "<a>"}
	for i, e := range []spec.Experiment{
		{Problem: data, Model: operators.FNO{Width: 8}, Recipe: fit.Recipe{{Steps: 5}, {Steps: 9, Optimizer: optim.SOAP{}}}, Seed: 1<<64 - 1},
		{Problem: datafiles.OwnProblem{Digest: "b"}, Model: operators.FNO{}, Recipe: fit.Recipe{{Steps: 5}}},
		{Problem: data, Model: foreign{Width: 3}, Seed: 1<<64 - 2},
	} {
		keys = append(keys, must(runs.Key(e)))
		info := runs.Info{Experiment: fmt.Sprint("mine-", 5*i+1), Preset: spec.Quick}
		if i < 2 {
			info.TestError = new(0.5 - 0.4*float64(i))
		}
		w := must(s.Lock(t.Context(), keys[i], nil))
		must(w.Commit(store.Commit{Finished: i < 2, Info: info, Files: map[string]store.Tensors{store.WeightsFile: must(store.Flatten(new(1.0)))}}))
		w.Unlock()
	}
	if got, want := must(Show(s, keys[0].ID)).Data, must(store.NewKey(store.Dataset, data)).ID; got != want {
		t.Errorf("the data are %s, not %s", got, want)
	}
	return s, keys
}

func TestShowAndDiffSpellOutEverySetting(t *testing.T) {
	s, keys := fill(t)
	for i, wanted := range [][]string{
		{"{Model.Width 8 false}", "{Model.Modes 12 true}", "{Recipe.1.Optimizer optim.SOAP false}", "{Recipe.0.Rate 0.001 true}", "{Seed 18446744073709551615 false}"},
		{"{Seed 0 true}", "{History 1 true}"},
		{"{Model ledger.foreign false}", "{Model.Width 3 false}", "lacks the code of ledger.foreign", " partial "},
	} {
		for _, want := range wanted {
			if got := fmt.Sprint(must(Show(s, keys[i].ID))); !strings.Contains(got, want) {
				t.Errorf("%s is not in %s", want, got)
			}
		}
	}
	got := fmt.Sprint(must(Compare(s, keys[0].ID, keys[1].ID)))
	for _, want := range []string{"{Problem.Digest <a> b}", "{Model.Width 8 ", "{Recipe.1.Steps 9 <nil>}", "{Seed 18446744073709551615 0}", "{test error 0.5 0.09"} {
		if !strings.Contains(got, want) || strings.Contains(got, "Modes") {
			t.Errorf("%s is not in %s, or Modes is", want, got)
		}
	}
	for _, part := range setting.BuiltIn() {
		holder := struct{ Part any }{part}
		leaves, _, err := setting.Spell(must(setting.Canonical(holder)), holder)
		for _, leaf := range leaves[1:] {
			if !strings.Contains(leaf.Path, "$") && leaf.Value != nil && err == nil {
				err = setting.Set(&holder, leaf.Path, leaf.Value)
			}
		}
		if err != nil || len(leaves) <= len(setting.Fields(part)) {
			t.Errorf("%T is spelt as %v: %v", part, leaves, err)
		}
	}
}

func TestFilters(t *testing.T) {
	s, keys := fill(t)
	must(s.Label(keys[2].ID, "Figure 3"))
	where := func(conditions ...string) Filter { return Filter{Where: conditions} }
	for _, c := range []struct {
		Filter
		want string
	}{
		{Filter{}, "012"}, {Filter{Sort: "error"}, "102"}, {Filter{Model: "FNO"}, "01"}, {Filter{Model: "foreign"}, "2"}, {Filter{Model: "unet"}, ""},
		{Filter{Experiment: "mine-1"}, "0"}, {Filter{Experiment: "mine-1*"}, "02"}, {Filter{Label: "figure"}, "2"}, {Filter{State: "partial"}, "2"},
		{Filter{Preset: "long"}, ""}, {Filter{MaxError: 0.2}, "1"},
		{where("seed=18446744073709551615"), "0"}, {where("seed = 0"), "1"}, {where("width>3", "Model.Width<=8"), "0"}, {where("modes=12"), "01"},
		{where("optimizer=soap"), "0"}, {where("optimizer!=soap"), "1"}, {where("Recipe.0.Steps=9"), ""}, {where("Recipe.*.Steps>=9"), "0"},
		{where("rate=1e-3"), "01"}, {where("model=fno"), "01"},
		{Filter{Model: "fnno"}, "no model"}, {Filter{State: "done"}, "no state"}, {Filter{Sort: "size"}, "no order"}, {where("widht=3"), "no stored run has"},
		{where("width"), "no condition"}, {where("width=>3"), "no condition"}, {where("width=8,16"), "one number"}, {where("optimizer>3"), "no number"},
	} {
		found, err := Find(s, c.Filter)
		got := ""
		for _, r := range found {
			got += fmt.Sprint(slices.IndexFunc(keys, func(k store.Key) bool { return k.ID == r.ID }))
		}
		if err == nil && got != c.want || err != nil && (len(c.want) < 4 || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v gives %q, %v; want %q", c.Filter, got, err, c.want)
		}
	}
}

func TestALabelSurvivesResumingExportAndImport(t *testing.T) {
	s, keys := fill(t)
	const text = `<b>α</b> "checksum": "00000000" %s`
	id := must(s.Label(keys[2].ID[:6], text)).ID
	w := must(s.Lock(t.Context(), keys[2], nil))
	if _, err := s.Label(id, "other"); !errors.Is(err, store.ErrInUse) {
		t.Errorf("labelling a run in training: %v", err)
	}
	entry := must(w.Commit(store.Commit{Label: "oplab's", Finished: true}))
	w.Unlock()
	dir, other := filepath.Join(t.TempDir(), "out"), store.Store{Dir: t.TempDir()}
	if err := entry.Export(dir); err != nil {
		t.Fatal(err)
	}
	imports := func(when, want string) {
		_, _, err := other.Import(t.Context(), dir)
		if r := must(Show(other, id)); err != nil || r.UserLabel != want || r.State != "finished" || !r.Date.Equal(entry.Updated) {
			t.Errorf("%s: %+v, %v", when, r, err)
		}
	}
	imports("into a new store", text)
	must(other.Label(id, ""))
	imports("over no label", text)
	mine := must(other.Label(id, "mine"))
	imports("over a label", "mine")
	if err := os.Remove(filepath.Join(mine.Dir, mine.Files[store.WeightsFile].Path)); err != nil || must(Show(other, id)).State != "damaged" {
		t.Fatal("the run should show as damaged", err)
	}
	imports("as a repair", "mine")
	for _, bad := range []string{"two\nlines", "\x1b[31m", "\xff", strings.Repeat("x", 201)} {
		if _, err := s.Label(id, bad); err == nil {
			t.Errorf("%q is taken", bad)
		}
	}
}
