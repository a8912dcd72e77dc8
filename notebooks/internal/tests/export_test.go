package tests

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// offlineTab opens a file in a new tab that can reach no server.
func (p page) offlineTab(t *testing.T, file string) page {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(p)
	t.Cleanup(closeTab)
	blocked := []*network.BlockPattern{{URLPattern: "http://*:*/*", Block: true}, {URLPattern: "https://*:*/*", Block: true}}
	if _, err := chromedp.Call(ctx, network.SetBlockedURLs, network.SetBlockedURLsParams{URLPatterns: blocked}); err != nil {
		t.Fatal(err)
	}
	tab := page{ctx}
	tab.do(t, chromedp.Navigate("file://"+file))
	return tab
}

// checkHandout requires an exported page's formulas and pictures to show, and its first slider to move.
func (p page) checkHandout(t *testing.T) {
	t.Helper()
	p.await(t, "document.readyState == 'complete' && document.querySelector('mjx-container svg')")
	for fault, found := range map[string]string{
		"an address on the network": "document.querySelector('[src^=http], link[href^=http]')?.outerHTML",
		"a broken formula":          "document.querySelector('[data-mjx-error]')?.dataset.mjxError",
		"a broken picture":          "[...document.images].find(image => !image.naturalWidth)?.alt",
		"markup as text":            `document.querySelector('main').innerText.match(/\\frac|base64|<(div|img|table|h2|details)\b/)?.[0]`,
	} {
		if got := p.ask(t, found); got != "undefined" {
			t.Errorf("the page has %s: %s", fault, got)
		}
	}
	const slider, picture = "document.querySelector('.oplab-slider input')", "document.querySelector('.oplab-slider-frame img')"
	p.ask(t, "(globalThis.before = "+picture+".src, "+slider+".focus())")
	p.do(t, chromedp.KeyEvent(kb.ArrowRight))
	p.await(t, picture+".src != before && "+picture+".naturalWidth > 100")
}

func TestExportedSiteWorksOffline(t *testing.T) {
	site := filepath.Join(t.TempDir(), "the site")
	var result struct{ Pages []struct{ Page string } }
	if err := json.Unmarshal(succeed(t, command("", nil, installed(t).binary, "export", "--json", "--out", site)), &result); err != nil {
		t.Fatal(err)
	}
	if len(result.Pages) <= len(committedNotebooks(t)) {
		t.Errorf("the site has only the pages %v", result.Pages)
	}
	checkSiteLinks(t, site)

	p := startChromium(t).offlineTab(t, filepath.Join(site, "index.html"))
	click := func(text, arrival string) {
		p.ask(t, "[...document.links].find(a => a.textContent == '"+text+"').click()")
		p.await(t, "location.pathname.endsWith('/"+arrival+"') && document.readyState == 'complete'")
	}
	p.picture(t, "site-index")
	click("the tour", "start.html")
	p.checkHandout(t)
	p.picture(t, "site-tour")
	click("the index", "index.html")
	click("Teaching with oplab", "docs/using/teaching.html")
	p.picture(t, "site-docs")
	click("3.1, B Wave data", "paper/3.1-and-B-wave-data.html")
	p.await(t, "document.querySelector('.oplab-animation[src^=\"data:image/gif\"]')?.naturalWidth > 100")
}

// checkSiteLinks requires each link within a site to lead to a file.
func checkSiteLinks(t *testing.T, site string) {
	link := regexp.MustCompile(`<(?:a|script)\b[^<>]* (?:href|src)="([^":#]+)[#"]`)
	err := filepath.WalkDir(site, func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".html" {
			return err
		}
		for _, match := range link.FindAllSubmatch(readFile(t, file), -1) {
			target, _ := url.PathUnescape(string(match[1]))
			if _, err := os.Stat(filepath.Join(filepath.Dir(file), target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", file, target)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestExportOfChosenNotebooksOverwritesOnlyItsOwnPages(t *testing.T) {
	dir, site := copyOfNotebooks(t), t.TempDir()
	mine := filepath.Join(dir, "a <b> & c.ipynb")
	writeNotebook(t, mine, "%%\nfmt.Println(\"<marquee>\")")
	export := func() error {
		_, err := output(command("", nil, installed(t).binary, "export", "--out", site, mine, filepath.Join(dir, "guides", "own-data.ipynb")))
		return err
	}
	index := filepath.Join(site, "index.html")
	writeFile(t, index, []byte("mine"))
	if err, files := export(), snapshot(t, site); err == nil || !strings.Contains(err.Error(), index) || len(files) != 1 || files["index.html"] != "mine" {
		t.Fatalf("the error is %v, and the folder has %d files", err, len(files))
	}
	writeFile(t, index, []byte(`<meta content="oplab export" name="generator"/>`))
	if err := export(); err != nil {
		t.Fatal(err)
	}
	checkSiteLinks(t, site)
	files := snapshot(t, site)
	for name, want := range map[string]string{
		"index.html": ">a &lt;b&gt; &amp; c</a>", "a <b> & c.html": "&lt;marquee&gt;", "guides/own-data.html": `href="../docs/using/`,
		"docs/using/setup.html": `content="oplab export"`,
	} {
		if !strings.Contains(files[name], want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
	if files["start.html"] != "" {
		t.Error("a notebook that was not named is in the site")
	}
}
