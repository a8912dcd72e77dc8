package command

import (
	"math"
	"strings"
	"testing"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/lab"
)

func TestFourDevicesGiveTheRunOfOne(t *testing.T) {
	workInNewFolder(t)
	const settings = "smooth-1 --model fno --optimizer adam --width 4 --steps 20"
	one := oplab(t, "train --preset smoke "+settings)
	check := func(how string, testError float64) {
		t.Helper()
		if on := kernelkit.Must(lab.Open(one.Run)).Device; math.Abs(testError/one.TestError-1) > 1e-4 || !strings.HasSuffix(on, "as 4 devices") {
			t.Errorf("%s gave the error %g on %s, and one device %g", how, testError, on, one.TestError)
		}
	}
	t.Setenv("OPLAB_STORE", t.TempDir())
	check("train", oplab(t, "train --preset smoke --devices 4 "+settings).TestError)

	t.Setenv("OPLAB_STORE", t.TempDir())
	var result swept
	sweepCommand(t, "--devices 4 "+settings, 0, &result)
	check("a sweep", result.Results[0].TestError)
}

func TestFaultyNumbersOfDevicesAreRefused(t *testing.T) {
	workInNewFolder(t)
	refused(t, "train smooth-1 --preset smoke --devices -1", "must be 1 or more")
	refused(t, "train smooth-1 --preset smoke --devices 1000", "at most 64")
	refused(t, "train smooth-1 --preset smoke --devices 60", "cannot be split over 60 devices")
	refused(t, "sweep smooth-1 --preset smoke --devices 4 --slurm --gpus 1 --dry-run", "4, or a100:4")
	t.Setenv("OPLAB_DEVICES", "all")
	refused(t, "train smooth-1 --preset smoke", `OPLAB_DEVICES is "all"`)
}
