package bench

import "slices"

// These rows have no peers. Each model trains at its usual size, then at ten times the tokens or pixels.
func init() {
	pair := func(name, usual, tenfold string, small, large twin) []row {
		rows := []row{training(name+usual, small), training(name+tenfold, large)}
		rows[1].grownFrom = rows[0].name
		return rows
	}
	register(kind{name: "scaling", order: 100, rows: slices.Concat(
		pair("thesis transformer scaling, batch 16, ", "n = 201", "n = 2010", thesisTransformer.on(16, 201), thesisTransformer.on(16, 2010)),
		pair("FNO scaling, batch 8, ", "73x73", "231x231", fno.on(8, 64, 64), fno.on(8, 222, 222)),
		pair("sFNO+eps v1 scaling, batch 4, ", "73x73", "231x231", sfnoEps1.on(4, 64, 64), sfnoEps1.on(4, 222, 222)),
	)})
}
