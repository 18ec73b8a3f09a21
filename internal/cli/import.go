package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/terraform"
)

func newImportCommand(a *app) *cobra.Command {
	var name, handover string
	cmd := &cobra.Command{
		Use:   "terraform STATE",
		Short: "Write a fleet file from Terraform or OpenTofu state",
		Long: `Write a fleet file that asks for the add-ons, labels and taints in a state file,
or in the output of "terraform show -json". A STATE of - reads stdin. It needs
no credentials, and copies no secrets and no Helm values.`,
		Example: `  starter import terraform terraform.tfstate > fleet.yaml
  terraform state pull | starter import terraform - --handover handover.tf`,
		Args: takes("STATE"),
		RunE: func(_ *cobra.Command, args []string) error { return a.importTerraform(args[0], name, handover) },
	}
	cmd.Flags().StringVar(&name, "name", terraform.DefaultName, "the rollout's `name`")
	cmd.Flags().StringVar(&handover, "handover", "", "also write this `file`, with the steps to take these resources out of Terraform without destroying them")
	return parentCommand(&cobra.Command{Use: "import", Short: "Write a fleet file from Terraform or OpenTofu state"}, cmd)
}

func (a *app) importTerraform(path, name, handover string) error {
	if handover == stdinPath {
		return errors.New("--handover takes a file name, as the fleet file is written to stdout")
	}
	state, label, err := a.open(path)
	if err != nil {
		return err
	}
	defer state.Close()
	imported, err := terraform.Import(state)
	a.warn(imported.Warnings)
	if err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	imported.Fleet.Name = name
	if err := imported.Fleet.Validate(); err != nil {
		return err
	}
	next := "Before you edit the Terraform configuration, run this again with --handover FILE."
	if handover != "" {
		if err := writeNew(handover, imported.Handover()); err != nil {
			return err
		}
		next = "Wrote " + handover + ". Follow its steps in order before the next terraform apply."
	}
	if err := a.writeFleet(imported.Fleet); err != nil {
		return err
	}
	a.warn(imported.Cautions())
	a.console.Say("%s", next)
	return nil
}

// writeNew never replaces a file, which could be the state or part of the configuration.
func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		if existing, _ := os.ReadFile(path); bytes.Equal(existing, content) {
			return nil
		}
		return fmt.Errorf("%s exists, and is left alone; delete it, or give --handover another name", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
