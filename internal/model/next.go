package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/refit/refit/internal/text"
)

// mostBanCommands keeps the advice short where many versions failed.
const mostBanCommands = 5

// NextCommand is a line for a shell, and what it does.
type NextCommand struct {
	Command string `json:"command"`
	Purpose string `json:"purpose"`
}

// NextCommands is what an operator may want to run after a run that ended badly.
func NextCommands(report Report, runID string) []NextCommand {
	p := report.Progress
	if !slices.Contains([]Phase{Halted, Aborted, Interrupted}, p.Phase) && (p.Phase != Incomplete || p.Counts.Failed == 0) {
		return nil
	}
	var next []NextCommand
	if p.Code == CodeStuck {
		next = append(next, nextCommand("lists the add-ons that are stuck", "repair"))
	}
	if p.RollsBack == "" && mayHaveWritten(p) {
		next = append(next, nextCommand("shows a plan to put back what was changed, and asks", "rollback", p.Name))
		next = append(next, banCommands(report)...)
	}
	return append(next, nextCommand("gives the run's record, for a ticket", "report", p.Name, "--run", runID, "--output", "markdown"))
}

// mayHaveWritten counts a halt on what an earlier run left, which a rollback takes too. A terminated run's counts may be behind.
func mayHaveWritten(p Progress) bool {
	return p.Counts.Changed+p.Counts.Failed+p.Counts.Stopped+p.Counts.Running > 0 ||
		p.Code == CodeSuspect || p.Code == CodeUnverified || p.Phase == Interrupted
}

func banCommands(report Report) (commands []NextCommand) {
	for _, cluster := range report.Clusters {
		for _, blame := range blamed(cluster) {
			command := nextCommand("keeps that version from being installed, and changes no cluster",
				"ban", "add", blame.Addon, blame.Version, "--provider", cluster.Provider, "--reason", "failed in rollout "+report.Progress.Name)
			if len(commands) < mostBanCommands && !slices.Contains(commands, command) && !blame.In(report.Progress.PutBacks.Banned, cluster.Provider) {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// blamed lists the new versions that a cluster was seen to fail on: those that turned unhealthy, or all if a check or a soak failed.
func blamed(cluster ClusterReport) (versions []Blame) {
	if cluster.PutBack.State != "" {
		return cluster.PutBack.Failure.Blamed
	}
	ownFailure := slices.ContainsFunc(cluster.Changes, func(c ChangeResult) bool { return c.State == Failed })
	onlyUnknown := slices.ContainsFunc(cluster.Checks, func(r Reading) bool { return r.Verdict == CheckUnknown }) &&
		!slices.ContainsFunc(cluster.Checks, func(r Reading) bool { return r.Verdict == CheckFail })
	for _, change := range cluster.Changes {
		left := change.Record.Left.Version
		seen := change.ObservedFailure() || change.State == Changed && !ownFailure && !onlyUnknown
		if cluster.State == Failed && seen && left != "" && left != change.Record.Found.Version {
			versions = append(versions, Blame{Addon: change.Subject, Version: left})
		}
	}
	return versions
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9._+/@-]+$`)

func nextCommand(purpose string, args ...string) NextCommand {
	words := []string{"starter"}
	for _, arg := range args {
		if !plainWord.MatchString(arg) {
			arg = text.ShellWord(text.Line(arg))
		}
		words = append(words, arg)
	}
	return NextCommand{Command: strings.Join(words, " "), Purpose: purpose}
}
