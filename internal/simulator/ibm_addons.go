package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
)

func (s *Simulator) ibmDefaultVersion(name string) string {
	release, _ := s.clouds[CloudIBM].release("", name, "")
	return release.Version
}

func (s *Simulator) ibmCatalog(*call) reply {
	return ok(mapped(s.clouds[CloudIBM].catalog, func(r Release) object {
		entry := object{
			"name": r.Name, "version": r.Version, "targetVersion": s.ibmDefaultVersion(r.Name),
			"supportedKubeRange": r.KubeRange, "supportedOCPRange": r.OCPRange,
		}
		if r.Options != "" {
			entry["installOptionsTemplate"] = object{"content": r.Options, "immutable": false}
		}
		return sparse(entry)
	}))
}

func (s *Simulator) ibmAddons(c *call) reply {
	listed := c.cluster.listed(c.now)
	if len(listed) == 0 && s.world.IBM.NullWhenEmpty {
		return ok(nil)
	}
	return ok(mapped(listed, func(a *addon) object {
		shown := s.ibmShown(a, c.now)
		state, status := ibmHealth(shown, a.Version)
		release, _ := s.clouds[CloudIBM].release("", a.Name, shown.Version)
		return sparse(object{
			"name": a.Name, "version": cmp.Or(release.ListedAs, shown.Version), "targetVersion": s.ibmDefaultVersion(a.Name), "options": shown.Options,
			"allowed_upgrade_versions": s.ibmUpgrades(shown), "healthState": state, "healthStatus": status, "deprecated": release.Deprecated,
		})
	}))
}

// ibmShown is what IBM says of an add-on, which lags behind the truth.
func (s *Simulator) ibmShown(a *addon, now time.Time) Addon {
	shown := a.at(now)
	if shown.Health == Updating && s.world.Timings.LateVersion {
		shown.Version = cmp.Or(a.before.Version, shown.Version)
	}
	stale := now.Before(a.staleTil)
	switch {
	case shown.Health == Removing && !s.world.IBM.ShowRemoval, stale && a.before.Health != Absent:
		shown.Health, shown.Code = a.before.Health, a.before.Code
	case stale:
		shown.Health, shown.Code = cmp.Or(a.lastHealth, Pending), ""
	}
	return shown
}

func ibmHealth(a Addon, goal string) (state, status string) {
	const more = " For more info: http://ibm.biz/addon-state (%s)"
	switch a.Health {
	case Pending:
		return "", "Enabling"
	case Removing:
		return "", "Disabling"
	case Updating:
		return Updating, "Updating to version " + goal
	case Normal:
		return Normal, fmt.Sprintf("Addon Ready."+more, "H1500")
	case Warning:
		return Warning, fmt.Sprintf("Addon Partially Ready."+more, cmp.Or(a.Code, "H1501"))
	}
	return Critical, fmt.Sprintf("Addon Not Ready."+more, cmp.Or(a.Code, "H1502"))
}

func (s *Simulator) ibmUpgrades(a Addon) []string {
	var versions []string
	for _, r := range s.clouds[CloudIBM].catalog {
		if r.Name == a.Name && slices.Contains(r.From, a.Version) {
			versions = append(versions, r.Version)
		}
	}
	return versions
}

func (s *Simulator) ibmPatchAddons(c *call) handler {
	var body struct {
		Addons []struct {
			Name    string `json:"name"`
			Version string `json:"version"`
			Options string `json:"options"`
		} `json:"addons"`
		Enable bool `json:"enable"`
		Update bool `json:"update"`
	}
	c.decode(&body)
	operation, check, apply := OpDisable, s.ibmCheckDisable, s.ibmDisable
	switch {
	case body.Enable:
		operation, check, apply = OpEnable, s.ibmCheckEnable, s.ibmEnable
	case body.Update:
		operation, check, apply = OpUpdate, s.ibmCheckUpdate, s.ibmUpdate
	}
	for _, a := range body.Addons {
		if operation != OpDisable {
			a.Version = cmp.Or(a.Version, s.ibmDefaultVersion(a.Name))
		}
		c.write(Write{Operation: operation, Addon: a.Name, Version: a.Version, Options: a.Options})
	}
	if len(c.writes) == 0 {
		c.write(Write{Operation: operation})
	}
	return s.inIBMCluster(func(c *call) reply {
		if (body.Enable && body.Update) || slices.ContainsFunc(c.writes, func(w *Write) bool { return w.Addon == "" }) {
			return ibmError(http.StatusBadRequest, "", "Name each add-on, and do not set both enable and update.")
		}
		for _, w := range c.writes {
			if refusal := cmp.Or(ibmCheckState(c), check(c, w)); refusal != nil {
				return *refusal
			}
		}
		if s.world.IBM.RefuseWhileBusy && c.cluster.busy(c.now) {
			return ibmError(http.StatusConflict, "", "Another add-on operation is in progress on this cluster.")
		}
		for _, w := range c.writes {
			apply(c, w)
		}
		return jsonReply(cmp.Or(s.world.IBM.PatchStatus, http.StatusOK), object{})
	})
}

func ibmRefusal(status int, code, format string, args ...any) *reply {
	return new(ibmError(status, code, fmt.Sprintf(format, args...)))
}

func (s *Simulator) ibmCheckEnable(c *call, w *Write) *reply {
	release, known := s.clouds[CloudIBM].release("", w.Addon, w.Version)
	switch {
	case c.now.Before(c.cluster.readyAt):
		return ibmRefusal(http.StatusBadRequest, "E7b85", "The cluster is not fully deployed. Enable the add-on in a few minutes.")
	case w.Before.Health == Removing && s.world.IBM.IgnoreEnableWhileRemoving:
		return nil
	case w.Before.Health == Removing, w.Before.Health != Absent && w.Before.Version == w.Version:
		return ibmRefusal(http.StatusConflict, "E4d8b", "The add-on %s is already installed.", w.Addon)
	case w.Before.Health != Absent, !ibmRunsHere(w.Addon, c.cluster):
		return ibmRefusal(http.StatusBadRequest, "Ec98d", "The add-on %s is not supported on this provider.", w.Addon)
	case !known || !release.supports(c.cluster.Cluster):
		return ibmRefusal(http.StatusBadRequest, "", "Version %s of %s is not available for this cluster.", w.Version, w.Addon)
	case yaml.Unmarshal([]byte(w.Options), new(object)) != nil:
		return ibmRefusal(http.StatusBadRequest, "", "The options of %s are not a ConfigMap in YAML.", w.Addon)
	}
	return s.ibmCheckNeeds(c, release)
}

func (s *Simulator) ibmCheckNeeds(c *call, release Release) *reply {
	var missing []object
	for _, name := range release.Needs {
		if !c.cluster.has(name, c.now) && !c.names(name) {
			missing = append(missing, object{"name": name, "version": s.ibmDefaultVersion(name)})
		}
	}
	if len(missing) > 0 {
		return s.ibmDependencies(object{"missingDeps": missing})
	}
	return nil
}

func (s *Simulator) ibmCheckUpdate(c *call, w *Write) *reply {
	release, _ := s.clouds[CloudIBM].release("", w.Addon, w.Version)
	switch {
	case w.Before.Health == Absent:
		return ibmRefusal(http.StatusBadRequest, "", "The add-on %s is not installed.", w.Addon)
	case w.Before.Busy():
		return ibmRefusal(http.StatusConflict, "", "The add-on %s is already being changed.", w.Addon)
	case !slices.Contains(release.From, w.Before.Version) || !release.supports(c.cluster.Cluster):
		return ibmRefusal(http.StatusBadRequest, "", "%s cannot be updated from %s to %s.", w.Addon, w.Before.Version, w.Version)
	}
	return s.ibmCheckNeeds(c, release)
}

func (s *Simulator) ibmCheckDisable(c *call, w *Write) *reply {
	if (w.Before.Health == Absent || w.Before.Health == Removing) && s.world.IBM.RefuseRepeatedDisable {
		return ibmRefusal(http.StatusBadRequest, "", "The add-on %s is not installed.", w.Addon)
	}
	var orphans []object
	for _, a := range c.cluster.listed(c.now) {
		release, _ := s.clouds[CloudIBM].release("", a.Name, a.Version)
		if slices.Contains(release.Needs, w.Addon) && !c.names(a.Name) {
			orphans = append(orphans, object{"name": a.Name, "version": a.Version})
		}
	}
	if len(orphans) > 0 {
		return s.ibmDependencies(object{"orphanedAddons": object{w.Addon: orphans}})
	}
	return nil
}

func (s *Simulator) ibmDependencies(body object) *reply {
	return new(jsonReply(cmp.Or(s.world.IBM.DependencyStatus, http.StatusOK), body))
}

func (c *call) names(addon string) bool {
	return slices.ContainsFunc(c.writes, func(w *Write) bool { return w.Addon == addon })
}

func (s *Simulator) ibmEnable(c *call, w *Write) {
	if w.Before.Health == Absent {
		release, _ := s.clouds[CloudIBM].release("", w.Addon, w.Version)
		s.ibmChange(c, w, Addon{Name: w.Addon, Version: w.Version, Options: cmp.Or(w.Options, release.Options)})
	}
}

func (s *Simulator) ibmUpdate(c *call, w *Write) {
	next := w.Before
	next.Version = w.Version
	if s.world.IBM.UpdateResetsOptions {
		release, _ := s.clouds[CloudIBM].release("", w.Addon, w.Version)
		next.Options = release.Options
	}
	s.ibmChange(c, w, next)
}

func (s *Simulator) ibmDisable(c *call, w *Write) { s.remove(c, w, c.cluster.record(w.target())) }
