package plan

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

const clusterSubject = "cluster"

// heedState holds back all that is planned for a cluster whose state allows no change.
func (p *builder) heedState(cluster model.Cluster) {
	p.Suspect = p.Suspect && !cluster.OutOfService
	hasWork := p.HasChanges() || len(p.Refusals) > 0
	switch {
	case len(p.Addons) == 0 && TakesPools(cluster, p.Pools):
	case cluster.Unfit != "" && hasWork:
		// What was read from it may itself come of its state, so that is the one reason given.
		p.Plan = model.Plan{Unmanaged: p.Unmanaged, Suspect: p.Suspect}
		p.refuse(clusterSubject, cluster.Unfit)
	case cluster.Unfit != "":
		p.note(clusterSubject, cluster.Unfit)
	case hasWork:
		p.Wait = cluster.Busy
	}
}

// TakesPools reports whether a cluster that is not ready takes these changes all the same.
// It must be possible to take back the change that made it so, but nothing new is put on its nodes.
func TakesPools(cluster model.Cluster, changes []model.PoolChange) bool {
	adds := slices.ContainsFunc(changes, func(c model.PoolChange) bool { return len(c.Edits) > 0 && !c.TakesBack })
	takesBack := slices.ContainsFunc(changes, func(c model.PoolChange) bool { return c.TakesBack })
	return !adds && (cluster.Updating || cluster.Faltering && takesBack)
}
