package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/refit/refit/internal/cli/planfile"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// savePlan shows a fleet file's plan, and saves it. If there is none to save, no earlier one is left in its place.
func (a *app) savePlan(ctx context.Context, path, out string, detailed bool) error {
	switch {
	case out == stdinPath:
		return errors.New("--out takes the name of a file, as stdout shows the plan")
	case filepath.Clean(out) == filepath.Clean(path):
		return errors.New("--out names the same file as -f, which the plan would replace; name another file")
	}
	removed, err := planfile.Clear(out)
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	planned, err := a.planInto(ctx, path, out)
	if err != nil {
		if removed {
			a.console.Say("The earlier plan in %s was removed, so that it is not applied by mistake.", out)
		}
		return err
	}
	planned.MarkLeftOut()
	defer a.console.Say("Saved the plan. `starter apply %s` runs it, with no confirmation.", text.ShellWord(out))
	return a.planVerdict(planned, detailed)
}

func (a *app) planInto(ctx context.Context, path, out string) (preview.Plan, error) {
	f, err := a.readFleet(path)
	if err != nil {
		return preview.Plan{}, err
	}
	planned, err := a.plan(ctx, model.RolloutInput{Fleet: f}, nil)
	if err != nil {
		return planned, err
	}
	file := planfile.File{SavedAt: a.now().UTC().Truncate(time.Millisecond), SavedBy: operator(), Fleet: f, Plan: planned.Saved()}
	content, err := planfile.Marshal(file)
	if err == nil {
		err = checkPlanSize(file)
	}
	if err == nil {
		err = planfile.Write(out, content)
	}
	if err != nil {
		return planned, fmt.Errorf("save the plan in %s: %w", out, err)
	}
	return planned, nil
}

// applySaved runs a saved plan. It was reviewed, so nothing is asked, and no cloud is read from here.
func (a *app) applySaved(ctx context.Context, path string, options changeOptions) error {
	content, label, err := a.open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := planfile.Read(label, content)
	if err != nil {
		return err
	}
	if !options.dryRun {
		if _, err := a.dial(ctx); err != nil {
			return err
		}
	}
	input := file.Input()
	input.Request.Emergency = options.emergency
	planned := preview.OfSaved(input, a.sharedRules(ctx))
	a.console.Say("The plan was saved by %s at %s.", file.SavedBy, file.SavedAt.Format(time.RFC3339))
	if options.dryRun {
		return a.planResult(planned)
	}
	a.console.Show(render.Plan(planned))
	options.yes = true
	return a.change(ctx, input, options)
}

// fileOrPlan accepts either -f or one argument.
func fileOrPlan(file string, args []string) error {
	switch {
	case len(args) > 1:
		return fmt.Errorf("unexpected argument %q", args[1])
	case len(args) == 1 && file != "":
		return fmt.Errorf("unexpected argument %q: give either a fleet file with -f, or a saved plan", args[0])
	case len(args) == 0 && file == "":
		return errors.New(`required flag "file" not set: give a fleet file with -f FILE, or a saved PLAN`)
	}
	return nil
}
