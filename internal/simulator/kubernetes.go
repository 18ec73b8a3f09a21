package simulator

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// kubernetesPrefix, with its ID, is the address of a cluster's own API server.
const kubernetesPrefix = "/kubernetes/"

func (s *Simulator) routeKubernetes() {
	direct := &api{
		cloud: ServiceKubernetes, admit: s.kubernetesAdmit, failure: kubernetesError, served: s.logRead,
		locate: func(c *call) *cluster { return s.byID[c.PathValue("cluster")] }, downFormat: Cut,
	}
	proxy := &api{
		cloud: CloudRancher, admit: s.rancherAdmit, failure: kubernetesError, served: s.logRead,
		locate: s.rancherLocate, downStatus: http.StatusInternalServerError, downFormat: Text,
	}
	for prefix, a := range map[string]*api{kubernetesPrefix + "{cluster}": direct, "/k8s/clusters/{cluster}": proxy} {
		s.read(a, prefix+"/apis", OpKubernetes, readOnly(kubernetesGroups))
		for _, version := range []string{"/api/{version}", "/apis/{group}/{version}"} {
			s.read(a, prefix+version, OpKubernetes, readOnly(kubernetesResources))
			for _, path := range []string{"/{resource}", "/{resource}/{name}", "/namespaces/{namespace}/{resource}", "/namespaces/{namespace}/{resource}/{name}"} {
				s.read(a, prefix+version+path, OpKubernetes, readOnly(s.kubernetesObjects))
			}
		}
	}
}

func kubernetesStatus(status int, message string) object {
	reason := strings.ReplaceAll(http.StatusText(status), " ", "")
	return object{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": status, "reason": reason, "message": message}
}

func kubernetesError(status int, _, message string) reply {
	return jsonReply(status, kubernetesStatus(status, message))
}

func noSuchResource() reply { return textReply(http.StatusNotFound, "404 page not found") }

// readOnly takes every method, so that the log of reads shows any other that a client sends.
func readOnly(serve handler) handler {
	return func(c *call) reply {
		if c.Method != http.MethodGet {
			return kubernetesError(http.StatusForbidden, "", "the simulator's clusters can only be read")
		}
		return serve(c)
	}
}

type resource struct {
	apiVersion, kind string
	namespaced       bool
}

func (r resource) plural() string { return strings.ToLower(r.kind) + "s" }

// resources are a few of Kubernetes' own, and those of the cluster's Objects.
func (cl *cluster) resources() []resource {
	all := []resource{
		{"v1", "Node", false}, {"v1", "Pod", true}, {"v1", "Service", true}, {"v1", "PersistentVolumeClaim", true}, {"v1", "Secret", true},
		{"apps/v1", "Deployment", true}, {"apps/v1", "DaemonSet", true}, {"apps/v1", "StatefulSet", true}, {"batch/v1", "Job", true},
	}
	for _, id := range mapped(cl.Objects, Object.identity) {
		if r := (resource{id.apiVersion, id.kind, id.namespace != ""}); !slices.Contains(all, r) {
			all = append(all, r)
		}
	}
	return all
}

func (c *call) resourcesInVersion() []resource {
	apiVersion := strings.TrimPrefix(c.PathValue("group")+"/"+c.PathValue("version"), "/")
	return slices.DeleteFunc(c.cluster.resources(), func(r resource) bool { return r.apiVersion != apiVersion })
}

func kubernetesGroups(c *call) reply {
	apiVersions := mapped(c.cluster.resources(), func(r resource) string { return r.apiVersion })
	slices.Sort(apiVersions)
	var groups []object
	for _, apiVersion := range slices.Compact(apiVersions) {
		if group, version, named := strings.Cut(apiVersion, "/"); named {
			groups = append(groups, object{"name": group, "versions": []object{{"groupVersion": apiVersion, "version": version}}})
		}
	}
	return ok(object{"kind": "APIGroupList", "apiVersion": "v1", "groups": groups})
}

func kubernetesResources(c *call) reply {
	served := c.resourcesInVersion()
	if len(served) == 0 {
		return noSuchResource()
	}
	return ok(object{"kind": "APIResourceList", "groupVersion": served[0].apiVersion, "resources": mapped(served, func(r resource) object {
		return object{"name": r.plural(), "kind": r.kind, "namespaced": r.namespaced, "verbs": []string{"get", "list"}}
	})})
}

func (s *Simulator) kubernetesObjects(c *call) reply {
	served := c.resourcesInVersion()
	at := slices.IndexFunc(served, func(r resource) bool { return r.plural() == c.PathValue("resource") })
	if at < 0 || !served[at].namespaced && c.PathValue("namespace") != "" {
		return noSuchResource()
	}
	selector, err := labels.Parse(c.query("labelSelector"))
	if err != nil {
		return kubernetesError(http.StatusBadRequest, "", err.Error())
	}
	of, name := served[at], c.PathValue("name")
	found := slices.DeleteFunc(s.residents(c, of), func(r resident) bool {
		return !unsetOr(c.PathValue("namespace"), r.namespace) || !unsetOr(name, r.name) || !selector.Matches(labels.Set(r.labels))
	})
	c.healthy = len(found) > 0 && !slices.ContainsFunc(found, func(r resident) bool { return !r.healthy || r.stale })
	c.failing = name != "" && len(found) == 0 || slices.ContainsFunc(found, func(r resident) bool { return !r.healthy && !r.stale })
	switch {
	case name == "":
		return s.kubernetesList(c, of, found)
	case len(found) == 0:
		missing := kubernetesStatus(http.StatusNotFound, fmt.Sprintf("%s %q not found", of.plural(), name))
		missing["details"] = object{"name": name, "kind": of.plural()}
		return jsonReply(http.StatusNotFound, missing)
	}
	return ok(found[0].render())
}

func (s *Simulator) kubernetesList(c *call, of resource, found []resident) reply {
	from, size := c.number("continue", 0), c.number("limit", len(found))
	if from > 0 && s.strikeRead(c, PartialAnswer) {
		expired := kubernetesStatus(http.StatusGone, "The provided continue parameter is too old.")
		expired["reason"] = "Expired"
		return jsonReply(http.StatusGone, expired)
	}
	metadata := object{"resourceVersion": "1"}
	if from+size < len(found) {
		metadata["continue"] = strconv.Itoa(from + size)
	}
	items := mapped(page(found, from, size), func(r resident) object { return r.render() })
	return ok(object{"apiVersion": of.apiVersion, "kind": of.kind + "List", "metadata": metadata, "items": items})
}
