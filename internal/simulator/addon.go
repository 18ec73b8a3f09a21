package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"
)

// addon is the last change made to an add-on, from which its state at any later time follows.
type addon struct {
	Addon              // what it becomes
	before   Addon     // what the change met
	during   string    // its health until it settles
	staleTil time.Time // reads may show before until then
	settles  time.Time
	revision int // Helm's
	started  time.Time
	earlier  []Addon // the revisions that Helm keeps besides the newest, oldest first

	lastHealth string // before a removal; IBM may show it again just after the next enable
}

func (a *addon) at(now time.Time) Addon {
	state := a.Addon
	if now.Before(a.settles) {
		state.Health, state.Code = a.during, ""
	}
	if state.Health == Absent {
		return Addon{Name: a.Name, Health: Absent}
	}
	return state
}

// history is what earlier becomes with the next change. An uninstall deletes it.
func (a *addon) history(now time.Time) []Addon {
	if state := a.at(now); state.Health != Absent {
		return append(a.earlier, state)
	}
	return nil
}

// Busy reports whether a change is under way.
func (a Addon) Busy() bool {
	return a.Health == Pending || a.Health == Updating || a.Health == Removing
}

func (a Addon) check() error {
	if a.Name == "" {
		return errors.New("an add-on needs a name")
	}
	if !slices.Contains([]string{"", Normal, Warning, Critical, Pending, Updating, Absent}, a.Health) {
		return fmt.Errorf("add-on %q: health %q is not normal, warning, critical, pending, updating or absent", a.Name, a.Health)
	}
	return nil
}

// record finds an add-on even after its removal. A Rancher app is known by namespace and release.
func (cl *cluster) record(like Addon) *addon {
	for _, a := range cl.addons {
		if a.Namespace == like.Namespace && a.Release == like.Release && (like.Release != "" || a.Name == like.Name) {
			return a
		}
	}
	return nil
}

func (cl *cluster) stateOf(like Addon, now time.Time) Addon {
	if a := cl.record(like); a != nil {
		return a.at(now)
	}
	return Addon{Name: like.Name, Health: Absent}
}

func (cl *cluster) has(name string, now time.Time) bool {
	return slices.ContainsFunc(cl.listed(now), func(a *addon) bool { return a.Name == name })
}

func (cl *cluster) busy(now time.Time) bool {
	return slices.ContainsFunc(cl.addons, func(a *addon) bool { return a.at(now).Busy() })
}

func (cl *cluster) listed(now time.Time) []*addon {
	return slices.DeleteFunc(slices.Clone(cl.addons), func(a *addon) bool { return a.at(now).Health == Absent })
}

func (cl *cluster) ensure(like Addon) *addon {
	a := cl.record(like)
	if a == nil {
		a = &addon{Addon: Addon{Name: like.Name, Health: Absent}}
		cl.addons = append(cl.addons, a)
	}
	return a
}

// place puts an add-on into a cluster with no request.
func (s *Simulator) place(cl *cluster, spec Addon, now time.Time) *addon {
	spec.Health = cmp.Or(spec.Health, Normal)
	if cl.Cloud == CloudRancher {
		spec = s.rancherApp(spec)
	}
	a := cl.ensure(spec)
	earlier := a.history(now)
	*a = addon{Addon: spec, before: Addon{Health: Absent}, during: Pending, started: now.Add(-spec.Age), settles: now.Add(spec.BusyFor), revision: a.revision + 1, earlier: earlier}
	a.BusyFor, a.Age = 0, 0
	if cl.Cloud == CloudRancher && spec.BusyFor > 0 {
		s.startOperation(cl, helmOperation{action: "install", app: spec, created: now, ends: a.settles})
	}
	return a
}

// change starts an install or an update, as the faults bend it.
func (s *Simulator) change(c *call, w *Write, next Addon) {
	if s.dropped(c, w) {
		return
	}
	a := c.cluster.ensure(next)
	next.Health, next.Code = Normal, ""
	took, stale := s.upgradeTime(c.cluster, next), s.world.Timings.StaleHealth
	if w.Companion {
		took = 0
	}
	if f := s.strike(c, w, BadVersion); f != nil {
		next.Health, next.Code = Critical, f.Code
	}
	if f := s.strike(c, w, SlowChange); f != nil {
		took += f.Delay
	}
	if f := s.strike(c, w, StaleHealth); f != nil {
		stale = f.Delay
	}
	a.before, a.during, a.earlier = a.at(c.now), Updating, a.history(c.now)
	if a.before.Health == Absent {
		a.during, a.revision = Pending, 0
	}
	a.Addon, a.staleTil, a.settles = next, c.now.Add(stale), c.now.Add(took)
	a.started = c.now
	a.revision++
	w.Applied, w.After, w.Settles = true, next, a.settles
}

// remove starts a removal. Asking again does not make it take longer.
func (s *Simulator) remove(c *call, w *Write, a *addon) {
	if w.Before.Health == Absent || w.Before.Health == Removing || s.dropped(c, w) {
		return
	}
	took := s.world.Timings.Removal
	if f := s.strike(c, w, SlowChange); f != nil {
		took += f.Delay
	}
	a.before, a.lastHealth = w.Before, w.Before.Health
	a.Health, a.during, a.staleTil, a.settles = Absent, Removing, c.now, c.now.Add(took)
	w.Applied, w.After, w.Settles = true, a.at(a.settles), a.settles
}

// upgradeTime depends on the seed and the change alone, not on the order in which requests arrive.
func (s *Simulator) upgradeTime(cl *cluster, next Addon) time.Duration {
	t := s.world.Timings
	if t.UpgradeMax <= t.Upgrade {
		return t.Upgrade
	}
	hash := fnv.New64a()
	_, _ = fmt.Fprintln(hash, cl.ID, next.Name, next.Version)
	dice := rand.New(rand.NewPCG(s.world.Seed, hash.Sum64()))
	return t.Upgrade + time.Duration(dice.Int64N(int64(t.UpgradeMax-t.Upgrade)))
}
