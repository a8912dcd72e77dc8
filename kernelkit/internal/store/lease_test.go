package store

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// withFlock makes every flock end one way. Success is what two hosts see when flock is local to each.
func withFlock(t *testing.T, err error) {
	real := tryFlock
	t.Cleanup(func() { tryFlock = real })
	tryFlock = func(*flock.Flock) (bool, error) { return err == nil, err }
}

// lockOn takes the test's lock, which must be free, as another host would.
func lockOn(t *testing.T, host string, s Store) *Writer {
	defer func(here string) { thisKernel = here }(thisKernel)
	thisKernel = host
	return must(s.Lock(t.Context(), testKey, func(string) { t.Fatal("the lock outlived its lease") }))
}

func fallSilent(t *testing.T, w *Writer) {
	check(t, os.Chtimes(w.lock.lease.path(heldFile), time.Time{}, time.Now().Add(-leaseTerm-time.Second)))
}

func TestLockHoldsBetweenHosts(t *testing.T) {
	for name, flockErr := range map[string]error{"local flock": nil, "noflock": syscall.ENOSYS, "no lock daemon": syscall.ENOLCK} {
		t.Run(name, func(t *testing.T) {
			withFlock(t, flockErr)
			s := Store{t.TempDir()}
			first := lockOn(t, "first", s)
			defer first.Unlock()
			must(first.Commit(Commit{Files: map[string]Tensors{"weights": filled(1)}}))
			_, err := s.Remove(testKey.ID)
			wantError(t, err, ErrInUse, "process ")

			fallSilent(t, first)
			check(t, first.lock.lease.renew())
			if !s.Held(testKey.ID) {
				t.Fatal("a renewed lease was taken")
			}

			fallSilent(t, first)
			second := lockOn(t, "second", s)
			defer second.Unlock()
			must(second.Commit(Commit{Files: map[string]Tensors{"weights": filled(2)}}))

			// The first holder was only suspended. It must neither save, nor delete, nor free the lock.
			if _, err := first.Commit(Commit{Files: map[string]Tensors{"weights": filled(3)}}); !errors.Is(err, errLeaseLost) {
				t.Errorf("saving without the lease gave %v", err)
			}
			first.Unlock()
			if got, _, _ := Values[int64](must(must(s.Get(testKey)).Read("weights")), "x"); got[0] != 2 || !s.Held(testKey.ID) {
				t.Errorf("the weights are from save %d, and the lock is held: %v", got[0], s.Held(testKey.ID))
			}
		})
	}
}

func TestLeaseAloneAdmitsOneAtATime(t *testing.T) {
	withFlock(t, syscall.ENOSYS)
	s := Store{t.TempDir()}
	var inside, turns atomic.Int32
	var hosts sync.WaitGroup
	for range 8 {
		hosts.Go(func() {
			for turns.Load() < 100 && !t.Failed() {
				held, err := s.tryLock(testKey.ID)
				if err != nil {
					t.Error(err)
				} else if held != nil {
					if n, err := inside.Add(1), held.check(); n != 1 || err != nil {
						t.Errorf("%d hold the lock, and its check gives %v", n, err)
					}
					turns.Add(1)
					inside.Add(-1)
					held.release()
				}
			}
		})
	}
	hosts.Wait()
	s.Held(testKey.ID)
	if left := fileNames(s.lockPath(testKey.ID) + leaseSuffix); len(left) != 1 {
		t.Errorf("old leases remain: %q", left)
	}
}
