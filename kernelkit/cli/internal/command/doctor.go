package command

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/oplab/oplab/kernelkit/cli/internal/doctor"
)

func init() { commands = append(commands, withGPUCheck(newDoctorCommand)) }

func newDoctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Show the device, plugin, tools and store, and the remedy for each fault",
		Example: "  oplab doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings := doctor.Examine(cmd.Context())
			var text string
			var faulty []string
			for _, finding := range findings {
				state := "ok"
				if !finding.OK {
					state, faulty = "FAULT", append(faulty, finding.Name)
				}
				text += fmt.Sprintf("%-5s  %-9s  %s\n", state, finding.Name, finding.Detail)
			}
			if err := a.report(cmd, findings, text); err != nil || len(faulty) == 0 {
				return err
			}
			return fmt.Errorf("faults in: %s", strings.Join(faulty, ", "))
		},
	}
}
