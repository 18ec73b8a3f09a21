package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
)

// runOrigin is what is known of the rollout or repair that started some changes.
type runOrigin struct {
	runID, by string
	// waves and approvers are by cluster workflow ID, and by wave.
	waves, approvers map[string]string
}

// addOrigin finds out from the rollout what the first two releases, and their starters, did not tell a change.
func (r *changeReader) addOrigin(ctx context.Context, change *model.Change, run *workflowpb.WorkflowExecutionInfo) error {
	root, origin := run.GetRootExecution(), &change.Origin
	change.Scheduled = strings.HasPrefix(root.GetWorkflowId(), model.ScheduleID(""))
	if origin.By != "" || origin.RunID != "" && change.Scheduled {
		return nil
	}
	found, known := r.origins[root.GetRunId()]
	if !known {
		var err error
		if found, err = r.findOrigin(ctx, run); err != nil && !IsNotFound(err) && !errors.Is(err, ErrNoRun) {
			return fmt.Errorf("find out who started %s: %w", change.Run.WorkflowID, err)
		}
		r.origins[root.GetRunId()] = found
	}
	origin.RunID, origin.By = cmp.Or(origin.RunID, found.runID), found.by
	if origin.Wave == "" {
		origin.Wave = found.waves[run.GetParentExecution().GetWorkflowId()]
		origin.ApprovedBy = found.approvers[origin.Wave]
	}
	return nil
}

// findOrigin returns what it has learned even with an error, as a run may have passed its retention.
func (r *changeReader) findOrigin(ctx context.Context, change *workflowpb.WorkflowExecutionInfo) (found runOrigin, err error) {
	parent := change.GetParentExecution()
	if parent == nil {
		return found, nil
	}
	cluster, err := r.client.DescribeWorkflowExecution(ctx, parent.GetWorkflowId(), parent.GetRunId())
	if err != nil {
		return found, err
	}
	parent = cluster.GetWorkflowExecutionInfo().GetParentExecution()
	if parent == nil {
		return runOrigin{by: startedBy(r.payloads, cluster)}, nil // a repair
	}
	run, err := FindRun(ctx, r.client, r.payloads, model.RolloutName(parent.GetWorkflowId()), parent.GetRunId())
	if err != nil {
		return found, err
	}
	found = runOrigin{runID: run.ID, waves: map[string]string{}, approvers: map[string]string{}}
	if found.by, err = readStartedBy(ctx, r.client, r.payloads, run); err != nil {
		return found, err
	}
	approver := ""
	for _, wave := range run.Progress.Waves {
		approver = cmp.Or(wave.ApprovedBy, approver)
		found.approvers[wave.Name] = approver
	}
	report, err := ReadReport(ctx, r.client, r.payloads, run)
	for _, c := range report.Clusters {
		found.waves[c.WorkflowID] = c.Wave
	}
	return found, err
}

func readStartedBy(ctx context.Context, c client.Client, payloads converter.DataConverter, run Run) (string, error) {
	first, err := c.DescribeWorkflowExecution(ctx, model.RolloutID(run.Name), run.ID)
	if IsNotFound(err) {
		return "", nil
	}
	return startedBy(payloads, first), err
}

// The first two releases named the operator only in the run's summary, in these words and as Markdown.
var (
	summaryOfOperator = regexp.MustCompile(`, (?:started )?by (.*)$`)
	markdownEscape    = regexp.MustCompile(`\\(.)`)
)

func startedBy(payloads converter.DataConverter, described *workflowservice.DescribeWorkflowExecutionResponse) string {
	var summary string
	_ = payloads.FromPayload(described.GetExecutionConfig().GetUserMetadata().GetSummary(), &summary) // then nobody is named
	if match := summaryOfOperator.FindStringSubmatch(summary); match != nil {
		return markdownEscape.ReplaceAllString(match[1], "$1")
	}
	return ""
}
