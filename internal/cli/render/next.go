package render

import (
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

// nextCommandsOf has none for an earlier run, as `starter rollback NAME` would put back a later one.
func nextCommandsOf(r remote.Rollout) []model.NextCommand {
	if r.Superseded {
		return nil
	}
	return model.NextCommands(model.Report{Progress: r.Progress, Clusters: r.Clusters}, r.RunID)
}

// nextCommands wraps no command, so that each can be pasted.
func (p *page) nextCommands(r remote.Rollout) {
	for i, next := range nextCommandsOf(r) {
		if i == 0 {
			p.gap()
			p.line(0, strong, "Next:")
		}
		p.lines = append(p.lines, "  "+next.Command)
		p.line(6, faint, "%s", next.Purpose)
	}
}
