package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text/cron"
)

func newScheduleCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Run a fleet file on its cron schedule",
		Long: `Run a fleet file on its cron schedule. Each firing finds the clusters and the
catalog afresh, and is skipped while the rollout is still running. With
"mode: check" it only looks for drift and failing checks, and writes nothing.`,
	}
	var yes bool
	remove := scheduleCommand(a, "delete", "Delete a schedule; a run under way goes on", func(ctx context.Context, s remote.Schedule) (string, error) {
		return a.deleteSchedule(ctx, s, yes)
	})
	remove.PreRunE = func(*cobra.Command, []string) error { return a.canAsk(yes, "") }
	yesFlag(remove, &yes)
	var reason string
	trigger := scheduleCommand(a, "trigger", "Fire a schedule now", func(ctx context.Context, s remote.Schedule) (string, error) {
		return a.triggerSchedule(ctx, s, reason)
	})
	reasonFlag(trigger, &reason)
	return parentCommand(cmd,
		newScheduleSetCommand(a),
		newScheduleListCommand(a),
		newScheduleShowCommand(a),
		trigger,
		scheduleCommand(a, "pause", "Stop a schedule from firing", a.pauseSchedule),
		scheduleCommand(a, "resume", "Let a paused schedule fire again", a.resumeSchedule),
		remove,
	)
}

func newScheduleSetCommand(a *app) *cobra.Command {
	var path, reason string
	var yes bool
	cmd := &cobra.Command{
		Use:     "set -f FILE",
		Short:   "Create or update the schedule of a fleet file",
		Long:    "Create or update the schedule of a fleet file. It stores a copy of the file,\nso set it again after each edit. It shows the difference from the stored copy.",
		Example: "  starter schedule set -f fleet.yaml",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			f, err := a.readFleet(path)
			if err == nil && f.Schedule.Cron == "" {
				err = errors.New(`the fleet file has no schedule; add one, such as schedule: {cron: "0 22 * * sat", timezone: Europe/Berlin}`)
			}
			if err = cmp.Or(err, a.canAsk(yes, path)); err != nil {
				return err
			}
			return a.setSchedule(cmd.Context(), f, reason, yes)
		},
	}
	fileFlag(cmd, &path)
	reasonFlag(cmd, &reason)
	yesFlag(cmd, &yes)
	return cmd
}

func (a *app) setSchedule(ctx context.Context, f fleet.Fleet, reason string, yes bool) error {
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	verb := "Update"
	schedule, err := temporal.Schedule(ctx, f.Name)
	switch {
	case errors.Is(err, remote.ErrNoSchedule):
		verb = "Create"
	case err != nil:
		return err
	default:
		a.console.Show(render.ScheduleDifference(schedule, f))
	}
	schedule.Name, schedule.Cron, schedule.Timezone = f.Name, f.Schedule.Cron, cmp.Or(f.Schedule.Timezone, "UTC")
	when := fmt.Sprintf("%q in %s", schedule.Cron, schedule.Timezone)
	sentence, warnings := fmt.Sprintf("Rollout %s will run on %s, with no confirmation.", f.Name, when), plan.ScheduleWarnings(f, accounts.Traits())
	if f.Schedule.Mode == fleet.ModeCheck {
		sentence, warnings = fmt.Sprintf("Fleet %s will be checked for drift on %s, and nothing will be changed.", f.Name, when), nil
		when += ", to check for drift"
	}
	if !yes {
		schedule.Next = foresee(schedule, a.now())
		a.console.Show(render.Schedule(sentence, schedule))
	}
	for _, warning := range warnings {
		a.console.Say("Warning: %s.", warning)
	}
	if err := a.confirm(ctx, yes, "%s the schedule?", verb); err != nil {
		return err
	}
	if err := temporal.SetSchedule(ctx, f, model.Request{By: operator(), Reason: reason}); err != nil {
		return fmt.Errorf("set schedule %s: %w", f.Name, err)
	}
	if schedule, err = temporal.Schedule(ctx, f.Name); err != nil {
		return err
	}
	sentence = fmt.Sprintf("%sd schedule %s: %s. Next firings:", verb, f.Name, when)
	return a.result(render.Schedule(sentence, schedule), render.SchedulesJSON(schedule))
}

// foresee gives the firings to show before Temporal has the schedule.
func foresee(s remote.Schedule, at time.Time) (firings []time.Time) {
	line, lineErr := cron.Parse(s.Cron)
	zone, zoneErr := time.LoadLocation(s.Timezone)
	if lineErr != nil || zoneErr != nil {
		return nil // reading the fleet file has refused these
	}
	for range 3 {
		at = line.Next(at.In(zone))
		firings = append(firings, at)
	}
	return firings
}

func newScheduleListCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the schedules, with their next firing",
		Example: "  starter schedule list",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			temporal, err := a.dial(cmd.Context())
			if err != nil {
				return err
			}
			schedules, err := temporal.Schedules(cmd.Context())
			if err != nil {
				return err
			}
			return a.result(render.Schedules(schedules), render.SchedulesJSON(schedules...))
		},
	}
}

// scheduleCommand acts on a schedule once it is known to exist, and to be Refit's.
func scheduleCommand(a *app, verb, short string, act func(context.Context, remote.Schedule) (string, error)) *cobra.Command {
	return &cobra.Command{
		Use:               verb + " NAME",
		Short:             short,
		Example:           "  starter schedule " + verb + " platform",
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeSchedule,
		RunE: func(cmd *cobra.Command, args []string) error {
			schedule, err := a.findSchedule(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			sentence, err := act(cmd.Context(), schedule)
			if err != nil {
				return err
			}
			return a.answer("schedule "+verb, schedule.Name, sentence)
		},
	}
}

func (a *app) findSchedule(ctx context.Context, name string) (remote.Schedule, error) {
	temporal, err := a.dial(ctx)
	if err != nil {
		return remote.Schedule{}, err
	}
	return temporal.Schedule(ctx, name)
}

func (a *app) triggerSchedule(ctx context.Context, s remote.Schedule, reason string) (string, error) {
	if err := a.temporal.RequireWorker(ctx); err != nil {
		return "", err
	}
	if s.Checks() {
		if reason != "" {
			a.console.Say("--reason is not kept: schedule %s only checks, and the record holds changes.", s.Name)
		}
		return a.triggerCheck(ctx, s)
	}
	defer a.console.Busy(func() string { return "Waiting for the rollout to start..." })()
	started, err := a.temporal.TriggerSchedule(ctx, s, model.Request{By: operator(), Reason: reason})
	if !started {
		return fmt.Sprintf("Rollout %s is already running, so this firing is skipped. Follow it with `starter watch %[1]s`.", s.Name), err
	}
	return fmt.Sprintf("Started rollout %s. Follow it with `starter watch %[1]s`.", s.Name), err
}

func (a *app) pauseSchedule(ctx context.Context, s remote.Schedule) (string, error) {
	if s.Paused { // the note may say which failure paused it
		return fmt.Sprintf("Schedule %s is already paused: %s", s.Name, s.Note), nil
	}
	return fmt.Sprintf("Paused schedule %s. A run under way goes on.", s.Name), a.temporal.PauseSchedule(ctx, s.Name, "paused by "+operator())
}

func (a *app) resumeSchedule(ctx context.Context, s remote.Schedule) (string, error) {
	if !s.Paused {
		return fmt.Sprintf("Schedule %s is not paused.", s.Name), nil
	}
	return fmt.Sprintf("Resumed schedule %s.", s.Name), a.temporal.ResumeSchedule(ctx, s.Name, "resumed by "+operator())
}

func (a *app) deleteSchedule(ctx context.Context, s remote.Schedule, yes bool) (string, error) {
	if err := a.confirm(ctx, yes, "Delete schedule %s (%s)?", s.Name, s.Cron); err != nil {
		return "", err
	}
	return fmt.Sprintf("Deleted schedule %s. A run under way goes on.", s.Name), a.temporal.DeleteSchedule(ctx, s.Name)
}

func (a *app) triggerCheck(ctx context.Context, s remote.Schedule) (string, error) {
	started, err := a.temporal.TriggerCheck(ctx, s)
	if !started {
		return fmt.Sprintf("The last firing of %s is still running, so this one is skipped. See `starter schedule show %[1]s`.", s.Name), err
	}
	return fmt.Sprintf("Started a check of %s. `starter schedule show %[1]s` gives its result.", s.Name), err
}

// completeSchedule offers nothing if Temporal cannot be asked.
func (a *app) completeSchedule(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		if temporal, err := a.dial(cmd.Context()); err == nil {
			names, _ = temporal.ScheduleNames(cmd.Context())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
