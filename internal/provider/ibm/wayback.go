package ibm

import (
	"context"
	"slices"

	"github.com/refit/refit/internal/model"
)

func (c *client) ChangedSettings(ctx context.Context, _ model.Cluster, then, now model.Addon) ([]string, error) {
	if then.Options == now.Options {
		return nil, nil
	}
	if then.Options == "" && now.Installed() {
		// An add-on enabled without options runs on its template's, and may be listed with them.
		offered, err := c.offered(ctx)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(offered, func(a addon) bool { return a.Name == then.Name && a.Version == then.Version }); i >= 0 {
			then.Options = offered[i].Template.Content
		}
	}
	keys := slices.Concat(c.LostOptions(then.Options, now.Options), c.LostOptions(now.Options, then.Options))
	slices.Sort(keys)
	return slices.Compact(keys), nil
}
