package tests

import (
	"encoding/json"
	"path"
	"strings"
	"testing"
)

type notebook struct {
	Cells    []cell
	Metadata struct{ Kernelspec struct{ Name string } }
}

type cell struct {
	Type     string `json:"cell_type"`
	Count    int    `json:"execution_count"`
	Source   text
	Metadata map[string]any
	Outputs  []struct {
		Type string `json:"output_type"`
		Text text
		Data map[string]json.RawMessage
	}
}

// text is a string that a notebook may hold whole or as a list of lines.
type text string

func (s *text) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) == nil {
		*s = text(strings.Join(lines, ""))
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

func readNotebook(t testing.TB, file string) (n notebook) {
	t.Helper()
	if err := json.Unmarshal(readFile(t, file), &n); err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return n
}

// code returns the code cells that are not blank.
func (n notebook) code() (cells []cell) {
	for _, c := range n.Cells {
		if c.Type == "code" && strings.TrimSpace(string(c.Source)) != "" {
			cells = append(cells, c)
		}
	}
	return cells
}

func (n notebook) printed() (all string) {
	for _, c := range n.Cells {
		for _, out := range c.Outputs {
			all += string(out.Text)
		}
	}
	return all
}

func writeNotebook(t testing.TB, file string, sources ...string) {
	t.Helper()
	var cells []any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "source": source, "metadata": struct{}{}, "outputs": []any{}, "execution_count": nil})
	}
	metadata := map[string]any{"kernelspec": map[string]string{"name": "oplab", "display_name": "oplab (Go)", "language": "go"}}
	data, err := json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells})
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, file, data)
}

// committedNotebooks lists the notebooks under the working folder.
func committedNotebooks(t testing.TB) (names []string) {
	for _, name := range sourceFiles(t) {
		if name, ok := strings.CutPrefix(name, "notebooks/"); ok && path.Ext(name) == ".ipynb" {
			names = append(names, name)
		}
	}
	return names
}

// checkReadable requires a complete run whose figures show without a kernel or scripts, as on GitHub.
func checkReadable(t *testing.T, file string) {
	n := readNotebook(t, file)
	if n.Metadata.Kernelspec.Name != "oplab" {
		t.Errorf("the kernel is %q", n.Metadata.Kernelspec.Name)
	}
	outputs := 0
	for i, c := range n.code() {
		if c.Count != i+1 || c.Metadata["execution"] != nil {
			t.Errorf("code cell %d has count %d and metadata %v: save the notebook with oplab run", i+1, c.Count, c.Metadata)
		}
		for _, out := range c.Outputs {
			outputs++
			if out.Type == "error" {
				t.Errorf("code cell %d failed", i+1)
			}
			if page := string(out.Data["text/html"]); strings.Contains(page, "<input") && !strings.Contains(page, "<img") && out.Data["image/png"] == nil {
				t.Errorf("code cell %d has a slider with no picture to fall back on", i+1)
			}
		}
	}
	if outputs == 0 {
		t.Error("it has no outputs: save it with oplab run")
	}
}

func TestCommittedNotebooksAreSmallAndReadable(t *testing.T) {
	for _, name := range committedNotebooks(t) {
		t.Run(name, func(t *testing.T) {
			if size := len(readFile(t, name)); size >= 1e6 {
				t.Errorf("it has %d bytes, and the limit is 1 MB", size)
			}
			checkReadable(t, name)
		})
	}
}
