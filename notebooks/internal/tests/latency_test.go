package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

var baseline = flag.String("baseline", "7b6a1d8", "the commit whose kernel BenchmarkEditedCell compares with")

// BenchmarkEditedCell times a warm cell after an edit, by turns in oplab's kernel, in that of an earlier commit, and in stock GoNB.
// "stock" gets the same cell, and "stock+imports" has import lines too, which spare it a search.
// It reports medians of wall and processor seconds, and of the ratio to the baseline in each turn. Use -benchtime 7x.
func BenchmarkEditedCell(b *testing.B) {
	const figure = `%%
t := fractional.Uniform(1, 50)
decay := plotting.Curve("", t, func(t float64) float64 { return fractional.MittagLeffler(0.5, 1, -t) })
kernelkit.Show(plotting.Lines{Series: []plotting.Series{decay}})
`
	stock, withImports := startStockGoNB(b), startStockGoNB(b)
	for _, name := range []string{"solvers/fractional", "plotting", "kernelkit", "operators/device", "kernelkit/lab", "kernelkit/experiment"} {
		withImports.run(b, fmt.Sprintf("import %q", module+"/"+name))
	}
	kernels := []struct {
		name string
		*kernel
	}{{"oplab", startKernel(b, installed(b).JupyterPath)}, {"baseline", startBaseline(b)}, {"stock", stock}, {"stock+imports", withImports}}
	for _, cell := range []struct{ name, code string }{
		{"solvers+plots", figure},
		// Training is linked, but does not run.
		{"xla", figure + "fmt.Println(kernelkit.Must(device.Open()).Description)\nif len(os.Args) > 9 { lab.Train(nil, experiment.Smooth(1)) }\n"},
	} {
		b.Run(cell.name, func(b *testing.B) {
			for _, k := range kernels {
				k.run(b, cell.code)
			}
			samples := map[string][]float64{}
			for b.Loop() {
				edited := fmt.Sprintf("%sfmt.Println(%d)", cell.code, time.Now().UnixNano())
				for _, k := range kernels {
					a := k.ask(b, "execute", "", edited)
					if a.Cells[0].Status != "ok" {
						b.Fatal(a.Cells[0].Text)
					}
					samples[k.name+"-s"] = append(samples[k.name+"-s"], a.Seconds)
					samples[k.name+"-cpu-s"] = append(samples[k.name+"-cpu-s"], a.CPU)
				}
				turn := len(samples["oplab-s"]) - 1
				samples["oplab/baseline"] = append(samples["oplab/baseline"], samples["oplab-s"][turn]/samples["baseline-s"][turn])
			}
			b.ReportMetric(0, "ns/op")
			for unit, values := range samples {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
		})
	}
}

// startBaseline starts the kernel of an earlier commit, on that commit's packages.
func startBaseline(b *testing.B) *kernel {
	dir := b.TempDir()
	archive := filepath.Join(dir, "source.tar")
	if _, err := output(command("..", nil, "git", "archive", "-o", archive, *baseline)); err != nil {
		b.Fatalf("name a commit of this checkout with -baseline: %v", err)
	}
	succeed(b, command(dir, nil, "tar", "-xf", archive))
	var in installation
	if err := json.Unmarshal(succeed(b, command(dir, nil, "go", "run", ".", "setup", "--json")), &in); err != nil {
		b.Fatal(err)
	}
	return startKernel(b, in.JupyterPath)
}

// startStockGoNB starts the same GoNB without patches or launcher. It gets
// oplab through its own -go_work flag, and does not wait for a network.
func startStockGoNB(b *testing.B) *kernel {
	in, dir := installed(b), b.TempDir()
	for _, name := range []string{"go.mod", "go.sum"} {
		writeFile(b, filepath.Join(dir, name), readFile(b, filepath.Join(in.Tools, name)))
	}
	succeed(b, command(dir, nil, "go", "mod", "edit", "-dropreplace", "github.com/janpfeifer/gonb"))
	succeed(b, command(dir, nil, "go", "build", "-o", "gonb", "github.com/janpfeifer/gonb"))
	spec, err := json.Marshal(map[string]any{"language": "go", "display_name": "GoNB", "argv": []string{
		filepath.Join(dir, "gonb"), "-kernel", "{connection_file}", "-go_work", in.Source, "-logtostderr=false", "-log_file", os.DevNull,
	}})
	if err != nil {
		b.Fatal(err)
	}
	writeFile(b, filepath.Join(dir, "kernels", "oplab", "kernel.json"), spec)
	return startKernel(b, dir, "GOPROXY=off", "PATH="+in.Tools+":"+os.Getenv("PATH"))
}
