package ibm

import (
	_ "embed"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
)

func (*client) Traits() model.Traits {
	return model.Traits{
		Updates:    model.ListedUpdates,
		Settings:   model.SettingsOnEnable,
		Reinstalls: true,
		Addons:     knownAddons,
		OtherAddons: model.AddonTraits{
			Disruption: undocumented,
			Removal:    undocumented,
		},
		Pools: poolTraits,
	}
}

// Users switch a pool's DNS cache on with the first two. IBM puts the third on every pool by itself.
const (
	nodeLocalDNS = "ibm-cloud.kubernetes.io/node-local-dns-enabled"
	zoneAwareDNS = "ibm-cloud.kubernetes.io/zone-aware-dns-enabled"
	poolIDLabel  = "ibm-cloud.kubernetes.io/worker-pool-id"
)

var poolTraits = model.PoolTraits{
	OwnPrefixes:     []string{"ibm-cloud.kubernetes.io/", "kubernetes.io/", "k8s.io/"},
	Borrowed:        []string{"node-local-dns-enabled", zoneAwareDNS},
	EitherLabel:     []string{nodeLocalDNS, zoneAwareDNS},
	OneEffectPerKey: true,
}

// undocumented is the warning that IBM gives for any add-on.
const undocumented = "its data and resources may be deleted"

//go:embed addons.yaml
var addonTable string

var knownAddons = provider.MustReadTable(addonTable)
