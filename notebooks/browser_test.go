package notebooks

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserDrivesJupyterLab(t *testing.T) {
	p := startChromium(t)
	dir := copyOfNotebooks(t)
	address, token := startLab(t, dir)
	if status := statusOf(t, address+"api/contents"); status != http.StatusForbidden {
		t.Errorf("without the token the server answers %d", status)
	}
	p.do(t, chromedp.Navigate(address+"lab/tree/"+tour+"?token="+token))
	p.awaitKernel(t, tour)

	t.Run("the saved tour is trusted, so its slider moves", func(t *testing.T) {
		p.slide(t, "prerendered", kb.ArrowRight)
	})

	t.Run("Run All reaches the end of the tour", func(t *testing.T) {
		p.runAll(t)
		p.await(t, "cells.every(done) && !failed.length")
		p.await(t, "cells.some(c => c.outputArea.node.querySelector('img')?.naturalWidth > 100)")
		p.slide(t, "prerendered", kb.ArrowRight)
	})

	t.Run("a live slider redraws until Done", func(t *testing.T) {
		writeNotebook(t, filepath.Join(dir, "live.ipynb"), `%%
kernelkit.Show(kernelkit.Slider{Label: "α", Values: plotting.Linspace(0.1, 0.9, 81), Live: true, Draw: func(alpha float64) any {
	return plotting.Lines{Series: []plotting.Series{{Y: []float64{0, alpha, 1}}}}
}})`, "!echo after")
		p.open(t, "live.ipynb")
		p.runAll(t)
		p.slide(t, "live", kb.ArrowRight)
		p.slide(t, "live", kb.End)
		p.ask(t, "panel.node.querySelector('.oplab-slider-done').click()")
		p.await(t, "cells.every(done) && !failed.length")
	})
}
