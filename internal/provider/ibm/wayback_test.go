package ibm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/simulator"
)

func TestChangedSettings(t *testing.T) {
	_, p, cluster := start(t, Config{APIKey: "the-key"})
	for name, c := range map[string]struct {
		then, now string
		want      []string
	}{
		"written in another way":   {template, "data: {count: '1.10', size: 512Gi}", nil},
		"changed, added, removed":  {template, "data: {size: 1Ti, zone: a}", []string{"count", "size", "zone"}},
		"none, then the template":  {"", template, nil},
		"none, then another value": {"", "data: {count: '1.10', size: 1Ti}", []string{"size"}},
	} {
		then := model.Addon{Name: "storage", Version: "1.0", Health: model.Healthy, Options: c.then}
		now := model.Addon{Name: "storage", Version: "1.0", Health: model.Healthy, Options: c.now}
		keys, err := p.(provider.SettingsHistorian).ChangedSettings(t.Context(), cluster, then, now)
		require.NoError(t, err)
		assert.Equal(t, c.want, keys, name)
	}
}

func TestHealthThatIBMCouldNotDetermineIsUnknown(t *testing.T) {
	sim, p, cluster := start(t, Config{APIKey: "the-key"})
	for code, unknown := range map[string]bool{"H1503": false, "H1504": true, "H1506": true, "H1508": true, "H1509": false, "H1510": false} {
		require.NoError(t, sim.SetAddon("shop", simulator.Addon{Name: "istio", Version: "1.23", Health: simulator.Critical, Code: code}))
		listed, err := p.Addons(t.Context(), cluster, nil)
		require.NoError(t, err)
		assert.Equal(t, unknown, model.FindAddon(listed, "istio").HealthUnknown, code)
	}
}
