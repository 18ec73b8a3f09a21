package simulator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
)

const (
	defaultRepo = "rancher-charts"
	noRepo      = "none"
)

// Publish adds a version to a cloud's catalog. On Civo it replaces the application's only version.
func (s *Simulator) Publish(cloud string, release Release) error {
	s.lock()
	defer s.mu.Unlock()
	if err := s.checkCloud(cloud); err != nil {
		return err
	}
	if release.Name == "" || release.Version == "" {
		return fmt.Errorf("%s catalog: %q needs a name and a version", cloud, release.Name+release.Version)
	}
	for _, text := range []string{release.KubeRange, release.OCPRange} {
		if _, err := semver.NewConstraint(text); text != "" && err != nil {
			return fmt.Errorf("%s catalog: %s %s: %w", cloud, release.Name, release.Version, err)
		}
	}
	if release.KubeRange == "" && release.OCPRange == "" {
		release.KubeRange, release.OCPRange = anyKubernetes, ">=4.0.0"
	}
	if cloud == CloudRancher {
		release.Repo = cmp.Or(release.Repo, defaultRepo)
	}
	home := s.clouds[cloud]
	put := func(r Release) {
		home.catalog = append(slices.DeleteFunc(home.catalog, func(old Release) bool {
			return old.Name == r.Name && old.Repo == r.Repo && (old.Version == r.Version || cloud == CloudCivo)
		}), r)
	}
	put(release)
	if release.CRD != "" {
		put(Release{
			Name: release.CRD, Version: release.Version, Repo: release.Repo, Namespace: release.Namespace, KubeRange: release.KubeRange,
			Annotations: map[string]string{"catalog.cattle.io/hidden": "true", releaseNameKey: cmp.Or(release.CRDRelease, release.CRD)},
		})
	}
	return nil
}

// anyKubernetes is the range of a release that was given none.
const anyKubernetes = ">=1.0.0"

// Withdraw takes a version out of a cloud's catalog.
func (s *Simulator) Withdraw(cloud, name, version string) error {
	s.lock()
	defer s.mu.Unlock()
	if err := s.checkCloud(cloud); err != nil {
		return err
	}
	home := s.clouds[cloud]
	before := len(home.catalog)
	home.catalog = slices.DeleteFunc(home.catalog, func(r Release) bool { return r.Name == name && r.Version == version })
	if len(home.catalog) == before {
		return fmt.Errorf("the %s catalog has no %s %s", cloud, name, version)
	}
	return nil
}

// release finds a version, or with none given the default one. An empty repo means any.
func (c *cloud) release(repo, name, version string) (found Release, ok bool) {
	for _, r := range c.catalog {
		if r.Name != name || (repo != "" && r.Repo != repo) {
			continue
		}
		if r.Version == version || (version == "" && (r.Default || !found.Default)) {
			found, ok = r, true
		}
	}
	return found, ok
}

func (r Release) supports(cl Cluster) bool {
	text := r.KubeRange
	if cl.OpenShift {
		text = r.OCPRange
	}
	limits, badRange := semver.NewConstraint(text)
	version, badVersion := semver.NewVersion(cl.KubeVersion)
	return text != "" && badRange == nil && badVersion == nil && limits.Check(version)
}
