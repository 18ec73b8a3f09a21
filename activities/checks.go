package activities

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/observe/checks"
	"github.com/refit/refit/internal/plan"
)

// ReadBaseline reads, once each, the checks that have to pass before a cluster's first write.
func (a *Activities) ReadBaseline(ctx context.Context, in model.Baseline) ([]model.Reading, error) {
	defer keepAlive(ctx)()
	account, err := a.Accounts.Get(in.Cluster.Provider, in.Cluster.Account)
	if err != nil {
		return nil, err
	}
	return readChecks(ctx, account, in.Cluster, in.Checks), ctx.Err()
}

func readChecks(ctx context.Context, account accounts.Account, cluster model.Cluster, all []fleet.Check) []model.Reading {
	readings := make([]model.Reading, len(all))
	observe.Each(len(all), batchReaders, func(i int) { readings[i] = checks.Read(ctx, account, cluster, all[i]) })
	return readings
}

// tally is a check's reads up to the end of one attempt.
type tally struct {
	Streak  model.Streak `json:"streak"`
	Attempt int32        `json:"attempt"`
}

// AwaitCheck reads a check once in each attempt, until it has a result. The
// reads so far travel in the heartbeat, which outlives a worker and adds nothing to history.
func (a *Activities) AwaitCheck(ctx context.Context, in model.CheckPoll) (model.Reading, error) {
	rules := plan.RulesOf(in.Check)
	begins := in.Since.Add(rules.Delay)
	if left := begins.Sub(a.Now()); rules.Delay > 0 && left > 0 {
		return model.Reading{}, again(fmt.Sprintf("%s is first read %s after the change", model.CheckSubject(in.Check.Name), rules.Delay), left)
	}
	account, err := a.Accounts.Get(in.Cluster.Provider, in.Cluster.Account)
	if err != nil {
		return model.Reading{}, err
	}
	attempt := activity.GetInfo(ctx).Attempt
	var last tally
	// An attempt that was lost may have read a fail, so the count starts again after one.
	if activity.GetHeartbeatDetails(ctx, &last) != nil || last.Attempt != attempt-1 {
		last = tally{}
	}
	stop := keepAlive(ctx)
	reading := checks.Read(ctx, account, in.Cluster, in.Check)
	stop()
	if ctx.Err() != nil {
		return model.Reading{}, ctx.Err() // a worker that is stopping has seen nothing of the cluster
	}
	streak := plan.Extend(last.Streak, reading)
	elapsed := a.Now().Sub(begins)
	if rules.Concluded(streak, elapsed) {
		return lastReading(reading, in.FailIfUnmet)
	}
	activity.RecordHeartbeat(ctx, tally{streak, attempt})
	if reading.Passed() {
		return model.Reading{}, again(fmt.Sprintf("%s has passed %d of %d reads in a row", reading.Subject, streak.Count, rules.Passes), rules.Interval)
	}
	return model.Reading{}, again(reading.String(), min(max(rules.Interval, reading.RetryAfter), rules.Timeout-elapsed))
}

// AwaitNodes reads the pools' nodes until all show their wishes, or the poll's time is up.
func (a *Activities) AwaitNodes(ctx context.Context, in model.NodesPoll) (model.Reading, error) {
	defer keepAlive(ctx)()
	account, err := a.Accounts.Get(in.Cluster.Provider, in.Cluster.Account)
	if err != nil {
		return model.Reading{}, err
	}
	readings := append(checks.Pools(ctx, account, in.Cluster, in.Pools), checks.Written(ctx, account, in.Cluster, in.Written)...)
	worst, left := plan.Worst(readings...), in.Poll.Deadline.Sub(a.Now())
	switch {
	case ctx.Err() != nil:
		return model.Reading{}, ctx.Err()
	case worst.Passed() || worst.Final || left <= 0:
		return lastReading(worst, in.Poll.FailIfUnmet)
	}
	return model.Reading{}, again(worst.String(), max(min(max(a.pollGap(in.Poll), worst.RetryAfter), left), time.Second))
}

func lastReading(reading model.Reading, failIfUnmet bool) (model.Reading, error) {
	if failIfUnmet && !reading.Passed() {
		return model.Reading{}, unmet(reading.String(), reading)
	}
	return reading, nil
}
