package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
)

const ibmAddonsType = "ibm_container_addons"

var errMayBeSecret = errors.New(`they may hold secrets, so they stay as they are on the cluster; add any that Refit should manage under "settings"`)

func (im *importer) ibmVPCCluster(r resource) {
	if c := im.declare(r, "ibm", "id"); c != nil {
		im.pool(r, c, "default", r.attributes, "", "worker_labels", "taints")
	}
}

func (im *importer) ibmClassicCluster(r resource) {
	if c := im.declare(r, "ibm", "id"); c != nil {
		im.pool(r, c, ibmClassicDefaultPool(r.attributes), r.attributes, "", "labels", "taints")
	}
}

// ibmClassicDefaultPool allows for gateway-enabled clusters, which have no
// pool named "default".
func ibmClassicDefaultPool(cluster attributes) string {
	pools, _ := cluster.blocks("worker_pools") // only a hint, which old states lack
	has := func(name string) bool {
		return slices.ContainsFunc(pools, func(pool attributes) bool { return pool["name"] == name })
	}
	if has("compute") && !has("default") {
		return "compute"
	}
	return "default"
}

func (im *importer) ibmPool(r resource) {
	c, ownerErr := im.owner(r, "ibm", "cluster")
	name, nameErr := r.attributes.text("worker_pool_name")
	if err := cmp.Or(ownerErr, nameErr); err != nil {
		im.skipPool(r, "", "the pool", err)
		return
	}
	im.pool(r, c, name, r.attributes, "", "labels", "taints")
}

func (im *importer) ibmAddons(r resource) {
	c, ownerErr := im.owner(r, "ibm", "cluster")
	addons, listErr := r.attributes.blocks("addons")
	if err := cmp.Or(ownerErr, listErr); err != nil {
		im.skipAddon(r, "the add-ons", err)
		return
	}
	for _, addon := range addons {
		name, err := addon.text("name")
		if err != nil {
			im.skipAddon(r, "an add-on", err)
			continue
		}
		version, err := addon.text("version")
		if err != nil {
			im.skipAddon(r, fmt.Sprintf("add-on %q", name), err)
			continue
		}
		if addon.has("parameters_json") {
			im.skip(r, fmt.Sprintf("the parameters of add-on %q", name), errMayBeSecret)
		}
		im.hold(r, c, fleet.Addon{Name: name, Version: version})
	}
}

func (im *importer) civoCluster(r resource) {
	c := im.declare(r, "civo", "id")
	if c == nil {
		return
	}
	applications, err := r.attributes.optionalText("applications")
	if err != nil {
		im.skip(r, "the applications", err)
	}
	for entry := range strings.SplitSeq(applications, ",") {
		name, plan, _ := strings.Cut(entry, ":")
		// "-name" left a default application out when the cluster was created.
		if name = strings.TrimSpace(name); name != "" && !strings.HasPrefix(name, "-") {
			c.addAddon(fleet.Addon{Name: name, Version: fleet.Present, Plan: strings.TrimSpace(plan)})
		}
	}
	pools, err := r.attributes.blocks("pools")
	if err != nil {
		im.skipPool(r, "", "the pools", err)
	}
	for i, pool := range pools {
		im.civoPoolOf(r, c, pool, fmt.Sprintf("pools[%d].", i))
	}
}

func (im *importer) civoPool(r resource) {
	c, err := im.owner(r, "civo", "cluster_id")
	if err != nil {
		im.skipPool(r, "", "the pool", err)
		return
	}
	im.civoPoolOf(r, c, r.attributes, "")
}

// civoPoolOf names a pool by its ID, which a cluster's own block calls "label".
func (im *importer) civoPoolOf(r resource, c *cluster, pool attributes, path string) {
	name, err := pool.text("id")
	if err != nil {
		name, err = pool.text("label")
	}
	if err != nil {
		im.skipPool(r, path, "a pool", err)
		return
	}
	im.pool(r, c, name, pool, path, "labels", "taint")
}

func (im *importer) rancherCluster(r resource) {
	c := im.declare(r, "rancher", "cluster_v1_id")
	if c == nil {
		return
	}
	pools, err := rancherPools(r)
	if err != nil {
		im.skip(r, "the pools", err)
	}
	for i, pool := range pools {
		name, err := pool.text("name")
		if err != nil {
			im.skipPool(r, rancherPoolPath(i), "a pool", err)
			continue
		}
		// A pool's "labels" go on its machine deployment, not on its nodes.
		im.pool(r, c, name, pool, rancherPoolPath(i), "machine_labels", "taints")
	}
}

func rancherPools(r resource) ([]attributes, error) {
	config, err := r.attributes.blocks("rke_config")
	if len(config) == 0 {
		return nil, err
	}
	return config[0].blocks("machine_pools")
}

// rancherPoolAttributes lists each pool, because ignore_changes has no wildcard.
func rancherPoolAttributes(r resource) []string {
	pools, _ := rancherPools(r) // reported by rancherCluster
	var paths []string
	for i := range pools {
		paths = append(paths, rancherPoolPath(i)+"machine_labels", rancherPoolPath(i)+"taints")
	}
	return paths
}

func rancherPoolPath(i int) string { return fmt.Sprintf("rke_config[0].machine_pools[%d].", i) }

func (im *importer) rancherApp(r resource) {
	c, ownerErr := im.owner(r, "rancher", "cluster_id")
	chart, chartErr := r.attributes.text("chart_name")
	version, versionErr := r.attributes.text("chart_version")
	repo, repoErr := r.attributes.text("repo_name")
	namespace, namespaceErr := r.attributes.text("namespace")
	release, releaseErr := r.attributes.text("name")
	if err := cmp.Or(ownerErr, chartErr, versionErr, repoErr, namespaceErr, releaseErr); err != nil {
		im.skipAddon(r, "the app", err)
		return
	}
	if r.attributes.has("values") {
		im.skip(r, "the Helm values", errMayBeSecret)
	}
	im.hold(r, c, fleet.Addon{Name: chart, Version: version, Repo: repo, Namespace: namespace, Release: release})
}

// addAddon allows for manage_all_addons, under which two resources list the same ones.
func (c *cluster) addAddon(addon fleet.Addon) {
	identity := identityOf(addon)
	if !c.listed[identity] {
		c.listed[identity] = true
		c.Addons = append(c.Addons, addon)
	}
}
