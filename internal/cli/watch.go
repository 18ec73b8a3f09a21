package cli

import (
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/cli/render"
)

func newWatchCommand(a *app) *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "watch NAME",
		Short: "Follow a rollout to its end",
		Long: `Follow a rollout to its end. A terminal gets a live view. Elsewhere, or with
--verbose, it prints one line for each event since the run began. It exits 0 if
the run succeeded, 3 if it is still running, and otherwise 1.`,
		Example:           "  starter watch platform",
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeRollouts,
		RunE: func(cmd *cobra.Command, args []string) error {
			rollout, err := a.findRollout(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return a.watch(cmd.Context(), rollout, timeout)
		},
	}
	timeoutFlag(cmd, &timeout)
	return cmd
}

func (a *app) watch(ctx context.Context, rollout remote.Rollout, timeout time.Duration) error {
	if !rollout.Open {
		return a.rolloutResult(rollout)
	}
	ctx, cancel := withTimeout(ctx, timeout)
	defer cancel()
	a.sayLink(rollout.Link)
	follow := a.followPlainly
	if a.console.Live() && !a.verbose {
		follow = a.followLive
	}
	rollout, err := follow(ctx, rollout)
	if err != nil {
		return err
	}
	a.console.Say("")
	return a.rolloutResult(rollout)
}

// withTimeout takes zero for no limit.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

func (a *app) sayLink(link string) {
	if link != "" {
		a.console.Say("Web UI: %s", link)
	}
}

func (a *app) followPlainly(ctx context.Context, rollout remote.Rollout) (remote.Rollout, error) {
	var story render.Story
	return a.temporal.Follow(ctx, rollout, a.verbose, func(r remote.Rollout) {
		r.Events = a.temporal.EventsAfter(ctx, r, story.LastEvent())
		a.sayAll(story.Next(r, a.now()))
	})
}

func (a *app) sayAll(lines []string) {
	for _, line := range lines {
		a.console.Say("%s", line)
	}
}

func (a *app) followLive(ctx context.Context, rollout remote.Rollout) (remote.Rollout, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	view := liveView{rollout: rollout, now: a.now, stop: stop}
	program := tea.NewProgram(view, tea.WithInput(a.console.In), tea.WithOutput(a.console.Err), tea.WithoutSignalHandler(), tea.WithFPS(10))
	followed := make(chan error, 1)
	warnings := render.WarningsAfter(rollout)
	go func() {
		var err error
		rollout, err = a.temporal.Follow(ctx, rollout, false, func(r remote.Rollout) {
			for _, line := range warnings.Next(a.temporal.EventsAfter(ctx, r, warnings.LastEvent())) {
				program.Send(tea.Println(line)())
			}
			program.Send(r)
		})
		program.Send(watchEnded{})
		followed <- err
	}()
	_, err := program.Run()
	stop()
	err = errors.Join(err, <-followed)
	return rollout, err
}

type watchEnded struct{}

// liveView is the bubbletea model. It leaves the screen clear for the closing table.
type liveView struct {
	rollout remote.Rollout
	now     func() time.Time
	stop    func()
	size    tea.WindowSizeMsg
	ended   bool
}

func (v liveView) Init() tea.Cmd { return nil }

func (v liveView) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case remote.Rollout:
		v.rollout = msg
	case tea.WindowSizeMsg:
		v.size = msg
	case tea.KeyPressMsg:
		if key := msg.String(); key == "ctrl+c" || key == "q" {
			v.stop()
		}
	case watchEnded:
		v.ended = true
		return v, tea.Quit
	}
	return v, nil
}

func (v liveView) View() tea.View {
	if v.ended || v.size.Width == 0 {
		return tea.NewView("")
	}
	return tea.NewView(render.Live(v.rollout, v.now(), v.size.Width, v.size.Height))
}
