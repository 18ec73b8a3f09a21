package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
)

// FindBan returns the ban on a version of an add-on, under any of the version's spellings.
func FindBan(bans []model.Ban, provider, addon, version string) (model.Ban, bool) {
	for _, ban := range bans {
		if concerns(ban, provider, addon) && banCovers(ban.Version, version) {
			return ban, true
		}
	}
	return model.Ban{}, false
}

func concerns(ban model.Ban, provider, addon string) bool {
	return (ban.Provider == "" || strings.EqualFold(ban.Provider, provider)) && strings.EqualFold(ban.Addon, addon)
}

// banCovers errs towards the ban. One that names no package covers each package of that chart
// or product version. A build such as 5.1.21_506 and its release, 5.1, cover each other, as a
// cloud that is asked for the release picks the build.
func banCovers(banned, version string) bool {
	banned, version = withoutV(banned), withoutV(version)
	chart, _, _ := strings.Cut(version, "+")
	return version != "" && (SameVersion(banned, version) || SameVersion(banned, chart) || SameVersion(banned, withoutV(Upstream(version))) ||
		isBuildOf(banned, version) || isBuildOf(version, banned))
}

func withoutV(version string) string { return strings.TrimPrefix(strings.ToLower(version), "v") }

func isBuildOf(build, release string) bool {
	numbers, _, isBuild := strings.Cut(build, "_")
	return isBuild && (SameVersion(numbers, release) || strings.Count(release, ".") == 1 && strings.HasPrefix(numbers, release+"."))
}

// BannedChanges refuses each change of a plan that could install a version which has been banned since.
// It refuses nothing in a plan that For made under the same bans.
func BannedChanges(p model.Plan, provider string, bans []model.Ban) (refusals []model.Remark) {
	for _, change := range p.Addons {
		if ban, banned := banAgainst(change, provider, bans); banned {
			refusals = append(refusals, model.Remark{Subject: change.Wish.Name, Text: bannedError{ban: ban}.Error()})
		}
	}
	return refusals
}

func banAgainst(c model.AddonChange, provider string, bans []model.Ban) (model.Ban, bool) {
	for _, version := range newVersions(c) {
		if ban, banned := FindBan(bans, provider, c.Wish.Name, version); banned {
			return ban, true
		}
	}
	for _, write := range c.CRDs {
		if ban, banned := FindBan(bans, provider, write.Chart, write.To); banned && write.To != write.From {
			return ban, true
		}
	}
	for _, ban := range bans {
		// Where a write names no version, a ban on a later one suggests that the catalog has moved on.
		_, known := c.Avoids[ban.Version]
		later := CompareVersions(withoutV(ban.Version), withoutV(c.Wish.Version)) > 0
		if c.Rules.Unversioned && c.Route == model.Install && concerns(ban, provider, c.Wish.Name) && later && !known {
			return ban, true
		}
	}
	return model.Ban{}, false
}

// newVersions lists the versions that a change may install. Those on the way to an exact version are left out, as no ban holds them.
func newVersions(c model.AddonChange) (versions []string) {
	if !slices.Contains([]model.Route{model.Install, model.Update, model.Reinstall}, c.Route) {
		return nil
	}
	neverRan := c.Rules.Operations && c.Observed.Health == model.Broken
	if neverRan || !SameVersion(c.Observed.Version, c.Wish.Version) {
		versions = append(versions, c.Wish.Version)
	}
	if c.Asked == "" {
		return versions
	}
	if neverRan && c.Rules.EveryMinor && minorOf(c.Observed.Version).before(minorOf(c.Wish.Version)) {
		versions = append(versions, c.Observed.Version)
	}
	return append(versions, c.Stops...)
}

// bannedError is a refusal even under "*", which meets one only where a ban overtook a confirmed plan.
type bannedError struct {
	ban model.Ban
	// disabled says that an earlier run left the add-on disabled.
	disabled bool
}

func (e bannedError) Error() string {
	text := fmt.Sprintf("%s; choose another version, or %s", e.ban, liftAdvice(e.ban))
	if e.disabled {
		text += "; an earlier run left it disabled, and `starter repair` brings it back as it was, despite any ban"
	}
	return text
}

// liftAdvice names the provider of a ban that has one. Without it, the command would lift other providers' bans too.
func liftAdvice(ban model.Ban) string {
	return "lift the ban with `" + ban.RemoveCommand() + "`"
}

// avoidedAhead describes a ban that lies between the version and the change's target, if one does.
func avoidedAhead(c model.AddonChange, version string) string {
	versions := slices.SortedFunc(maps.Keys(c.Avoids), CompareVersions) //workflowcheck:ignore they are sorted
	for _, avoided := range versions {
		if between(version, avoided, c.Wish.Version) {
			return c.Avoids[avoided]
		}
	}
	return ""
}
