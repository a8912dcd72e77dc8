package tests

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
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

	t.Run("Stop cancels the queue, and a rerun resumes", func(t *testing.T) {
		writeNotebook(t, filepath.Join(dir, "stop.ipynb"),
			"%%\nkernelkit.Must(lab.Train(kernelkit.Context(), experiment.Smooth(1).WithSteps(1_000_000)))", "!echo queued")
		p.open(t, "stop.ipynb")
		first := p.trainAndStop(t, 0)
		second := p.trainAndStop(t, first.stopped)
		if first.stopped == 0 || second.resumed != first.stopped || second.stopped <= second.resumed {
			t.Errorf("the first run did steps %+v, and the second %+v", first, second)
		}
	})
}

type steps struct{ resumed, stopped int }

// trainAndStop runs all cells, and presses Stop once the first shows a step beyond the given one.
func (p page) trainAndStop(t *testing.T, beyond int) steps {
	t.Helper()
	const printed = "cells[0].outputArea.node.textContent"
	p.runAll(t)
	p.await(t, fmt.Sprintf(`%s.match(/(\d+)\/1000000/)?.[1] > %d`, printed, beyond))
	p.ask(t, "jupyterapp.commands.execute('notebook:interrupt-kernel')")
	p.await(t, "failed.length && idle")
	if got := p.ask(t, "cells[1].model.outputs.length + ' outputs and count ' + cells[1].model.executionCount"); got != "0 outputs and count null" {
		t.Errorf("the queued cell has %s", got)
	}
	text := p.ask(t, printed)
	number := func(after string) (n int) {
		_, rest, _ := strings.Cut(text, after)
		_, _ = fmt.Sscanf(rest, "%d", &n)
		return n
	}
	return steps{number("from step "), number("saved at step ")}
}
