package sweep

import (
	"context"
	"fmt"
	"path/filepath"
)

// Export copies each finished entry to dir/KIND-ID, unless that exists.
func (s *Sweep) Export(ctx context.Context, dir string, progress func(done int)) (Status, error) {
	status, err := s.Status()
	if err != nil {
		return status, err
	}
	if status.Count(Done) == 0 {
		return status, fmt.Errorf("the store at %s has nothing of this sweep to export: run it first, at the same preset", s.Store.Dir)
	}
	for i, task := range s.Tasks {
		for _, entry := range s.done[task.ID].Entries {
			if err := ctx.Err(); err != nil {
				return status, err
			}
			if folder := filepath.Join(dir, fmt.Sprintf("%s-%s", entry.Kind, entry.ID)); !exists(folder) {
				if err := entry.Export(folder); err != nil {
					return status, err
				}
			}
		}
		progress(i + 1)
	}
	return status, nil
}
