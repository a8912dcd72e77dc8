package views

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/oplab/oplab/kernelkit"
	"github.com/oplab/oplab/kernelkit/internal/arrays"
)

func Inspect(files ...string) kernelkit.View {
	return func() (any, error) {
		if len(files) == 0 {
			return nil, errors.New("there is nothing to inspect: name one or more files")
		}
		table := kernelkit.Table{Columns: []string{"File", "Array", "Shape", "Type", "Least", "Greatest", "Notes"}}
		for _, file := range files {
			summaries, err := arrays.Inspect(kernelkit.Context(), file, os.Stderr)
			if err != nil {
				return nil, err
			}
			for _, s := range summaries {
				if s.Error != "" {
					table.Add(file, s.Name, nil, nil, nil, nil, s.Error)
					continue
				}
				var notes []string
				if s.Columns != nil {
					notes = append(notes, "columns "+strings.Join(s.Columns, ", "))
				}
				if s.NonFinite > 0 {
					notes = append(notes, fmt.Sprintf("%d NaN or infinite", s.NonFinite))
				}
				table.Add(file, s.Name, arrays.FormatShape(s.Shape), s.DType, s.Min, s.Max, strings.Join(notes, "; "))
			}
		}
		return table, nil
	}
}
