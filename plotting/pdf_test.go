package plotting_test

import (
	"bytes"
	"compress/zlib"
	"io"
	"strings"
	"testing"

	"github.com/oplab/oplab/plotting"
)

// pdfPage returns the words of the page's drawing program, which is the file's first stream.
func pdfPage(t *testing.T, f plotting.Figure) []string {
	var file bytes.Buffer
	if err := plotting.Write(&file, f, "pdf"); err != nil {
		t.Fatal(err)
	}
	_, stream, _ := bytes.Cut(file.Bytes(), []byte("stream\n"))
	inflated, err := zlib.NewReader(bytes.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	program, err := io.ReadAll(inflated)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(program))
}

func TestPDFImagesAreUpright(t *testing.T) {
	words := pdfPage(t, plotting.Heatmap{Z: [][]float64{{0}, {1}}})
	mirrored, images := []bool{false}, 0
	for i, word := range words {
		switch top := len(mirrored) - 1; word {
		case "q":
			mirrored = append(mirrored, mirrored[top])
		case "Q":
			mirrored = mirrored[:top]
		case "cm": // a b c d e f cm, where d scales y
			mirrored[top] = mirrored[top] != strings.HasPrefix(words[i-3], "-")
		case "Do":
			if images++; mirrored[top] {
				t.Errorf("image %d is upside down", images)
			}
		}
	}
	if images != 2 {
		t.Errorf("found %d images, want the map and its colour bar", images)
	}
}

func TestPDFBandsKeepTheirColor(t *testing.T) {
	band := plotting.Series{Low: []float64{0, 0}, High: []float64{1, 1}, Color: "#ff0000"}
	if page := strings.Join(pdfPage(t, plotting.Lines{Series: []plotting.Series{band}}), " "); !strings.Contains(page, "1.000 0.000 0.000 rg") {
		t.Error("a red band is not filled with red")
	}
}
