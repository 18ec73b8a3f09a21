// Package draft turns what single clusters have into a fleet that asks for
// exactly that, as a first file for a person to keep and edit.
package draft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/text/glob"
)

// ErrNothing says that no cluster has an add-on, a label or a taint to write down.
var ErrNothing = errors.New("there are no add-ons, labels or taints to put in a fleet file")

// Cluster is one cluster and what it has. Either of ID and Name may be unknown.
type Cluster struct {
	Provider string
	Account  string
	ID       string
	Name     string
	Addons   []fleet.Addon
	// Pools hold custom labels and taints only. An empty set is left unmanaged.
	Pools []fleet.Pool
}

// Fleet gives clusters with the same wishes one target, in an order that does
// not depend on the order of clusters. Pass clusters with no wishes too: they
// can make another's name ambiguous.
//
// Whatever a fleet file cannot say is left out, with a warning.
func Fleet(name string, clusters []Cluster) (f fleet.Fleet, warnings []string, err error) {
	references := newReferences(clusters)
	byWishes := map[string]fleet.Target{}
	for _, cluster := range clusters {
		target, skipped := cluster.target()
		warnings = append(warnings, skipped...)
		if len(target.Addons)+len(target.Pools) == 0 {
			continue
		}
		reference, ok := references.to(cluster)
		if !ok {
			warnings = append(warnings, cluster.skipped("it", "neither its name nor its ID selects it alone"))
			continue
		}
		wishes, err := json.Marshal(target)
		if err != nil {
			return fleet.Fleet{}, nil, err
		}
		target.Select = byWishes[string(wishes)].Select
		target.Select.Names = append(target.Select.Names, reference)
		byWishes[string(wishes)] = target
	}
	slices.Sort(warnings)
	if len(byWishes) == 0 {
		return fleet.Fleet{}, warnings, ErrNothing
	}
	f = fleet.Fleet{Version: 1, Name: name, Targets: inOrder(byWishes)}
	return f, warnings, f.Validate()
}

func inOrder(byWishes map[string]fleet.Target) []fleet.Target {
	var targets []fleet.Target
	for _, target := range byWishes {
		slices.Sort(target.Select.Names)
		targets = append(targets, target)
	}
	slices.SortFunc(targets, func(a, b fleet.Target) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Account, b.Account), slices.Compare(a.Select.Names, b.Select.Names))
	})
	return targets
}

// references counts the clusters of an account that answer to each name or ID.
type references map[reference]int

type reference struct{ provider, account, text string }

func (c Cluster) reference(text string) reference {
	return reference{c.Provider, cmp.Or(c.Account, fleet.DefaultAccount), strings.ToLower(text)}
}

func newReferences(clusters []Cluster) references {
	counts := references{}
	for _, cluster := range clusters {
		counts[cluster.reference(cluster.Name)]++
		if !strings.EqualFold(cluster.ID, cluster.Name) {
			counts[cluster.reference(cluster.ID)]++
		}
	}
	return counts
}

// to prefers the name, which people know.
func (r references) to(c Cluster) (string, bool) {
	for _, text := range []string{c.Name, c.ID} {
		selects := fleet.Target{Select: fleet.Selector{Names: []string{text}}, Pools: []fleet.Pool{{Name: fleet.Every}}}
		if r[c.reference(text)] == 1 && !glob.IsPattern(text) && check(selects) == nil {
			return text, true
		}
	}
	return "", false
}

func (c Cluster) skipped(what, why string) string {
	return fmt.Sprintf("%s cluster %q: skipped %s: %s", c.Provider, cmp.Or(c.Name, c.ID), what, why)
}
