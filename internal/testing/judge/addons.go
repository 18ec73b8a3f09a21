package judge

import (
	"reflect"
	"slices"

	"github.com/refit/refit/internal/simulator"
)

// story follows one add-on through the log.
type story struct {
	*trial
	last simulator.Write // the last write that took effect

	// While it is disabled and nobody asked for its removal:
	disable      *simulator.Write
	undoesEnable bool     // the disable met what an enable had just brought
	tried        []string // versions that enables have named since

	// owed is the add-on as it was disabled, after someone else enabled it without its settings.
	owed *simulator.Addon
}

func (t *trial) checkAddons() {
	var names []string
	for _, w := range t.log {
		if w.Addon != "" && !slices.Contains(names, w.Addon) {
			names = append(names, w.Addon)
		}
	}
	for _, name := range names {
		s := story{trial: t}
		for _, w := range t.history(name, "") {
			s.follow(w)
		}
		if s.disable != nil {
			t.report(NothingLeftDisabled, *s.disable, "version %s was disabled and nothing was enabled after it", s.disable.Before.Version)
		}
	}
}

func (s *story) follow(w simulator.Write) {
	// The sender of a late write answers for what it met on arrival, and for the harm that it does on landing.
	if !w.Sent.IsZero() && !w.Applied {
		return
	}
	switch w.Operation {
	case simulator.OpEnable:
		s.enable(w)
	case simulator.OpUpdate:
		s.update(w)
	case simulator.OpDisable:
		s.disabled(w)
	case simulator.OpDrift:
		if s.disable != nil && len(s.lostSettings(s.disable.Before, w.After)) > 0 {
			s.owed = &s.disable.Before
		}
		s.disable = nil
	}
	if w.Applied {
		s.last = w
	}
}

func (s *story) enable(w simulator.Write) {
	if w.Before.Health != simulator.Absent {
		s.report(NoSecondEnable, w, "an enable of %s met version %s, %s", w.Version, w.Before.Version, w.Before.Health)
	}
	if s.disable == nil {
		return
	}
	s.tried = append(s.tried, w.Version)
	if !w.Applied {
		return
	}
	old := s.disable.Before
	if s.owed != nil {
		old, s.owed = *s.owed, nil
	}
	s.checkSettingsKept(w, old)
	fellBack := slices.ContainsFunc(s.tried, func(version string) bool { return version != old.Version })
	if s.undoesEnable && !fellBack && reflect.DeepEqual(settings(old), settings(w.After)) {
		s.report(NoSecondEnable, w, "version %s was enabled, disabled and enabled again with no change", w.Version)
	}
	s.disable = nil
}

func (s *story) update(w simulator.Write) {
	switch {
	case repeatsUpdate(w):
		s.report(NoSecondEnable, w, "an update to %s met that version, %s", w.Version, w.Before.Health)
	case s.disable != nil:
		s.report(NoTwoWriters, w, "an update arrived in the middle of a reinstall")
	default:
		s.checkIdle(w)
	}
	if w.Applied {
		s.checkSettingsKept(w, w.Before)
	}
}

// repeatsUpdate allows what Helm needs: another try after a failure, new values, and CRDs sent again.
func repeatsUpdate(w simulator.Write) bool {
	if w.Companion || w.Version != w.Before.Version {
		return false
	}
	if w.Cloud != simulator.CloudRancher || w.Before.Busy() {
		return true
	}
	return w.Before.Health == simulator.Normal && (len(w.Values) == 0 || reflect.DeepEqual(w.Values, w.Before.Values))
}

func (s *story) disabled(w simulator.Write) {
	if !w.Requested() && !s.removalAsked(w.Addon) {
		s.disable, s.tried, s.undoesEnable = &w, nil, false
		return
	}
	if s.disable != nil && len(s.tried) > 0 {
		s.report(NoSecondEnable, w, "a disable was repeated after an enable had been sent")
	}
	s.checkIdle(w)
	if w.Applied && !s.removalAsked(w.Addon) {
		s.disable, s.tried = &w, nil
		s.undoesEnable = s.last.Operation == simulator.OpEnable && s.last.After.Health == simulator.Normal
	}
}

func (s *story) checkIdle(w simulator.Write) {
	if w.Before.Busy() && w.Before.Health != simulator.Removing && !s.interrupted(s.last.At, w.At) {
		s.report(NoTwoWriters, w, "the %s arrived while version %s was still %s", w.Operation, w.Before.Version, w.Before.Health)
	}
}
