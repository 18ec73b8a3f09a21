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

var poolTraits = model.PoolTraits{
	OwnPrefixes:     []string{"ibm-cloud.kubernetes.io/", "kubernetes.io/", "k8s.io/"},
	Borrowed:        []string{"node-local-dns-enabled"},
	OneEffectPerKey: true,
}

// undocumented is the warning that IBM gives for any add-on.
const undocumented = "its data and resources may be deleted"

//go:embed addons.yaml
var addonTable string

var knownAddons = provider.MustReadTable(addonTable)
