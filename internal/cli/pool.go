package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/fleet"
)

func newLabelCommand(a *app) *cobra.Command {
	return poolCommand(a, parseLabels, &cobra.Command{
		Use:     "label --cluster C --pool P KEY=VALUE... KEY-...",
		Short:   "Set or remove labels of one worker pool",
		Long:    "Set or remove labels of one worker pool. As with kubectl, other keys stay.",
		Example: "  starter label --cluster shop --pool edge tier=edge old-key-",
	})
}

func newTaintCommand(a *app) *cobra.Command {
	return poolCommand(a, parseTaints, &cobra.Command{
		Use:     "taint --cluster C --pool P KEY=VALUE:EFFECT... KEY-...",
		Short:   "Set or remove taints of one worker pool",
		Long:    "Set or remove taints of one worker pool. As with kubectl, other keys stay.",
		Example: "  starter taint --cluster shop --pool edge dedicated=edge:NoSchedule old-key-",
	})
}

func poolCommand(a *app, parse func([]string) (fleet.Pool, error), cmd *cobra.Command) *cobra.Command {
	var options oneOffOptions
	var name string
	var limit time.Duration
	options.addFlags(cmd)
	cmd.Flags().DurationVar(&limit, "pool-timeout", 0, "fail if the pool and its nodes take longer to show the change (default 30m, and more where nodes restart)")
	cmd.Flags().StringVar(&name, "pool", "", "the worker pool's `name`")
	cobra.CheckErr(cmd.MarkFlagRequired("pool"))
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("missing what to set or remove, as in `%s`", strings.TrimSpace(cmd.Example))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		pool, err := parse(args)
		if err != nil {
			return err
		}
		pool.Name, pool.Keep, pool.Timeout = name, []string{"*"}, fleet.Duration(limit)
		return a.changeOne(cmd.Context(), options, fleet.Target{Pools: []fleet.Pool{pool}}, "pool", name)
	}
	return cmd
}

func parseLabels(args []string) (fleet.Pool, error) {
	pool := fleet.Pool{Labels: map[string]string{}}
	seen := map[string]bool{}
	var problems []error
	for _, arg := range args {
		key, value, set := strings.Cut(arg, "=")
		if set {
			pool.Labels[key] = value
		} else if key, set = strings.CutSuffix(arg, "-"); set {
			pool.RemoveLabels = append(pool.RemoveLabels, key)
		} else {
			problems = append(problems, fmt.Errorf("%q is neither key=value, to set a label, nor key-, to remove one", arg))
		}
		if seen[key] {
			problems = append(problems, fmt.Errorf("the label %q is given twice", key))
		}
		seen[key] = true
	}
	return pool, errors.Join(problems...)
}

func parseTaints(args []string) (fleet.Pool, error) {
	pool := fleet.Pool{Taints: []fleet.Taint{}}
	var problems []error
	for _, arg := range args {
		taint, remove, err := fleet.ParseTaint(arg)
		switch {
		case err != nil:
			problems = append(problems, err)
		case remove:
			pool.RemoveTaints = append(pool.RemoveTaints, taint)
		default:
			pool.Taints = append(pool.Taints, taint)
		}
	}
	return pool, errors.Join(problems...)
}
