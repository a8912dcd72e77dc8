package sweep

import (
	"context"
	"strings"
	"time"
)

const (
	// The pause between looks grows from the first to the last, to spare a cluster's controller.
	firstPause = 500 * time.Millisecond
	lastPause  = 20 * time.Second
	// patience is how long Slurm may give no answer, as while its controller restarts.
	patience = 10 * time.Minute
)

// watch shows the status until the local jobs have ended, or with a nil channel until Slurm's have.
func (s *Sweep) watch(ctx context.Context, ended <-chan struct{}) error {
	defer s.Screen.Erase()
	var last Status
	start, answered := time.Now(), time.Now()
	for over := false; ; {
		switch status, err := s.Status(); {
		case err != nil && (over || ended == nil && time.Since(answered) > patience):
			return err
		case err == nil:
			last, answered = status, time.Now()
			if over = over || ended == nil && status.Count(Running, Queued) == 0; over {
				return s.Screen.Finish(status)
			}
			s.Screen.Update(status)
		}
		select {
		case <-ctx.Done():
		case <-ended:
			over = true
		case <-time.After(min(firstPause+time.Since(start)/30, lastPause)):
		}
		switch {
		case ctx.Err() == nil:
		case ended != nil:
			<-ended
			return stopped("the sweep's work is saved; repeat it to go on")
		default:
			return stopped("the jobs stay with Slurm: repeat the sweep to watch them again, or end them with `scancel " + strings.Join(last.arrays(), " ") + "`")
		}
	}
}

type stopped string

func (s stopped) Error() string { return string(s) }

func (stopped) Unwrap() error { return context.Canceled }
