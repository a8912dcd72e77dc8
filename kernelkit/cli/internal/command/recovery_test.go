package command

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/lab"
)

func TestWhatCannotFitIsRefusedWithItsSize(t *testing.T) {
	workInNewFolder(t)
	for line, want := range map[string]string{
		"train smooth-1 --preset smoke --width 100000":                                                   "GB to train: the limits are",
		"train smooth-1 --preset smoke --width 10000 --model fno --modes 16":                             "GB to train: the limits are",
		"sweep smooth-1 --status --seed 0-9999 --rate 1,2,3,4,5,6,7,8,9,10 --steps 1,2,3,4,5,6,7,8,9,10": "1000000 runs, and the limit is 100000",
		"sweep smooth-1 --samples 1000000000":                                                            "GB, and the limit is",
		"sweep helmholtz-7 --samples 1000000000":                                                         "GB, and the limit is",
	} {
		refused(t, line, want)
	}
}

func TestADamagedRunIsRefusedAndAnImportRepairsIt(t *testing.T) {
	workInNewFolder(t)
	const train = "train smooth-1 --preset smoke --model linear"
	run := oplab(t, train)
	oplab(t, "runs export "+run.Run+" good")
	for _, name := range []string{"weights.*", "manifest.json"} {
		file := kernelkit.Must(filepath.Glob(filepath.Join(os.Getenv("OPLAB_STORE"), "run", run.Run, name)))[0]
		text := kernelkit.Must(os.ReadFile(file))
		text[len(text)/2]++
		kernelkit.MustDo(os.WriteFile(file, text, 0o666))
		refused(t, train, "is damaged")
		expectOutput(t, []string{"runs", "import", "good"}, 0, "Imported run")
		if again := oplab(t, train); !reflect.DeepEqual(again, run) {
			t.Errorf("after the repair of %s: %+v", name, again)
		}
	}
	opened := kernelkit.Must(lab.Open(run.Run))
	surface := kernelkit.Must(lab.Landscape(t.Context(), opened, lab.Plane{Random: true, Points: 5}))
	expectOutput(t, []string{"runs", "rm", run.Run}, 0, "Its analyses stay", "oplab runs rm "+surface.ID)
}
