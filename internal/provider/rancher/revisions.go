package rancher

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/url"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// largestRecord bounds what one of Helm's records, 1 MiB at most, may unpack to.
const largestRecord = 64 << 20

// revision is Helm's record of one install or upgrade. Its values may be
// credentials, and never leave this package.
type revision struct {
	Values document `json:"config"`
	Info   struct {
		Status string `json:"status"`
	} `json:"info"`
	Chart struct {
		Metadata struct {
			Version string `json:"version"`
		} `json:"metadata"`
	} `json:"chart"`
}

func secretName(of release, number int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", of.name, number)
}

// newestRevision needs no request, and no right to secrets, where the app itself shows its values.
func (c *client) newestRevision(ctx context.Context, cluster model.Cluster, installed app) (revision, error) {
	if !installed.showsValues() {
		return c.readRevision(ctx, cluster, installed.release(), installed.Spec.Revision)
	}
	shown := revision{Values: installed.Spec.Values}
	shown.Info.Status = installed.Spec.Info.Status
	return shown, nil
}

func (c *client) readRevision(ctx context.Context, cluster model.Cluster, of release, number int) (revision, error) {
	var secret struct {
		Data struct {
			Release *revision `json:"release"`
		} `json:"data"`
	}
	path := inCluster(cluster, "secrets", of.namespace, secretName(of, number))
	if err := c.api.Get(ctx, path, url.Values{"includeHelmData": {"true"}}, &secret); err != nil {
		return revision{}, err
	}
	if secret.Data.Release == nil {
		return c.readPackedRevision(ctx, cluster, of, number)
	}
	return *secret.Data.Release, nil
}

// readPackedRevision asks Kubernetes itself, as an older Rancher strips the record from the secret.
func (c *client) readPackedRevision(ctx context.Context, cluster model.Cluster, of release, number int) (revision, error) {
	var secret struct {
		Data struct {
			Release []byte `json:"release"`
		} `json:"data"`
	}
	path := rest.Path{"k8s", "clusters", cluster.ID, "api", "v1", "namespaces", of.namespace, "secrets", secretName(of, number)}
	err := c.api.Get(ctx, path, nil, &secret)
	if err != nil && !isNotFound(err) {
		return revision{}, err
	}
	var record []byte
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(secret.Data.Release)))
	if err == nil {
		record, err = io.ReadAll(io.LimitReader(unpacked, largestRecord))
	}
	// Taking this for "no values" would wipe them with the next upgrade.
	var found revision
	if err != nil || rest.Decode(record, &found) != nil {
		return revision{}, rest.Errorf(provider.Unsupported, "Rancher did not return the secret's content")
	}
	return found, nil
}

// valuesInForce returns what Helm itself would carry forward: the values of
// the last revision that worked, else those of the newest.
func (c *client) valuesInForce(ctx context.Context, cluster model.Cluster, installed app) (document, error) {
	newest, err := c.newestRevision(ctx, cluster, installed)
	if err != nil {
		return nil, valuesError(installed.release(), err)
	}
	found := newest
	for number := installed.Spec.Revision - 1; found.Info.Status == "failed"; number-- {
		if number < 1 {
			return newest.Values, nil
		}
		found, err = c.readRevision(ctx, cluster, installed.release(), number)
		if isNotFound(err) { // pruned
			return newest.Values, nil
		}
		if err != nil {
			return nil, valuesError(installed.release(), err)
		}
	}
	return found.Values, nil
}

func valuesError(of release, err error) error {
	failure := rest.During("reading the values of "+of.String()+" from Helm's secret", err)
	if failure.Kind == provider.NotFound {
		// The cluster is there; the release moved on since its app was read.
		failure.Kind = provider.Conflict
	}
	return failure
}
