package tests

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// mittagLeffler prints E_0.5(-30), which is exp(900) erfc(30).
const (
	mittagLeffler      = "%%\nfmt.Printf(\"%.10f\", fractional.MittagLeffler(0.5, 1, -30))"
	mittagLefflerValue = "0.0187958889"
)

func (r cellResult) mustSay(t testing.TB, want string) {
	t.Helper()
	if !strings.Contains(r.Text, want) {
		t.Errorf("the cell did not print %q, but:\n%s", want, r.Text)
	}
}

// moduleProxy serves the one module example.com/greeting, and counts requests.
func moduleProxy(t *testing.T, requests *atomic.Int32) string {
	const mod = "module example.com/greeting\n"
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	for name, text := range map[string]string{"go.mod": mod, "greeting.go": "package greeting\n\nconst Text = \"from afar\"\n"} {
		file, err := zipped.Create("example.com/greeting@v1.0.0/" + name)
		if err == nil {
			_, err = file.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := zipped.Close(); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"list": "v1.0.0\n", "v1.0.0.info": `{"Version":"v1.0.0"}`, "v1.0.0.mod": mod, "v1.0.0.zip": archive.String()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if text, ok := files[strings.TrimPrefix(r.URL.Path, "/example.com/greeting/@v/")]; ok {
			_, _ = w.Write([]byte(text))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestKernel(t *testing.T) {
	var requests atomic.Int32
	longPath := filepath.Join(t.TempDir(), strings.Repeat("long", 25))
	writeFile(t, filepath.Join(longPath, "keep"), nil)
	k := startKernel(t, installed(t).JupyterPath, "GOPROXY="+moduleProxy(t, &requests), "GONOSUMDB=example.com", "TMPDIR="+longPath)

	t.Run("cells need no imports and no network", func(t *testing.T) {
		k.run(t, mittagLeffler).mustSay(t, mittagLefflerValue)
		k.run(t, "%reset", `%%
var _ *graph.Node
var _ context.Context = context.Background()
fmt.Println(mat.Sum(mat.NewVecDense(2, []float64{1, 2})), stat.Mean([]float64{1, 3}, nil), floats.Max([]float64{1}), rand.IntN(1))
fmt.Println(os.Getenv("GLIBC_TUNABLES"), os.Getenv("GOMLX_NO_AUTO_INSTALL"))`).mustSay(t, "3 2 1 0\nglibc.malloc.hugetlb=1 1")
		if n := requests.Load(); n > 0 {
			t.Errorf("the module proxy got %d requests", n)
		}
	})

	t.Run("the user's names win", func(t *testing.T) {
		k.run(t, `import "math/rand"`, "var stat = struct{ N int }{7}",
			"%%\nmat := stat\nfmt.Println(rand.Intn(1), mat.N)").mustSay(t, "0 7")
		k.run(t, "%reset")
	})

	t.Run("any other module can be imported", func(t *testing.T) {
		k.run(t, "import \"example.com/greeting\"\n%%\nfmt.Println(greeting.Text, fractional.Uniform(1, 2))").mustSay(t, "from afar [0 0.5 1]")
	})

	t.Run("a failure cancels the queue", func(t *testing.T) {
		for cell, want := range map[string]string{
			"%%\npanic(\"no good\")":                     "no good",
			"%%\nos.Exit(3)":                             "exit status 3",
			"%%\nmissing()":                              "undefined: missing",
			"%%\nkernelkit.Must(strconv.Atoi(\"many\"))": "many",
		} {
			k.mustFail(t, cell, "").mustSay(t, want)
		}
	})

	t.Run("Stop lets the cell save, then cancels the queue", func(t *testing.T) {
		k.mustFail(t, `%%
ctx := kernelkit.Context()
fmt.Println("working")
<-ctx.Done()
time.Sleep(300 * time.Millisecond)
fmt.Println("saved")`, "working").mustSay(t, "saved")
	})

	t.Run("completion", func(t *testing.T) {
		for cell, want := range map[string]string{
			"%%\nfractional.Mitt‸":            "MittagLeffler",
			"%%\ngraph.‸":                     "ReduceSum",
			"%%\nα, β := 1, fractional.Grad‸": "Graded",
		} {
			if got := k.ask(t, "complete", "", cell).Matches; !slices.Contains(got, want) {
				t.Errorf("%q completes to %q, without %s", cell, got, want)
			}
		}
	})

	t.Run("hover help", func(t *testing.T) {
		help := k.ask(t, "inspect", "", "%%\nfractional.Mittag‸Leffler(1, 1, 1)").Data["text/markdown"]
		if strings.Count(help, "MittagLeffler") < 2 {
			t.Errorf("the help lacks the signature or the comment:\n%s", help)
		}
	})
}

func TestRestartLosesNoTraining(t *testing.T) {
	// The seconds spent in training are stored with the run, and would differ after training again.
	const cell = `%%
run := kernelkit.Must(lab.Train(kernelkit.Context(), experiment.Smooth(1)))
fmt.Println(run.ID, run.Seconds)
kernelkit.Show(lab.Predictions(run, 2))`
	k := startKernel(t, installed(t).JupyterPath, "OPLAB_STORE="+t.TempDir())
	before := k.run(t, cell)
	k.ask(t, "restart", "")
	after := k.run(t, cell)
	if len(after.Data) == 0 || len(before.Data) == 0 || before.Text != after.Text {
		t.Fatalf("before the restart %d displays and %q, after it %d and %q", len(before.Data), before.Text, len(after.Data), after.Text)
	}
	if figure := after.Data[len(after.Data)-1]["image/png"]; figure == nil || figure != before.Data[len(before.Data)-1]["image/png"] {
		t.Error("the figure is missing or has changed")
	}
}

// mustFail queues two cells behind one that must fail, and checks that the kernel cancels those and no later ones.
func (k *kernel) mustFail(t *testing.T, cell, stopAt string) cellResult {
	t.Helper()
	results := k.ask(t, "execute", stopAt, cell, "!echo queued", "!echo queued").Cells
	for i, want := range []string{"error", "aborted", "aborted"} {
		if results[i].Status != want || strings.Contains(results[i].Text, "queued") {
			t.Errorf("with %q first, cell %d ended as %s, want %s:\n%s", cell, i, results[i].Status, want, results[i].Text)
		}
	}
	k.run(t, "!echo later").mustSay(t, "later")
	return results[0]
}
