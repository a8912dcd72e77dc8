package tests

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

const patience = 10 * time.Minute

var pictures = flag.String("pictures", "", "a folder for screenshots of the browser tests")

// startLab runs "oplab lab" on dir, in a home of its own.
func startLab(t *testing.T, dir string) (address, token string) {
	home := t.TempDir() // This keeps the test's open tabs out of the user's JupyterLab.
	borrowHome(t, home)
	return serveLab(t, command("", []string{"OPLAB_HOME=" + home}, installed(t).binary, "lab", dir))
}

// serveLab starts cmd, an "oplab lab", under a base URL as on JupyterHub. It returns the address and token that it prints.
func serveLab(t *testing.T, cmd *exec.Cmd) (address, token string) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	cmd.Args = append(cmd.Args, "--", "--no-browser", "--port=28888", "--ServerApp.base_url=/user/a/", "--expose-app-in-browser")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		if err := <-ended; err != nil || t.Failed() {
			t.Errorf("oplab lab ended with error %v, and printed:\n%s", err, readFile(t, log.Name()))
		}
		_ = log.Close()
	})
	announcement := regexp.MustCompile(`(http://127\.0\.0\.1:\d+/user/a/)lab/tree/start\.ipynb\?token=(\w+)\s`)
	for start := time.Now(); time.Since(start) < patience && len(ended) == 0; time.Sleep(100 * time.Millisecond) {
		if match := announcement.FindStringSubmatch(string(readFile(t, log.Name()))); match != nil {
			// Jupyter prints its address a moment before it listens.
			response, err := http.Get(match[1] + "api")
			if err != nil {
				continue
			}
			_ = response.Body.Close()
			return match[1], match[2]
		}
	}
	t.Fatal("JupyterLab did not start")
	return "", ""
}

func statusOf(t *testing.T, url string) int {
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return response.StatusCode
}

// page is a tab of headless Chromium.
type page struct{ context.Context }

func startChromium(t *testing.T) page {
	path, err := exec.LookPath("chromium")
	for _, name := range []string{"chromium-browser", "google-chrome"} {
		if err != nil {
			path, err = exec.LookPath(name)
		}
	}
	if err != nil {
		t.Skip("skipped the browser test, as Chromium is not on PATH: sudo apt install chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1300, 1000), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(patience), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	// JupyterLab follows the focus, which a headless window lacks.
	if _, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}); err != nil {
		t.Fatal(err)
	}
	return page{ctx}
}

func (p page) do(t *testing.T, steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(p, steps...); err != nil {
		t.Fatal(err)
	}
}

// prelude gives scripts the open notebook's panel, its code cells, and those with an error.
const prelude = `const panel = globalThis.jupyterapp?.shell.currentWidget;
const cells = panel?.content?.widgets?.filter(c => c.model.type == 'code' && c.model.sharedModel.source.trim()) ?? [];
const failed = cells.filter(c => c.model.outputs.toJSON().some(o => o.output_type == 'error'));
const idle = cells.every(c => c.model.executionState == 'idle');
const done = c => c.model.executionCount > 0 && c.model.executionState == 'idle';`

// ask returns the value of a JavaScript expression as text.
func (p page) ask(t *testing.T, expression string) string {
	t.Helper()
	value, err := chromedp.Run(p, chromedp.Evaluate[string]("{"+prelude+"String("+expression+")}"))
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// await waits until a JavaScript condition holds. A cell that fails first fails the test.
func (p page) await(t *testing.T, condition string) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		switch state := p.ask(t, "("+condition+") ? 'holds' : failed.length && idle ? 'failed' : 'waiting'"); {
		case state == "holds":
			return
		case state == "failed" || time.Since(start) > patience:
			t.Fatalf("%s does not hold. The outputs are:\n%s", condition, p.ask(t, "cells.map((c, i) => i + ': ' + c.outputArea.node.textContent).join('\\n')"))
		}
	}
}

// open brings a notebook to the front, and waits for its kernel.
func (p page) open(t *testing.T, name string) {
	t.Helper()
	p.ask(t, fmt.Sprintf("jupyterapp.commands.execute('docmanager:open', {path: %q})", name))
	p.awaitKernel(t, name)
}

func (p page) awaitKernel(t *testing.T, name string) {
	t.Helper()
	var state string
	for start := time.Now(); state != name+" connected"; time.Sleep(200 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("%s did not open with a kernel: the notebook and its connection are %s", name, state)
		}
		state = p.ask(t, "panel?.context?.path + ' ' + panel?.sessionContext?.session?.kernel?.connectionStatus")
	}
}

func (p page) runAll(t *testing.T) {
	t.Helper()
	p.ask(t, "jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
	p.ask(t, "jupyterapp.commands.execute('notebook:run-all-cells')")
}

// slide presses an arrow key on the open notebook's first slider of a kind, and waits for another picture.
func (p page) slide(t *testing.T, kind, key string) {
	t.Helper()
	slider := fmt.Sprintf("cells.map(c => c.outputArea.node.querySelector('.oplab-slider-%s input')).find(Boolean)", kind)
	picture := slider + "?.closest('.jp-OutputArea').querySelector('.oplab-slider-frame img')?.src"
	p.await(t, picture)
	p.ask(t, "globalThis.before = "+picture)
	p.await(t, fmt.Sprintf("(%s.scrollIntoView({block: 'center'}), %[1]s.focus(), document.activeElement == %[1]s)", slider))
	p.do(t, chromedp.KeyEvent(key))
	p.await(t, "("+picture+" ?? before) != before")
}

// follow clicks a link of the open document, and waits for another to be rendered.
func (p page) follow(t *testing.T, text, path string) {
	t.Helper()
	link := fmt.Sprintf("[...panel.node.querySelectorAll('a')].find(a => a.textContent == %q && a.href.includes('/files/'))", text)
	p.await(t, link)
	p.ask(t, link+".click()")
	p.await(t, fmt.Sprintf("panel?.context?.path == %q && panel.node.querySelector('.jp-RenderedMarkdown :is(h1, h2)')", path))
}

func (p page) picture(t *testing.T, name string) {
	t.Helper()
	if *pictures == "" {
		return
	}
	png, err := chromedp.Run(p, chromedp.CaptureScreenshot())
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(*pictures, name+".png"), png)
}
