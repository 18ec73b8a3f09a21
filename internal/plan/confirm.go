package plan

import "slices"

// Consent is what an operator said yes to for some clusters.
type Consent struct {
	// Clusters holds provider.Cluster keys.
	Clusters []string `json:"clusters,omitempty"`
	// Versions holds each add-on's target, which is fleet.Absent for a removal.
	Versions   map[string]string `json:"versions,omitempty"`
	Reinstalls []string          `json:"reinstalls,omitempty"`
	// Pools holds each pool's edits.
	Pools map[string][]Edit `json:"pools,omitempty"`
}

// Consent records the plan as confirmed for the given cluster keys.
func (p Plan) Consent(clusters []string) Consent {
	consent := Consent{Clusters: clusters, Versions: map[string]string{}, Pools: map[string][]Edit{}}
	for _, change := range p.Addons {
		consent.Versions[change.Wish.Name] = change.Wish.Version
		if change.Route == Reinstall {
			consent.Reinstalls = append(consent.Reinstalls, change.Wish.Name)
		}
	}
	for _, change := range p.Pools {
		consent.Pools[change.Wish.Name] = change.Edits
	}
	return consent
}

// Within returns the plan if consent covers all of it. Otherwise the cluster is
// not what the operator was shown, and nothing is done to it.
func (p Plan) Within(consent Consent) Plan {
	const advice = " was not in the confirmed plan; plan again"
	refused := Plan{Refusals: slices.Clone(p.Refusals), Notes: p.Notes, Unmanaged: p.Unmanaged}
	for _, change := range p.Addons {
		name := change.Wish.Name
		covered := consent.Versions[name] == change.Wish.Version && (change.Route != Reinstall || slices.Contains(consent.Reinstalls, name))
		if !covered && change.Route != Await {
			refused.refuse(name, change.Summary()+advice)
		}
	}
	for _, change := range p.Pools {
		edits, confirmed := consent.Pools[change.Wish.Name]
		beyond := slices.ContainsFunc(change.Edits, func(e Edit) bool { return !slices.Contains(edits, e) })
		if beyond || !confirmed && change.Nodes != "" {
			refused.refuse(change.Subject(), change.Summary()+advice)
		}
	}
	if len(refused.Refusals) > len(p.Refusals) {
		return refused
	}
	return p
}
