// Package cli is the starter's commands. Each has a constructor that parses
// and checks, and a method of app that does the work.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/text/yamldoc"
	"github.com/refit/refit/internal/version"
)

// exitCode, as an error, ends a command that has already printed its result, with no further message.
type exitCode int

const (
	exitFailed  exitCode = 1
	exitChanges exitCode = 2
	exitRunning exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs the command line, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process
	a := &app{console: console.System(), now: time.Now}
	return a.execute(ctx, os.Args[1:])
}

func (a *app) execute(ctx context.Context, args []string) int {
	defer a.close()
	root := newRootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	message := "Error: " + err.Error()
	if errors.Is(err, context.Canceled) {
		message = "Interrupted."
	}
	for line := range strings.SplitSeq(strings.TrimSpace(message), "\n") {
		a.console.Say("%s", line)
	}
	if !a.parsed {
		a.console.Say("See `%s --help`.", cmd.CommandPath())
	}
	return int(exitFailed)
}

func newRootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "starter",
		Short: "Change add-ons, labels and taints across a fleet of Kubernetes clusters",
		Long: `Refit changes add-ons, labels and taints across a fleet of Kubernetes clusters.

list, readiness, plan, check and export only read. Every write goes through
Temporal and a worker, so a change outlives this command, and the same command
again attaches to it.

Exit codes: 0 done; 1 bad input, refused or failed; 2 there are changes
(--detailed-exitcode); 3 still running.`,
		Example: `  starter list --outdated
  starter upgrade vpc-block-csi-driver --cluster shop
  starter plan -f fleet.yaml
  starter apply -f fleet.yaml`,
		Version:           version.String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.checkFlags,
	}
	root.SetIn(a.console.In)
	root.SetOut(a.console.Out)
	root.SetErr(a.console.Err)
	root.PersistentFlags().StringVarP(&a.output, "output", "o", "text", "`format` of the result: text or json")
	root.PersistentFlags().BoolVar(&a.verbose, "verbose", false, "show every cluster of a plan or a run by name, and follow a run line by line")
	completeFlag(root, "output", "text", "json")

	addGroup(root, "Look:", newListCommand(a), newReadinessCommand(a), newValidateCommand(a), newPlanCommand(a), newCheckCommand(a))
	addGroup(root, "Change:", newApplyCommand(a), newUpgradeCommand(a), newEnableCommand(a), newDisableCommand(a), newLabelCommand(a), newTaintCommand(a),
		newRollbackCommand(a))
	addGroup(root, "Follow and steer:", append([]*cobra.Command{newStatusCommand(a), newWatchCommand(a)}, newControlCommands(a)...)...)
	addGroup(root, "Guard a fleet:", newFreezeCommand(a), newBanCommand(a), newGuardrailsCommand(a))
	addGroup(root, "Account for changes:", newHistoryCommand(a), newReportCommand(a))
	addGroup(root, "Look after a fleet:", newScheduleCommand(a), newRepairCommand(a), newExportCommand(a), newImportCommand(a))
	watchRepeats(root)
	return root
}

// parentCommand makes parent a heading for commands, which refuses any other word.
func parentCommand(parent *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	var names []string
	for _, cmd := range commands {
		names = append(names, cmd.Name())
	}
	parent.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return fmt.Errorf("unknown command %q; %s", args[0], yamldoc.Suggest(args[0], names))
	}
	parent.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	parent.AddCommand(commands...)
	return parent
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}
