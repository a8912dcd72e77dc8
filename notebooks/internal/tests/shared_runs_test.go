package tests

import (
	"strings"
	"testing"
)

func TestTwoKernelsShareARunAndACellHoldsTwo(t *testing.T) {
	// The seconds spent in training would differ between two trainings.
	const ask = `%%
run := kernelkit.Must(lab.Train(kernelkit.Context(), experiment.Smooth(1).WithSteps(300)))
fmt.Println("result", run.ID, run.TestError, run.Seconds)`
	store := "OPLAB_STORE=" + t.TempDir()
	kernels := []*kernel{startKernel(t, installed(t).JupyterPath, store), startKernel(t, installed(t).JupyterPath, store)}
	for _, k := range kernels { // Both ask before either answers.
		if err := k.requests.Encode(map[string]any{"op": "execute", "cells": []string{ask}, "stop_at": ""}); err != nil {
			t.Fatal(err)
		}
	}
	var answers [2]answer
	for i, k := range kernels {
		if err := k.answers.Decode(&answers[i]); err != nil {
			t.Fatal(err)
		}
	}
	first, second := answers[0].Cells[0], answers[1].Cells[0]
	if first.Status != "ok" || second.Status != "ok" || !strings.HasPrefix(first.Text, "result") || first.Text != second.Text {
		t.Fatalf("the kernels ended as %s with %q, and as %s with %q", first.Status, first.Text, second.Status, second.Text)
	}

	kernels[0].run(t, `%%
ctx, e := kernelkit.Context(), experiment.Smooth(1)
test := kernelkit.Must(e.TestSet(ctx))
a, b := kernelkit.Must(lab.Train(ctx, e.WithSteps(300))), kernelkit.Must(lab.Train(ctx, e.WithSeed(1)))
fmt.Print(a.TestError != b.TestError)
for _, run := range []*lab.Run{a, b, a, b} {
	fmt.Print(" ", stat.Mean(kernelkit.Must(kernelkit.Must(run.Network()).Errors(ctx, test)), nil) == run.TestError)
}`).mustSay(t, "true true true true true")
}

func TestAHeadlessRunDoesNotWaitForALiveSlider(t *testing.T) {
	shown := runCells(t, t.TempDir(), `%%
kernelkit.Show(kernelkit.Slider{Label: "α", Values: []float64{0.25, 0.5}, Live: true, Draw: func(alpha float64) any {
	return plotting.Lines{Series: []plotting.Series{{Y: []float64{0, alpha, 1}}}}
}})
fmt.Print("after")`)
	pictures := 0
	for _, out := range shown.code()[0].Outputs {
		if out.Data["image/png"] != nil {
			pictures++
		}
	}
	if pictures != 1 || shown.printed() != "after" {
		t.Errorf("the cell shows %d pictures, and printed %q", pictures, shown.printed())
	}
}
