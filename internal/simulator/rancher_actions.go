package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

const (
	helmTimeout = "context deadline exceeded"
	helmBusy    = "another operation (install/upgrade/rollback) is in progress"

	defaultHistoryMax = 5
)

type chartRequest struct {
	ChartName   string `json:"chartName"`
	ReleaseName string `json:"releaseName"`
	Version     string `json:"version"`
	Values      object `json:"values"`
	ResetValues bool   `json:"resetValues"`
}

func noChart(name, version string) reply {
	return rancherError(http.StatusInternalServerError, "", fmt.Sprintf("no chart version found for %s-%s", name, version))
}

func (s *Simulator) chartAction(c *call) handler {
	var body struct {
		Namespace  string         `json:"namespace"`
		Timeout    string         `json:"timeout"`
		Charts     []chartRequest `json:"charts"`
		HistoryMax int            `json:"historyMax"`
	}
	c.decode(&body)
	if _, err := time.ParseDuration(cmp.Or(body.Timeout, "0")); err != nil {
		c.malformed = err
	}
	action, repo := c.query("action"), c.PathValue("repo")
	plainInstall := action == "install" && len(body.Charts) == 1
	for i, chart := range body.Charts {
		w := c.write(Write{
			Operation: OpEnable, Addon: chart.ChartName, Version: chart.Version, Values: chart.Values, Companion: i < len(body.Charts)-1,
			Namespace: cmp.Or(body.Namespace, "default"),
			Release:   cmp.Or(chart.ReleaseName, fmt.Sprintf("%s-%d", chart.ChartName, s.nextSerial())),
		})
		if !plainInstall && c.cluster != nil && c.cluster.stateOf(w.target(), c.now).Health != Absent {
			w.Operation = OpUpdate
		}
	}
	if len(c.writes) == 0 {
		c.write(Write{Operation: OpEnable})
	}
	return func(c *call) reply {
		switch {
		case action != "install" && action != "upgrade":
			return rancherError(http.StatusUnprocessableEntity, "InvalidAction", "invalid action "+action)
		case !slices.Contains(s.repos(), repo):
			return notFound("clusterrepo " + repo)
		case c.malformed != nil:
			return rancherError(http.StatusInternalServerError, "", c.malformed.Error())
		}
		for _, w := range c.writes {
			if _, known := s.clouds[CloudRancher].release(repo, w.Addon, w.Version); !known {
				return noChart(w.Addon, w.Version)
			}
		}
		defer c.pruneHistory(cmp.Or(body.HistoryMax, defaultHistoryMax))
		return s.runCharts(c, action, body.Charts, plainInstall)
	}
}

// pruneHistory deletes the oldest revisions of the releases that were written.
func (c *call) pruneHistory(most int) {
	for _, w := range c.writes {
		if a := c.cluster.record(w.target()); w.Applied && most > 0 && len(a.earlier) >= most {
			a.earlier = a.earlier[len(a.earlier)-most+1:]
		}
	}
}

// runCharts stops at the first chart that fails.
func (s *Simulator) runCharts(c *call, action string, charts []chartRequest, plainInstall bool) reply {
	op := helmOperation{action: action, app: c.writes[len(c.writes)-1].target(), created: c.now, ends: c.now}
	for i, w := range c.writes {
		if plainInstall && w.Before.Health != Absent {
			op.failure = "cannot re-use a name that is still in use"
		} else {
			op.failure = s.runChart(c, w, charts[i])
		}
		if w.Settles.After(op.ends) {
			op.ends = w.Settles
		}
		if op.failure != "" {
			break
		}
	}
	return s.startOperation(c.cluster, op).accepted()
}

// runChart returns Helm's reason if it is going to fail.
func (s *Simulator) runChart(c *call, w *Write, request chartRequest) string {
	chart, _ := s.clouds[CloudRancher].release(c.PathValue("repo"), w.Addon, w.Version)
	if w.Before.Busy() {
		return helmBusy
	}
	if chart.CRD != "" && !c.cluster.has(chart.CRD, c.now) {
		return "Required CRDs are missing. Please install the corresponding CRD chart before installing this chart."
	}
	if refusal := s.helmRefusal(c, w, chart); refusal != "" {
		return refusal
	}
	next := w.target()
	next.Version, next.Repo, next.Values = chart.Version, chart.Repo, request.Values
	if s.world.Rancher.PullSecrets && chart.Repo == defaultRepo && c.query("skipPullSecrets") != "true" {
		next.Values = object{"imagePullSecrets": []any{"registry"}}
		maps.Copy(next.Values, request.Values)
	}
	if len(next.Values) == 0 && !request.ResetValues {
		next.Values = w.Before.Values
	}
	s.change(c, w, next)
	if w.Applied && s.world.Rancher.AirGapped && !namesRegistry(next.Values) {
		c.cluster.record(next).Health, w.After.Health = Critical, Critical
	}
	if w.After.Health == Critical {
		return helmTimeout
	}
	return ""
}

func (s *Simulator) uninstall(c *call) handler {
	c.decode(new(object))
	w := c.write(Write{Operation: OpDisable, Namespace: c.PathValue("namespace"), Release: c.PathValue("release")})
	w.Addon = w.Release
	if c.cluster != nil {
		w.Addon = c.cluster.stateOf(w.target(), c.now).Name
	}
	return func(c *call) reply {
		switch {
		case c.query("action") != "uninstall":
			return rancherError(http.StatusUnprocessableEntity, "InvalidAction", "invalid action "+c.query("action"))
		case w.Before.Health == Absent:
			return notFound("app " + w.Release)
		case c.malformed != nil:
			return rancherError(http.StatusInternalServerError, "", c.malformed.Error())
		}
		s.remove(c, w, c.cluster.record(w.target()))
		return s.startOperation(c.cluster, helmOperation{action: "uninstall", app: w.target(), created: c.now, ends: w.Settles}).accepted()
	}
}
