package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// acceptControls registers the updates. No handler blocks, so none is ever cut short.
func (r *rollout) acceptControls(ctx workflow.Context) error {
	for _, action := range []string{model.Approve, model.Pause, model.Resume, model.Abort, model.Skip} {
		handle := func(ctx workflow.Context, c model.Control) (string, error) { return r.control(ctx, action, c), nil }
		validate := func(c model.Control) error { return r.validate(action, c) }
		if err := workflow.SetUpdateHandlerWithOptions(ctx, action, handle, workflow.UpdateHandlerOptions{Validator: validate}); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) validate(action string, c model.Control) (err error) {
	switch {
	case r.closed:
		return errors.New("the rollout has just ended")
	case action == model.Skip:
		_, err = r.skippable(c.Target)
	case r.Stop != "" && action != model.Abort:
		return fmt.Errorf("the rollout is %s, and starts nothing more", r.Stop)
	case action == model.Approve:
		err = r.mayApprove(c)
	}
	return err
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
		outcome, repeated = r.skip(ctx, c)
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

func (r *Roster) approvable(target string) (string, error) {
	var names []string
	for _, wave := range r.Policy.Waves {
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
	return "", fmt.Errorf("no wave %q needs approval; these do: %s", target, strings.Join(names, ", "))
}

func (r *Roster) approve(c model.Control) (outcome string, repeated bool) {
	name, _ := r.approvable(c.Target) // validated
	repeated = r.Approvals[name] != ""
	r.Approvals[name] = cmp.Or(r.Approvals[name], c.By)
	return fmt.Sprintf("wave %s approved by %s", name, r.Approvals[name]), repeated
}

func (r *Roster) abort(c model.Control) (outcome string, repeated bool) {
	if repeated = r.Stop == model.Aborted; !repeated {
		r.HaltedBefore = r.Stop == model.Halted
		r.Stop, r.Reason = model.Aborted, strings.TrimSuffix("aborted by "+c.By+"; "+r.Reason, "; ")
	}
	return r.Reason + ": nothing more starts, and a reinstall under way finishes", repeated
}
