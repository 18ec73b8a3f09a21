package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

func (s *Simulator) repos() []string {
	names := []string{defaultRepo, "rancher-partner-charts", "rancher-rke2-charts"}
	for _, r := range s.clouds[CloudRancher].catalog {
		if !slices.Contains(names, r.Repo) {
			names = append(names, r.Repo)
		}
	}
	return names
}

func repoObject(name string) object {
	return object{
		"id": name, "type": "catalog.cattle.io.clusterrepo",
		"metadata": object{"name": name, "state": objectState("active", false, false, "")},
		"status":   object{"conditions": []object{condition("Downloaded", true)}},
	}
}

func (s *Simulator) listRepos(c *call) reply {
	return collection(c, s.world.Rancher, "catalog.cattle.io.clusterrepo", s.repos(), repoObject)
}

func (s *Simulator) getRepo(c *call) reply {
	repo := c.PathValue("repo")
	if !slices.Contains(s.repos(), repo) {
		return notFound("clusterrepo " + repo)
	}
	switch c.query("link") {
	case "index":
		return s.repoIndex(c, repo)
	case "info":
		chart, known := s.clouds[CloudRancher].release(repo, c.query("chartName"), c.query("version"))
		if !known {
			return noChart(c.query("chartName"), c.query("version"))
		}
		return ok(object{"chart": chartMetadata(chart), "values": chart.Values, "readme": "", "appReadme": "", "questions": object{}})
	}
	return ok(repoObject(repo))
}

// repoIndex lists the versions of a chart last published first.
func (s *Simulator) repoIndex(c *call, repo string) reply {
	target := Cluster{KubeVersion: cmp.Or(c.query("k8sVersion"), c.cluster.KubeVersion)}
	entries := map[string][]object{}
	for _, r := range slices.Backward(s.clouds[CloudRancher].catalog) {
		if r.Repo == repo && (c.query("skipFilter") == "true" && !s.world.Rancher.ValuesInApps || r.supports(target)) {
			entries[r.Name] = append(entries[r.Name], chartMetadata(r))
		}
	}
	return ok(object{"apiVersion": "v1", "entries": entries})
}

func chartMetadata(r Release) object {
	const prefix = "catalog.cattle.io/"
	annotations := map[string]string{}
	if r.Repo == defaultRepo {
		annotations[prefix+"certified"] = "rancher"
	}
	if r.Namespace != "" {
		annotations[prefix+"namespace"], annotations[prefix+"release-name"] = r.Namespace, r.Name
	}
	if r.CRD != "" {
		annotations[prefix+"auto-install"] = r.CRD + "=match"
	}
	if r.KubeRange != "" && r.KubeRange != anyKubernetes {
		annotations[prefix+"kube-version"] = r.KubeRange
	}
	maps.Copy(annotations, r.Annotations)
	_, appVersion, _ := strings.Cut(r.Version, "+up")
	return sparse(object{"name": r.Name, "version": r.Version, "appVersion": cmp.Or(appVersion, r.Version), "annotations": annotations})
}

// mirrored is the app and its Helm revision as Rancher shows them, some time after the fact.
func (a *addon) mirrored(now time.Time) (Addon, int) {
	if now.Before(a.staleTil) {
		return a.before, a.revision - 1
	}
	return a.at(now), a.revision
}

func (a *addon) unlisted(now time.Time) bool {
	app, _ := a.mirrored(now)
	return app.Health == Absent
}

func (s *Simulator) listApps(c *call) reply {
	apps := inNamespace(c, c.cluster.addons, func(a *addon) string { return a.Namespace })
	apps = slices.DeleteFunc(apps, func(a *addon) bool { return a.unlisted(c.now) })
	return collection(c, s.world.Rancher, "catalog.cattle.io.app", apps, func(a *addon) object { return s.appObject(a, c.now) })
}

func (s *Simulator) getApp(c *call) reply {
	a := c.cluster.record(Addon{Namespace: c.PathValue("namespace"), Release: c.PathValue("release")})
	if a == nil || a.unlisted(c.now) {
		return notFound("app " + c.PathValue("release"))
	}
	return ok(s.appObject(a, c.now))
}

func helmStatus(app Addon) (status, description string) {
	switch app.Health {
	case Pending:
		return "pending-install", "Initial install underway"
	case Updating:
		return "pending-upgrade", "Preparing upgrade"
	case Removing:
		return "uninstalling", "Deletion in progress"
	case Critical:
		return "failed", fmt.Sprintf("Upgrade %q failed: %s", app.Release, helmTimeout)
	case Warning:
		return "unknown", ""
	}
	return "deployed", "Upgrade complete"
}

func (s *Simulator) appObject(a *addon, now time.Time) object {
	app, revision := a.mirrored(now)
	status, description := helmStatus(app)
	chart, _ := s.clouds[CloudRancher].release("", app.Name, app.Version)
	chart.Name, chart.Version = app.Name, app.Version
	labels := map[string]string{}
	if app.Repo != noRepo {
		labels["catalog.cattle.io/cluster-repo-name"] = app.Repo
	}
	summary := sparse(object{"state": status, "error": app.Health == Critical, "transitioning": app.Busy()})
	if app.Health == Warning {
		summary = object{}
	}
	spec := object{
		"name": app.Release, "namespace": app.Namespace, "version": revision, "chart": object{"metadata": chartMetadata(chart)},
		"info": object{"status": status, "description": description},
	}
	if app.Busy() && !now.Before(a.staleTil) {
		spec["info"] = object{"status": status, "description": description, "lastDeployed": a.started.UTC().Format(time.RFC3339)}
	}
	if s.world.Rancher.ValuesInApps {
		spec["chart"] = sparse(object{"metadata": chartMetadata(chart), "values": chart.Values})
		spec["values"] = app.Values
	}
	return object{
		"id": app.Namespace + "/" + app.Release, "type": "catalog.cattle.io.app",
		"metadata": sparse(object{
			"name": app.Release, "namespace": app.Namespace, "labels": labels,
			"state": objectState(status, app.Health == Critical, app.Busy(), ""),
		}),
		"spec":   spec,
		"status": object{"summary": summary, "observedGeneration": revision},
	}
}
