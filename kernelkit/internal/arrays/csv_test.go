package arrays

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for name, text := range map[string]string{
		"clean":          "t,f\n0,1500\n0.5,-2.25\n",
		"windows":        "\ufefft,f\r\n0,1500\r\n0.5,-2.25\r\n\x1a",
		"old mac":        "t,f\r0,1500\r0.5,-2.25",
		"utf-16":         "\xff\xfe" + strings.Join(strings.Split("t\tf\n0\t1500\n0.5\t-2.25\n", ""), "\x00") + "\x00",
		"decimal commas": "t;f\n0;1500\n0,5;-2,25\n",
		"quoted commas":  "\"t\",\"f\"\n\"0\",\"1500\"\n\"0,5\",\"-2,25\"\n",
		"thousands":      "t,f\n0,\"1,500\"\n0.5,-2.25\n",
		"german":         "t;f\n0;1.500\n0,5;-2,25\n",
		"french":         "t;f\n0;1\u202f500\n0,5;−2,25\n",
		"titles":         "2024 results; final, really\n\nalpha,0.5\nt,f\n(s),(V)\n0,1500\n\n,\n0.5,-2.25\n\n",
		"units":          "t,f\nms,m/s^2\n0,1500\n0.5,-2.25\n",
		"no units":       "Results, final\nt,f\n-,-\n0,1500\n0.5,-2.25\n",
		"excel hint":     "sep=|\nt|f\n0|1500\n0.5|-2.25\n",
		"padded":         ",t , f,,\n,0 , 1500,,\n,.5 ,\t-2.25,,\n",
		"savetxt":        "# t f\n0.0e+00   1.5e+03\n# a note\n  5.0e-01 -2.25e+00\n",
		"fortran":        "t f\n0.0D0 1.5D+03\n0.5d0 -2.25D0\n",
		"notes":          "t,note,f,by\n0,fine,1500,me\n\"\"\n0.5,,-2.25\n",
		"sample names":   "id,t,f,file\nshot 1-2,0,1500,run_07.npy\nA12,0.5,-2.25,data/b3.npy\n",
		"pandas":         ",t,f\n0,0,1500\n1,0.5,-2.25\n",
		"R":              "\"\",\"t\",\"f\"\n\"1\",0,1500\n\"2\",0.5,-2.25\n",
	} {
		a, err := Read(t.Context(), saved(t, "table.csv", text), nil)
		got, _ := a.Float64s()
		if err != nil || !slices.Equal(got, []float64{0, 1500, 0.5, -2.25}) || !slices.Equal(a.Shape, []int{2, 2}) || !slices.Equal(a.Columns, []string{"t", "f"}) {
			t.Errorf("%s: %v of %v named %q, %v", name, got, a.Shape, a.Columns, err)
		}
	}
}

func TestCSVValues(t *testing.T) {
	for text, want := range map[string][]complex128{
		"0,1\n1,1\n2,0\n":                               {0, 1, 1, 1, 2, 0},
		"Report\n\"\"\nu\n1.5\n":                        {1.5},
		"0.0,1,2\n5,7,9\n":                              {0, 1, 2, 5, 7, 9},
		"name,f\na,1\nb,2\nc,3\n# Total,6\n":            {1, 2, 3},
		"model,error\nfno,0.25\ndeeponet,0.5\nmean,1\n": {0.25, 0.5, 1},
		"pooling,error\nmax,3\nsum,1\nmean,2\n":         {3, 1, 2},
		"t,f,note\n0,1,up\n1,3,max\n2,2,\n":             {0, 1, 1, 3, 2, 2},
		"Unnamed: 0,f\n0,5\n1,6\n":                      {5, 6},
		"1.500,2.250\n":                                 {1.5, 2.25},
		"sep=;\nu\n1,5\n2,25\n":                         {1.5, 2.25},
		"decimal=.\nu\n1,5\n2,25\n":                     {1, 5, 2, 25},
		"decimal=,\n1,500;2,250\n":                      {1.5, 2.25},
		"decimal=.\n1,500;2,250\n":                      {1500, 2250},
		",0,1\n0,5.5,6.5\n1,7.5,8.5\n":                  {5.5, 6.5, 7.5, 8.5},
		" (1.0e+00+-2.0e+00j),3 + 4i,5\n":               {1 - 2i, 3 + 4i, 5},
		"Temp\xe9rature\n1\n-inf\n":                     {1, complex(math.Inf(-1), 0)},
		"Speed of 2 layers\n1500,1500,16.5":             {1500, 1500, 16.5},
	} {
		a, err := Read(t.Context(), saved(t, "table.txt", text), nil)
		if err != nil || !slices.Equal(a.Complex128s(), want) {
			t.Errorf("%q gave %v, %v", text, a.Complex128s(), err)
		}
	}
}

func TestCSVIsNeverMisread(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "empty",
		"t,f\n":                   "no rows of numbers",
		"0,l.5\n1,2\n":            `line 1, column 2: "l.5" is not a number`,
		"t,f\nNA,NA\n1,2\n":       "line 2, column 1 has no value",
		"t,f\n#N/A,1\n1,2\n":      "line 2, column 1 has no value",
		"u\nabout 1\n2\n":         "a heading or a mistyped value",
		"u\n１\n2\n":               "line 2, column 1",
		"u\n1\n\"\"\n2\n":         "line 3, column 1 has no value",
		"t,f\n0,\n1,\n":           "line 2, column 2 has no value",
		"t,f\n0,True\n1,False\n":  `"True" is not a number`,
		"t,f\n0,pH 7.5\n1,x=3\n":  `"pH 7.5" is not a number`,
		"t,f\n0,l2\n1,13\n":       `"l2" is not a number`,
		"1.5x\n2\n":               `line 1, column 1: "1.5x"`,
		"1,2,3\n4,,6\n":           "line 2, column 2 has no value",
		"1,2,3\n\n4,5\n":          "line 3 has 2 values and line 1 has 3",
		"1,2\n3,4\nEnd of data\n": "line 3 is text",
		"1,2\nTotal,2\n":          `line 2, "Total", may sum up`,
		"name,t,f\na,0,1.5\nb,1,2.5\nc,2,3.5\nTotal,3,7.5\n": `line 5, "Total", may sum up other rows: remove it or start it with #`,
		"name,f\nTOTAL,4\na,1.5\nb,2.5\n":                    `line 2, "TOTAL"`,
		"name,f\na,1\nb,2\nSubtotal:,3\nc,4\n":               `line 4, "Subtotal:"`,
		"f;name\n1,5;a\n2,5;b\n2;Mittelwert\n":               `line 4, "Mittelwert"`,
		"name,t,f\na,0,1.5\nb,1,2.5\n,1,4\n":                 "line 4 has an empty cell, and holds the sums",
		"name,f\na,1\nb,2\n# then\n,7\n":                     "line 3, \"b 2\", may be a header or a sample",
		"0,1,2\n5,7,9\n4,4,6\n":                              `line 1, "0,1,2", may be values or the column numbers`,
		",t,f\n7,0,1.5\n3,1,2.5\n":                           "column 1 has no name",
		",0,1\n7,0,1.5\n3,1,2.5\n":                           "column 1 has no name",
		"t,f,note\n0,1,\"oops\n1,2,fine\n":                   "line 2 opens a quote",
		"1,500;2,250\n":                                      `"1,500" may be 1500 or 1.5`,
		"1.500;2.250\n":                                      `"1.500" may be 1.5 or 1500`,
		"0,5;1\n0.25;2\n":                                    "another decimal mark",
		"u\n1,5\n2,25\n":                                     "two numbers or one",
		"1,5\n2,05\n":                                        "two numbers or one",
		"t,f\n0,5,1,5\n1,5,2,5\n":                            "two numbers or one",
		"0,1,2\n0.5,1.5,2.5\n":                               "pandas",
		"1,2\n1e999,(3)\n":                                   `"1e999" is not a number`,
		"1,2\n3,(4)\n":                                       `"(4)" is not a number`,
		"1\x002\x00":                                         "neither UTF-8 text",
		"version https://git-lfs.":                           "git lfs pull",
	} {
		path := saved(t, "table.csv", text)
		_, err := Read(t.Context(), path, nil)
		wantError(t, err, path, want)
	}
}

func TestCSVColumnsByName(t *testing.T) {
	path := saved(t, "a:b.csv", "f,x,t\n1,2024-01-02,3\n4,2024-01-03,6\n")
	a := must(Read(t.Context(), path+":t,f", nil))
	if got := must(a.Float64s()); !slices.Equal(got, []float64{3, 1, 6, 4}) || !slices.Equal(a.Shape, []int{2, 2}) {
		t.Errorf("got %v of %v", got, a.Shape)
	}
	_, err := Read(t.Context(), path+":u", nil)
	wantError(t, err, path, `"u"`, `["f" "x" "t"]`)
}

func TestCSVNamesMatchInAnyCase(t *testing.T) {
	path := saved(t, "f.csv", "F,T,t,Ab,aB,É\n1,2,3,4,5,6\n")
	for spec, want := range map[string][]float64{"t,f": {3, 1}, "T, f": {2, 1}, "f": {1}, "aB,é": {5, 6}} {
		a, err := Read(t.Context(), path+":"+spec, nil)
		if got, _ := a.Float64s(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", spec, got, err)
		}
	}
	for spec, want := range map[string]string{"ab": `may be the column "Ab" or "aB"`, "f,F": `both name the column "F"`} {
		_, err := Read(t.Context(), path+":"+spec, nil)
		wantError(t, err, want)
	}
	join := func(first, second string) error {
		_, err := ReadJoined(t.Context(), []string{saved(t, "a.csv", first+"\n1,2\n"), saved(t, "b.csv", second+"\n1,2\n")}, nil)
		return err
	}
	if err := join("t,f", "T,F"); err != nil {
		t.Error(err)
	}
	wantError(t, join("t,T", "T,t"), "columns")
}

func TestPickingColumnsSettlesAnIndexAndNotATotal(t *testing.T) {
	a := must(Read(t.Context(), saved(t, "a.csv", ",t,f\n7,0,1.5\n3,1,2.5\n")+":t,f", nil))
	if got := must(a.Float64s()); !slices.Equal(got, []float64{0, 1.5, 1, 2.5}) {
		t.Errorf("got %v", got)
	}
	for _, last := range []string{"Total,4", ",4"} {
		_, err := Read(t.Context(), saved(t, "a.csv", "t,f\n0,1.5\n1,2.5\n"+last)+":f", nil)
		wantError(t, err, "line 4", "sum")
	}
}

func TestShortRowOfColumnNumbersIsKeptWithAWarning(t *testing.T) {
	for text, warns := range map[string]bool{"0,1\n0.5,1.5\n": true, "0\n0.5\n": true, "0,1\n5,7\n": true, "0,1\n1,1.5\n": false, "0.0,1\n0.5,1.5\n": false} {
		var said strings.Builder
		a := must(Read(t.Context(), saved(t, "a.csv", text), &said))
		if a.Shape[0] != 2 || strings.Contains(said.String(), "line 1") != warns {
			t.Errorf("%q gave %v, and said %q", text, a.Shape, said.String())
		}
	}
}

// Lines cross the reader's buffers at every offset, and each is counted once.
func TestCSVLineEndingsInALongFile(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		text := strings.Repeat("1.5"+ending, 10_000) + "2.5x"
		_, err := Read(t.Context(), saved(t, "a.csv", text), nil)
		wantError(t, err, "line 10001, column 1")
	}
}

func TestCSVHoldsNoCellsInMemory(t *testing.T) {
	path := saved(t, "a.csv", strings.Repeat(strings.Repeat("0.123456789012345,", 9)+"1.5\n", 20_000))
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	f := must(open(t.Context(), path, nil))
	defer f.close()
	a := must(f.members[0].load())
	runtime.GC()
	runtime.ReadMemStats(&after)
	if held := int(after.HeapAlloc) - int(before.HeapAlloc); a.Len() != 200_000 || held > len(a.raw)*5/4 {
		t.Errorf("%d bytes are held for %d values", held, a.Len())
	}
	runtime.KeepAlive(f)
}

// Small counts and odd names are what a reader takes for an index, a header or a title.
func TestCSVIsReadBackAsWritten(t *testing.T) {
	path, random := filepath.Join(t.TempDir(), "a.csv"), rand.New(rand.NewPCG(1, 2))
	values := []float64{0, 1, 2, 3, 5, 500, -1, 1.5, 1e-300, 1e20, math.Copysign(0, -1), math.NaN(), math.Inf(-1)}
	names := []string{"t", "T", "0", "1", "2", "0.5", "1e3", "nan", "NA", "-x", "=1+1", "a,b", "a;b", "1;2", "1,5", `"q"`, "x 1.5", "two\nlines", "(s)", "s", "Total", "α", "2 m"}
	for range 1000 {
		height, width, isCounted := 1+random.IntN(4), 1+random.IntN(4), random.IntN(3) == 0
		cells := make([]float64, height*width)
		for i := range cells {
			if cells[i] = values[random.IntN(len(values))]; isCounted && (i < width || i%width == 0) {
				cells[i] = float64(i/width + i%width)
			}
		}
		want := New(cells, height, width)
		if random.IntN(5) == 0 {
			want = New(mapped(cells, func(x float64) complex128 { return complex(x, values[random.IntN(len(values))]) }), height, width)
		}
		if random.IntN(3) > 0 {
			want.Columns = mapped(make([]int, width), func(int) string { return names[random.IntN(len(names))] })
		}
		if err := Write(path, want); err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		got, err := Read(t.Context(), path, &said)
		if err != nil || said.Len() > 0 || !slices.Equal(got.Columns, want.Columns) || !slices.Equal(got.Shape, want.Shape) ||
			got.dtype != want.dtype || fmt.Sprint(got.Complex128s()) != fmt.Sprint(want.Complex128s()) {
			t.Fatalf("%q gave %q, %v of %v, %v %s", must(os.ReadFile(path)), got.Columns, got.Complex128s(), got.Shape, err, &said)
		}
	}
}

func TestWriteThenRead(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		rows, columns := rapid.IntRange(1, 4).Draw(t, "rows"), rapid.IntRange(1, 4).Draw(t, "columns")
		values := rapid.SliceOfN(rapid.Float64(), 2*rows*columns, 2*rows*columns).Draw(t, "values")
		want := rapid.SampledFrom([]Array{New(values, 2*rows, columns), New(view[complex128](New(values).raw), rows, columns)}).Draw(t, "array")
		path := filepath.Join(dir, rapid.SampledFrom([]string{"a.csv", "a.npy"}).Draw(t, "file"))
		if err := Write(path, want); err != nil {
			t.Fatal(err)
		}
		got, err := Read(t.Context(), path, nil)
		if err != nil || got.dtype != want.dtype || !slices.Equal(got.Shape, want.Shape) || !slices.Equal(got.Complex128s(), want.Complex128s()) {
			t.Fatalf("got %v of %v, %v", got.Complex128s(), got.Shape, err)
		}
	})
}

func TestWriteCSV(t *testing.T) {
	path := saved(t, "out.csv", "old")
	a := New([]complex128{1.5 - 2i, complex(math.NaN(), math.Inf(1))}, 1, 2)
	a.Columns = []string{"=cmd()", "a,b"}
	const want = "'=cmd(),\"a,b\"\n1.5-2j,nan+infj\n"
	if err := Write(path, a); err != nil || string(must(os.ReadFile(path))) != want {
		t.Errorf("wrote %q, %v", must(os.ReadFile(path)), err)
	}
	wantError(t, Write(path, New([]float32{1}, 1, 1, 1)), path, "two axes", ".npy")
	wantError(t, Write(path, New([]float32{1}, 2)), "do not fill")
	wantError(t, Write(path, New([]float32{}, 0, 3)), "empty", ".npy")
	a.Columns = []string{"#", "b"}
	wantError(t, Write(path, a), "would not be read back")
	wantError(t, Write(path+".xlsx", a), ".npy or .csv")
	wantError(t, Write(filepath.Join(path, "b.npy"), a), "no folder")
	if string(must(os.ReadFile(path))) != want || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
		t.Error("a failed write left a trace")
	}
}
