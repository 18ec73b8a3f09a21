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
		var err error
		if then.Options, err = c.template(ctx, then.Name, then.Version); err != nil {
			return nil, err
		}
	}
	keys := slices.Concat(c.LostOptions(then.Options, now.Options), c.LostOptions(now.Options, then.Options))
	slices.Sort(keys)
	return slices.Compact(keys), nil
}
