package plan

import (
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text/glob"
)

// matcher is a selector made quick to ask about many clusters.
type matcher struct {
	selector       fleet.Selector
	names, exclude nameSet
}

func newMatcher(selector fleet.Selector) matcher {
	return matcher{selector, newNameSet(selector.Names), newNameSet(selector.Exclude)}
}

// matches ignores letter case in regions and tags, as the clouds do.
func (m matcher) matches(cluster model.Cluster) bool {
	lacks := func(tag string) bool { return !containsFold(cluster.Tags, tag) }
	return (len(m.selector.Names) == 0 || m.names.has(cluster)) &&
		(len(m.selector.Regions) == 0 || containsFold(m.selector.Regions, cluster.Region)) &&
		!slices.ContainsFunc(m.selector.Tags, lacks) &&
		!m.exclude.has(cluster)
}

func containsFold(list []string, item string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, item) })
}

// nameSet is a list of names, IDs and globs. Imported files list thousands.
type nameSet struct {
	entries  []string
	literals map[string]bool
	patterns []string
}

func newNameSet(entries []string) nameSet {
	set := nameSet{entries: entries, literals: map[string]bool{}}
	for _, entry := range entries {
		if glob.IsPattern(entry) {
			set.patterns = append(set.patterns, entry)
		} else {
			set.literals[entry] = true
		}
	}
	return set
}

func (s nameSet) spells(cluster model.Cluster) bool {
	return s.literals[cluster.Name] || s.literals[cluster.ID]
}

func (s nameSet) has(cluster model.Cluster) bool {
	return s.spells(cluster) || glob.MatchAny(s.patterns, cluster.Name)
}

// unused lists the entries that fit none of the clusters.
func (s nameSet) unused(clusters []model.Cluster) []string {
	used := map[string]bool{}
	for _, cluster := range clusters {
		if s.spells(cluster) {
			used[cluster.Name], used[cluster.ID] = true, true
		}
		for _, pattern := range s.patterns {
			used[pattern] = used[pattern] || glob.Match(pattern, cluster.Name)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.entries), func(entry string) bool { return used[entry] })
}

// Matches reports whether a selector takes a cluster that was listed with its tags.
func Matches(selector fleet.Selector, cluster model.Cluster) bool {
	return newMatcher(selector).matches(cluster)
}
