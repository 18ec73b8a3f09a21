// Package drift is the DriftCheck workflow. It only reads, so it takes no lock and starts no rollout.
package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	batchSize   = 25
	mostBatches = 12
	// mostSent keeps the settings that one workflow task sends well under the 4 MB that a message may hold.
	mostSent = 1 << 20
	// readWithin bounds a listing or a batch, its wait behind rollouts included.
	readWithin = 10 * time.Minute
)

// Input is what the schedule stores, and what a check hands itself when it continues as new.
type Input struct {
	model.RolloutInput
	State *check `json:"state,omitempty"`
}

// check is all that crosses a continue-as-new.
type check struct {
	Features model.Features      `json:"features,omitzero"`
	Sources  []model.Source      `json:"sources,omitempty"`
	Wishes   []model.Wishes      `json:"wishes,omitempty"`
	Settings model.SettingsTable `json:"settings,omitempty"`
	// Abandoned and Spare are as in model.Discovered.
	Abandoned map[string][]string `json:"abandoned,omitempty"`
	Spare     map[string][]string `json:"spare,omitempty"`
	// Unread is sorted by account.
	Unread []model.Selected `json:"unread,omitempty"`
	Found  model.Drift      `json:"found"`
}

// Run lists a fleet, reads each cluster once, and tells the webhook of drift or failing checks.
func Run(ctx workflow.Context, in Input) (model.Drift, error) {
	if in.State == nil {
		in.State = list(ctx, in.RolloutInput)
	}
	c := in.State
	c.read(ctx)
	switch {
	case ctx.Err() != nil:
		return c.Found, ctx.Err()
	case len(c.Unread) > 0:
		in.Fleet.Targets = nil // the state holds all that they said
		return c.Found, flow.ContinueAsNew(ctx, in)
	}
	c.Found.CheckedAt = workflow.Now(ctx)
	flow.UpsertMemo(ctx, map[string]any{model.DriftMemo: c.Found})
	switch c.Found.Verdict() {
	case model.VerdictDrift:
		c.announce(ctx, in.Fleet.Name, model.EventDrift, "drift")
	case model.VerdictFailing:
		c.announce(ctx, in.Fleet.Name, model.EventChecksFailed, "failing checks")
	case model.VerdictUnknown:
		return c.Found, store.Failure(string(model.VerdictUnknown), c.Found.Summary(), c.Found)
	}
	return c.Found, nil
}

func list(ctx workflow.Context, in model.RolloutInput) *check {
	var found model.Discovered
	call := flow.Call{Step: "list the clusters and read the catalog", Queue: flow.Queue(ctx), Priority: flow.ReadPriority, Within: readWithin}
	if err := workflow.ExecuteActivity(call.On(ctx), flow.Do.ListClusters, model.RolloutInput{Fleet: in.Fleet}).Get(ctx, &found); err != nil {
		found.Refusal = store.Message(err)
	}
	inventory := found.Inventory
	c := &check{Features: found.Features, Sources: inventory.Sources, Wishes: inventory.Selection.Wishes, Settings: found.Settings, Unread: inventory.Selection.Clusters}
	c.Abandoned, c.Spare = found.Abandoned, found.Spare
	if c.Found.Outages = inventory.Outages; found.Refusal != "" {
		c.Found.Outages = []string{"the fleet: " + found.Refusal}
	}
	slices.SortStableFunc(c.Unread, byAccount)
	return c
}

func byAccount(a, b model.Selected) int {
	return cmp.Or(strings.Compare(a.Cluster.Provider, b.Cluster.Provider), strings.Compare(a.Cluster.Account, b.Cluster.Account))
}

// read returns once every cluster has been read, or the history is long. It reads at least one batch, so that each run gets further.
func (c *check) read(ctx workflow.Context) {
	atOnce := min(max(mostSent/(c.Settings.Size()+1), 1), mostBatches)
	readers := workflow.NewWaitGroup(ctx)
	for range atOnce {
		readers.Go(ctx, func(ctx workflow.Context) {
			for more := true; more && len(c.Unread) > 0; more = ctx.Err() == nil && !flow.HistoryIsLong(ctx) {
				c.readBatch(ctx, c.takeBatch())
			}
		})
	}
	readers.Wait(ctx)
}

func (c *check) takeBatch() model.DriftBatch {
	first := c.Unread[0]
	batch := model.DriftBatch{Catalog: model.SourceOf(c.Sources, first.Cluster).Catalog, Wishes: map[int]model.Wishes{}, Settings: model.SettingsTable{}}
	batch.Abandoned, batch.Spare = c.Abandoned, c.Spare
	for ; len(c.Unread) > 0 && len(batch.Clusters) < batchSize && byAccount(first, c.Unread[0]) == 0; c.Unread = c.Unread[1:] {
		selected := c.Unread[0]
		wishes := c.Wishes[selected.Wishes]
		batch.Clusters, batch.Wishes[selected.Wishes] = append(batch.Clusters, selected), wishes
		for _, wish := range wishes.Addons {
			batch.Settings.Share(c.Settings, wishes.SettingsKeys[wish.Name])
		}
	}
	return batch
}

func (c *check) readBatch(ctx workflow.Context, batch model.DriftBatch) {
	first := batch.Clusters[0].Cluster
	call := flow.Call{
		Step:  fmt.Sprintf("read %s, from %s", text.Count(len(batch.Clusters), "cluster"), first.Name),
		Queue: flow.QueueOf(ctx, first), Priority: flow.ReadPriority, Within: readWithin,
	}
	var found model.Drift
	if err := workflow.ExecuteActivity(call.On(ctx), flow.Do.ReadDrift, batch).Get(ctx, &found); err != nil {
		found = model.Drift{Total: len(batch.Clusters)}
		for _, selected := range batch.Clusters {
			found.Note(selected.Cluster, model.DriftUnreadable, store.Message(err))
		}
	}
	c.Found.Add(found)
}

func (c *check) announce(ctx workflow.Context, name, event, what string) {
	message := model.Message{
		Text:  fmt.Sprintf("Schedule %s found %s: %s", name, what, c.Found.Summary()),
		Event: event, Rollout: name, RunID: workflow.GetInfo(ctx).FirstRunID, Reason: c.Found.Summary(), Command: "starter schedule show " + name,
	}
	for _, finding := range c.Found.Findings {
		message.Details = append(message.Details, finding.String())
	}
	for _, outage := range c.Found.Outages {
		message.Details = append(message.Details, "Could not read "+outage)
	}
	flow.Announce(ctx, c.Features, message)
}
