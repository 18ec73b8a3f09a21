package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
)

// rowsAtOnce is how many rows are held before they are printed, and so how many share their column widths.
const rowsAtOnce = 500

type historyOptions struct {
	filter       store.ChangeFilter
	since, until string
	limit        int
}

func newHistoryCommand(a *app) *cobra.Command {
	options := historyOptions{filter: store.ChangeFilter{Providers: providerNames}}
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List every change made to a cluster, newest first",
		Long: `List every change that was made to a cluster, or may have been: what, where,
when, by whom and why. It needs no worker and no cloud credentials, and names
settings without their values.

A time is a date in UTC, an RFC 3339 time, or an age such as 7d or 12h.`,
		Example: `  starter history --cluster shop --since 90d
  starter history --addon istio --limit 20
  starter history --since 2026-07-01 --until 2026-09-30 --output csv > q3.csv`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("limit") && options.limit < 1 {
				return errors.New("--limit must be at least 1; leave it out for every row")
			}
			if err := options.readTimes(a.now()); err != nil {
				return err
			}
			return a.history(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.filter.Clusters, "cluster", nil, "only the clusters with these `names`, IDs or globs")
	flags.StringVar(&options.filter.Addon, "addon", "", "only the add-on or CRD chart of this `name`")
	flags.StringVar(&options.filter.Rollout, "rollout", "", "only the rollout of this `name`")
	flags.StringVar(&options.since, "since", "", "only changes from this `time` on")
	flags.StringVar(&options.until, "until", "", "only changes up to this `time`; a date includes that day")
	flags.IntVar(&options.limit, "limit", 0, "at most `N` rows")
	completeFlag(cmd, "since", "24h", "7d", "30d", "90d")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("rollout", a.completeRollouts))
	a.outputFlag(cmd, "text", "json", "csv")
	return cmd
}

func (o *historyOptions) readTimes(now time.Time) (err error) {
	f := &o.filter
	if f.Since, _, err = readPast("since", o.since, now); err != nil {
		return err
	}
	if _, f.Until, err = readPast("until", o.until, now); err != nil {
		return err
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return fmt.Errorf("--since %s is not before --until %s", o.since, o.until)
	}
	return nil
}

// readPast returns the start and the end of what a time flag names: a day, or an instant.
func readPast(flag, value string, now time.Time) (start, end time.Time, err error) {
	if value == "" {
		return start, end, nil
	}
	if age, err := text.ParseAge(strings.ToLower(value)); err == nil {
		start, end = now.Add(-age), now.Add(-age)
	} else if start, err = time.Parse(time.DateOnly, value); err == nil {
		end = start.AddDate(0, 0, 1)
	} else if start, err = time.Parse(time.RFC3339, value); err == nil {
		end = start.Add(time.Millisecond)
	} else {
		return start, end, fmt.Errorf("--%s takes a date such as 2026-03-31, a time such as 2026-03-31T22:00:00Z or an age such as 7d, not %q", flag, value)
	}
	return withinCalendar(start), withinCalendar(end), nil
}

// withinCalendar moves a time into the years that Temporal can search.
func withinCalendar(t time.Time) time.Time {
	const earliest, latest = 1971, 2200
	if year := min(max(t.Year(), earliest), latest); year != t.Year() {
		return time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return t
}

func (a *app) history(ctx context.Context, options historyOptions) error {
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	retention, err := temporal.Retention(ctx)
	if err != nil {
		return err
	}
	reach := render.Reach{Retention: retention, Now: a.now()}
	printer := render.NewHistory(strings.ToLower(a.output), reach)
	var batch []render.Row
	var lost lostRecords
	shown := 0
	for row, err := range lost.rows(temporal.Changes(ctx, options.filter)) {
		if err != nil {
			return err
		}
		if options.filter.Addon != "" && row.Subject != options.filter.Addon {
			continue
		}
		if batch = append(batch, row); len(batch) == rowsAtOnce {
			if err := a.console.Result(printer.Rows(batch)); err != nil {
				return err
			}
			batch = nil
		}
		if shown++; shown == options.limit {
			break
		}
	}
	if err := errors.Join(a.console.Result(printer.Rows(batch)), a.console.Result(printer.End())); err != nil {
		return err
	}
	if a.wants("csv") {
		a.console.Say("%s", reach)
	}
	return lost.err()
}

// lostRecords counts the runs whose records cannot be decoded, so that the command can report them and fail.
type lostRecords struct {
	count int
	first error
}

func (l *lostRecords) rows(changes iter.Seq2[model.Change, error]) iter.Seq2[render.Row, error] {
	return func(yield func(render.Row, error) bool) {
		for change, err := range changes {
			var rows []render.Row
			switch lost, undecodable := errors.AsType[*store.UndecodableError](err); {
			case undecodable:
				if l.count++; l.first == nil {
					l.first = lost.Err
				}
				rows = append(rows, render.UnreadableRow(lost.Run, lost.At, lost.Err))
			case err != nil:
				yield(render.Row{}, err)
				return
			default:
				rows = render.RowsOf(change)
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

func (l *lostRecords) err() error {
	if l.count == 0 {
		return nil
	}
	return fmt.Errorf("the record of %s cannot be read: %w", text.Count(l.count, "change"), l.first)
}
