package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/cli/console"
)

func leavesOf(parent *cobra.Command) (leaves []*cobra.Command) {
	if !parent.HasSubCommands() {
		return []*cobra.Command{parent}
	}
	for _, cmd := range parent.Commands() {
		leaves = append(leaves, leavesOf(cmd)...)
	}
	return leaves
}

func TestEachCommandHasAnExampleAndCompletesItsFormats(t *testing.T) {
	for _, cmd := range leavesOf(newRootCommand(&app{console: &console.Console{}})) {
		line := strings.TrimPrefix(cmd.CommandPath(), "starter ")
		assert.Contains(t, cmd.Example, "starter "+line)
		run(t, 0, "__complete "+line+" --output=", "").says("json")
	}
}
