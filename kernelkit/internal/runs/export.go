package runs

import (
	"cmp"
	"fmt"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/kernelkit/internal/store"
)

// ExportWith copies the stored run and its finished analyses to a new folder, with extras and every setting spelt out.
func (r *Run) ExportWith(dir string, extras store.Extras) (analyses []*store.Entry, leftOut []store.Listed, err error) {
	if changed, err := r.Changed(); err != nil || changed != "" {
		return nil, nil, cmp.Or(err, fmt.Errorf("the network of run %s has other weights than the stored ones, which are all that Export copies: "+
			"open the run again to export those, or save the new Weights with experiment.WriteArray", r.ID))
	}
	leaves, _, err := setting.Spell(r.entry.Settings, spec.Experiment{}, setting.Parts(r.Experiment)...)
	if err != nil {
		return nil, nil, err
	}
	all := map[string]any{}
	for _, leaf := range leaves {
		all[leaf.Path] = leaf.Value
	}
	extras.Settings = all
	return r.Lab.Store.ExportAllWith(r.entry, dir, extras)
}

// Export is ExportWith that says what it leaves out.
func (r *Run) Export(dir string, extras ...store.Extras) error {
	_, leftOut, err := r.ExportWith(dir, append(extras, store.Extras{})[0])
	for _, l := range leftOut {
		r.Lab.Say("Leaving out analysis %s, which is unfinished or cannot be read.", l.ID)
	}
	return err
}
