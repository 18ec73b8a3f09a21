package observe

import (
	"context"
	"maps"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
)

// Tags holds clusters' tags by their keys. A cluster that it lacks has unknown tags.
type Tags map[string][]string

// ReadTags lists one account with its tags.
func ReadTags(ctx context.Context, configured accounts.Set, providerName, accountName string) (Tags, error) {
	account, err := configured.Get(providerName, accountName)
	if err != nil {
		return nil, err
	}
	clusters, err := persist(ctx, func(ctx context.Context) ([]model.Cluster, error) { return account.Client.Clusters(ctx, true) })
	if err != nil {
		return nil, err
	}
	tags := Tags{}
	for _, cluster := range clusters {
		cluster.Provider = account.Provider
		tags[cluster.Key()] = cluster.Tags
	}
	return tags, nil
}

// ReadAllTags leaves out the accounts that cannot be listed.
func ReadAllTags(ctx context.Context, configured accounts.Set, sources []model.Source) Tags {
	each := make([]Tags, len(sources))
	Each(len(sources), len(sources), func(i int) { each[i], _ = ReadTags(ctx, configured, sources[i].Provider, sources[i].Account) })
	all := Tags{}
	for _, tags := range each {
		maps.Copy(all, tags)
	}
	return all
}
