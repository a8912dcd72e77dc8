package catalogue

import (
	"fmt"
	"maps"
	"slices"

	"github.com/oplab/oplab/kernelkit/internal/setting"
	"github.com/oplab/oplab/kernelkit/internal/spec"
	"github.com/oplab/oplab/operators"
	"github.com/oplab/oplab/operators/fit"
	"github.com/oplab/oplab/operators/optim"
)

// recordSet is the variants of a record, and how many seeds each is trained with.
type recordSet struct {
	seeds    int
	variants func() []spec.Variant
	// pictured keeps a few predicted fields too.
	pictured bool
}

var recordSets = map[string]recordSet{
	"thesis-long":        {1, thesisLong, false},
	"thesis-results":     {3, thesisResults, false},
	"thesis-l1":          {1, thesisL1, false},
	"thesis-plain":       {3, thesisPlain, false},
	"thesis-models":      {2, thesisModels, false},
	"thesis-resolution":  {2, thesisResolution, false},
	"thesis-depth":       {2, thesisDepth, false},
	"thesis-layers":      {3, thesisLayers, false},
	"paper-quick":        {5, paperQuick, false},
	"paper-long":         {1, paperLong, true},
	"paper-full":         {1, paperFull, true},
	"paper-without-l2":   {1, paperWithoutL2, false},
	"paper-causes":       {3, paperCauses, false},
	"paper-regularisers": {3, paperRegularisers, false},
	"paper-ablation":     {3, paperAblation, false},
	"scattering-long":    {2, scatteringLong, false},
	"scattering-samples": {2, scatteringSamples, false},
}

// ablation is a short run of a transformer, with one recipe for every variant.
func ablation(name string, model operators.Transformer) spec.Experiment {
	e := Named(name, spec.Quick)
	e.Model, e.Recipe = model, fit.Recipe{{Optimizer: optim.SOAP{}, Rate: 3e-3, Steps: 500, Batch: 8}}
	return e
}

// thesisLong is superseded by thesisResults. Its file stays as the first release made it, for that release's notebooks.
func thesisLong() (variants []spec.Variant) {
	for _, name := range tableRows {
		for _, model := range []string{"transformer", "memory"} {
			variants = append(variants, variant(model, Named(name, spec.Long).WithModel(model)))
		}
	}
	return variants
}

// thesisModels gives each model a quarter of its quick budget, which keeps their costs equal.
func thesisModels() (variants []spec.Variant) {
	for _, model := range []string{"transformer", "deeponet", "deeponet-2step", "ditto", "fno", "memory", "mean", "linear"} {
		e := Named("lif-2", spec.Quick).WithModel(model)
		e.Recipe = e.Recipe.WithSteps(e.Recipe.Steps() / 4)
		variants = append(variants, variant(model, e))
	}
	return variants
}

func thesisResolution() (variants []spec.Variant) {
	for _, nodes := range []int{26, 51, 101, 201} {
		e := ablation("smooth-2", operators.Transformer{})
		e = e.WithNodes(nodes)
		variants = append(variants, variant(fmt.Sprint(nodes, " nodes"), e))
	}
	return variants
}

// thesisDepth is superseded by thesisLayers. Its file stays as the first release made it, when
// four layers blew up at their start, because that release's notebooks check its numbers.
func thesisDepth() []spec.Variant { return depths([][2]int{{1, 0}, {2, 0}, {4, 0}, {2, 3}}) }

func thesisLayers() []spec.Variant { return depths([][2]int{{1, 0}, {2, 0}, {4, 0}, {8, 0}, {2, 3}}) }

func depths(list [][2]int) (variants []spec.Variant) {
	for _, depth := range list {
		e := ablation("lif-2", operators.Transformer{Layers: depth[0], Propagators: depth[1]})
		variants = append(variants, variant(fmt.Sprintf("encoder %d, decoder %d", depth[0], depth[1]), e))
	}
	return variants
}

// Records lists the built-in records.
func Records() []string { return slices.Sorted(maps.Keys(recordSets)) }

// RecordVariants is what a built-in record holds: each variant with so many seeds.
func RecordVariants(name string) (variants []spec.Variant, seeds int, err error) {
	set, known := recordSets[name]
	if !known {
		return nil, 0, setting.Unknown("record", name, Records())
	}
	return set.variants(), set.seeds, nil
}

// Pictured reports whether a built-in record keeps fields.
func Pictured(name string) bool { return recordSets[name].pictured }
