package jobs_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oplab/oplab/kernelkit/internal/sweep"
	"github.com/oplab/oplab/kernelkit/lab"
)

func TestSlurmSweepIsRequeuedAndMatchesTheLocalOne(t *testing.T) {
	startSlurm(t)
	s, reached := prepare(t, "pausing"), watchPauses(t)
	const comment = `it's "text" $(here)`
	s.Slurm = &lab.Slurm{Partition: "absent", DataPartition: "main", Time: time.Hour, Memory: "2G", Options: []string{"--comment=" + comment}}
	queue := func() []string { return strings.Fields(run(t, "squeue", "--noheader", "--array", "--format=%i")) }
	letStart := func(state string) { run(t, "scontrol", "update", "PartitionName=main", "State="+state) }

	// Slurm takes the data, and refuses the runs. Each repeat then adds only what is not queued.
	letStart("DOWN")
	if _, err := s.Submit(t.Context()); err == nil || !strings.Contains(err.Error(), "submitted 1 of 3") || !strings.Contains(err.Error(), "absent") {
		t.Fatalf("with an unknown partition the error is %v", err)
	}
	s.Slurm.Partition = "main"
	must(s.Submit(t.Context()))
	status := must(s.Submit(t.Context()))
	if len(queue()) != 7 || status.Count(sweep.Queued) != 7 || len(must(s.DryRun(t.Context())).Scripts) > 0 {
		t.Fatalf("the queue is %q, and the status\n%s", queue(), status.Table())
	}
	job := status.Tasks[3].Job
	if got := run(t, "squeue", "--noheader", "--jobs="+job, "--format=%k|%l|%m"); got != comment+"|1:00:00|2G" {
		t.Errorf("the job asks for %s", got)
	}
	letStart("UP")

	awaitPause := func(step int) {
		eventually(t, "a pause", func() bool {
			if status := must(s.Status()); status.Tasks[3].State != sweep.Running && status.Tasks[3].State != sweep.Queued {
				t.Fatalf("the run ended before step %d:\n%s", step, status.Table())
			}
			return reached(step)
		})
	}
	awaitPause(2)
	run(t, "scontrol", "requeue", job) // as pre-emption does

	awaitPause(5)
	run(t, "scancel", "--batch", "--signal=TERM", job) // a warning, after which the job requeues itself

	awaitPause(8)
	letStart("DOWN")
	run(t, "scontrol", "update", "JobId="+job, "EndTime=now+110") // so that Slurm soon warns of the time limit
	eventually(t, "the time limit", func() bool { return must(s.Status()).Tasks[3].State != sweep.Running })
	run(t, "scontrol", "update", "JobId="+job, "TimeLimit=60")
	letStart("UP")

	// Run would try the diverged run again, so first look at how the jobs ended.
	eventually(t, "the last job", func() bool { return len(queue()) == 0 })
	if status = must(s.Status()); status.Count(sweep.Done) != 6 || !strings.Contains(status.Tasks[5].Detail, "diverged") {
		t.Fatalf("the sweep ended as\n%s", status.Table())
	}
	c := must(s.Run(t.Context()))
	if got := starts(c.Results[0].Run); !slices.Equal(got, []int{0, 3, 6, 9}) || len(starts(c.Results[1].Run)) != 1 || !strings.Contains(c.Results[2].Failure, "diverged") {
		t.Errorf("the run was taken up at steps %v, and the results are %+v", got, c.Results)
	}
	if batches := must(os.ReadDir(filepath.Join(os.Getenv("OPLAB_STORE"), "sweeps"))); len(batches) != 1 {
		t.Errorf("beside the failure's log, %d batches remain", len(batches)-1)
	}
	matchUnbroken(t)
}
