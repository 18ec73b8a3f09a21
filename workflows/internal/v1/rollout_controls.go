package v1

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// acceptControls registers the updates. No handler blocks, so none is ever cut short.
func (r *rollout) acceptControls(ctx workflow.Context) error {
	for _, action := range []string{model.Approve, model.Pause, model.Resume, model.Abort, model.Skip} {
		handle := func(ctx workflow.Context, c model.Control) (string, error) { return r.control(ctx, action, c), nil }
		validate := func(c model.Control) error { return r.validate(action, c.Target) }
		if err := workflow.SetUpdateHandlerWithOptions(ctx, action, handle, workflow.UpdateHandlerOptions{Validator: validate}); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) validate(action, target string) error {
	switch {
	case r.Closed:
		return errors.New("the rollout has just ended")
	case action == model.Skip:
		_, err := r.skippable(target)
		return err
	case r.Stop != "" && action != model.Abort:
		return fmt.Errorf("the rollout is %s, and starts nothing more", r.Stop)
	case action == model.Approve:
		_, err := r.approvable(target)
		return err
	}
	return nil
}

// control carries out a valid control, and says what came of it. A repeated one changes nothing.
func (r *rollout) control(ctx workflow.Context, action string, c model.Control) string {
	c.Action, c.At, c.By = action, workflow.Now(ctx), text.Clip(cmp.Or(c.By, "unknown"), 100)
	var outcome string
	var repeated bool
	switch action {
	case model.Approve:
		outcome, repeated = r.approve(c)
	case model.Skip:
		outcome, repeated = r.skip(c)
	case model.Pause:
		repeated, r.PausedBy = r.PausedBy != "", cmp.Or(r.PausedBy, c.By)
		outcome = "paused by " + r.PausedBy + ": running clusters finish, and no more start"
	case model.Resume:
		repeated, r.PausedBy = r.PausedBy == "", ""
		outcome = "resumed by " + c.By
	case model.Abort:
		outcome, repeated = r.abort(c)
	}
	if repeated {
		return "already so: " + outcome
	}
	r.Controls, r.news = append(r.Controls, c), true
	r.tell(ctx, "%s", outcome)
	return outcome
}

func (r *rollout) approvable(target string) (string, error) {
	var names []string
	for _, wave := range r.waves {
		if wave.Approval && strings.EqualFold(wave.Name, target) {
			return wave.Name, nil
		}
		if wave.Approval {
			names = append(names, wave.Name)
		}
	}
	if len(names) == 0 {
		return "", errors.New("no wave of this rollout needs approval")
	}
	return "", fmt.Errorf("%q is no wave that needs approval; these do: %s", target, strings.Join(names, ", "))
}

func (r *rollout) approve(c model.Control) (outcome string, repeated bool) {
	name, _ := r.approvable(c.Target) // validated
	if r.Approvals == nil {
		r.Approvals = map[string]string{}
	}
	repeated = r.Approvals[name] != ""
	r.Approvals[name] = cmp.Or(r.Approvals[name], c.By)
	return fmt.Sprintf("wave %s approved by %s", name, r.Approvals[name]), repeated
}

func (r *rollout) abort(c model.Control) (outcome string, repeated bool) {
	if repeated = r.Stop == model.Aborted; !repeated {
		r.HaltedBefore = r.Stop == model.Halted
		r.Stop, r.Reason = model.Aborted, strings.TrimSuffix("aborted by "+c.By+"; "+r.Reason, "; ")
	}
	return r.Reason + ": nothing more starts, and a reinstall under way finishes", repeated
}

func (m *member) waitsForOutcome() bool {
	return m.State == model.Unread || m.State == model.Pending || m.State == model.SetAside || m.State == model.Blocked
}

func (r *rollout) skippable(target string) (*member, error) {
	if !r.Listed {
		return nil, errors.New("the rollout is still listing its clusters; try again in a moment")
	}
	var matches []*member
	var ids, names []string
	for _, m := range r.Members {
		if m.Cluster.Name == target || m.Cluster.ID == target || m.Cluster.Key() == target {
			matches, ids = append(matches, m), append(ids, m.Cluster.Key())
		}
		if m.waitsForOutcome() {
			names = append(names, m.Cluster.Name)
		}
	}
	switch {
	case len(matches) == 0:
		return nil, fmt.Errorf("the rollout has no cluster %q; these can be skipped: %s", target, cmp.Or(text.List(names, 20), "none"))
	case len(matches) > 1:
		return nil, fmt.Errorf("%d clusters are called %s; give one of %s", len(matches), target, text.List(ids, 20))
	case !matches[0].waitsForOutcome() && matches[0].State != model.Skipped:
		return nil, fmt.Errorf("%s is %s, so it is too late to skip it", target, matches[0].State)
	}
	return matches[0], nil
}

func (r *rollout) skip(c model.Control) (outcome string, repeated bool) {
	m, err := r.skippable(c.Target)
	if err != nil {
		return err.Error(), true
	}
	if repeated = m.State == model.Skipped; !repeated {
		m.State, m.Reason, m.RetryAt, r.assigned = model.Skipped, "skipped by "+c.By, time.Time{}, false
	}
	return m.Cluster.Name + " " + m.Reason, repeated
}
