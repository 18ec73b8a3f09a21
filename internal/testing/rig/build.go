package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Build puts the four programs in dir. It must be called from inside the repository.
func Build(ctx context.Context, dir string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", dir+string(filepath.Separator), "github.com/refit/refit/cmd/...")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// Built returns the folder in which `make build` has put the programs.
func Built() (string, error) {
	if _, err := os.Stat("bin/standalone"); err != nil {
		return "", fmt.Errorf("run `make build` in the repository's root first: %w", err)
	}
	return filepath.Abs("bin")
}
