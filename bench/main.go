// Bench times the real programs against the simulator, and prints each figure beside its target.
// Its arguments name the runs to make; with none it makes them all.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

type benchmark struct {
	name, title string
	run         func(context.Context, *bench) error
}

var benchmarks = []benchmark{
	{"pods", "One check over 10,000 pods of 5 KB", checkPods},
	{"upgrade", "300 clusters, one update of 90 s ±10%, IBM's limit", upgradeOnOneWorker(fleetSize, 1.05)},
	{"workers", "The same with three workers", upgradeOnThreeWorkers},
	{"spread", "The same with updates of 30 to 180 s", upgradeWithSpread},
	{"fleet", "1,000 clusters, one update of 90 s ±10%, IBM's limit", upgradeOnOneWorker(1000, 1.1)},
	{"noop", "1,000 clusters with nothing to do, IBM's limit", nothingToDo},
	{"reinstall", "Five reinstalls, one at a time", reinstall},
	{"restart", "A worker killed in mid-rollout and started again", restart},
	{"1000", "1,000 clusters, instant updates, no limit, concurrency 500", scaleTo(1000, 5)},
	{"10000", "The same with 10,000 clusters", scaleTo(10000, 18)},
	{"checks", "The run of 1,000 clusters, without checks and with two on each", withAndWithoutChecks(1000)},
	{"rules", "The run of 1,000 clusters, without shared rules and with three that hold none", withAndWithoutRules(1000)},
	{"history", "A year of 50,000 changes: 250 real ones, and copies of their listings", yearOfChanges},
}

func main() {
	if err := runAll(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Failed:", err)
		os.Exit(1)
	}
}

func runAll(chosen []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	if slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		return fmt.Errorf("choose from %s", strings.Join(names, ", "))
	}
	fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	results := &results{}
	for _, b := range benchmarks {
		if len(chosen) > 0 && !slices.Contains(chosen, b.name) {
			continue
		}
		fmt.Printf("\n%s: %s\n", b.name, b.title)
		if err := runOne(ctx, b, results); err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
	}
	if results.missed {
		return errors.New("a target was missed")
	}
	return nil
}

// results prints the figures, and keeps what one run is compared with in another.
type results struct {
	missed bool
	// secondsPerCluster is from the first of the runs at scale.
	secondsPerCluster float64
}

func (*results) note(what, format string, args ...any) {
	fmt.Printf("  %-36s %s\n", what, fmt.Sprintf(format, args...))
}

func (r *results) atMost(what string, figure, target float64) {
	r.judge(what, figure, "at most", target, figure <= target)
}

func (r *results) atLeast(what string, figure, target float64) {
	r.judge(what, figure, "at least", target, figure >= target)
}

func (r *results) judge(what string, figure float64, bound string, target float64, met bool) {
	verdict := "met"
	if !met {
		verdict, r.missed = "MISSED", true
	}
	r.note(what, "%-8.4g %-16s %s", figure, fmt.Sprintf("%s %g", bound, target), verdict)
}
