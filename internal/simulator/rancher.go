package simulator

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	inCluster      = "/k8s/clusters/{cluster}/v1/"
	fleetNamespace = "fleet-default"
)

func (s *Simulator) routeRancher() {
	public := api{cloud: CloudRancher, failure: rancherError, downStatus: http.StatusInternalServerError, downFormat: Text}
	rancher := public
	rancher.locate, rancher.admit = s.rancherLocate, s.rancherAdmit
	get := func(path, operation string, serve handler) { s.read(&rancher, "GET "+path, operation, serve) }

	s.read(&public, "GET /ping", OpSettings, func(*call) reply { return textReply(http.StatusOK, "pong") })
	get("/v3/settings/{name}", OpSettings, s.rancherSetting)
	get("/v3/clusters", OpClusters, s.rancherClusters)
	get("/v3/clusters/{cluster}", OpCluster, withCluster(func(c *call) reply { return ok(c.rancherCluster(c.cluster)) }))

	const provisioning, machines = "/v1/provisioning.cattle.io.clusters", "/v1/cluster.x-k8s.io.machines"
	const repos, apps = inCluster + "catalog.cattle.io.clusterrepos", inCluster + "catalog.cattle.io.apps"
	for _, scope := range []string{"", "/{namespace}"} {
		get(provisioning+scope, OpPools, s.listProvisioning)
		get(machines+scope, OpNodes, s.listMachines)
		get(apps+scope, OpAddons, s.listApps)
		get(inCluster+"catalog.cattle.io.operations"+scope, OpOperations, s.listOperations)
	}
	get(provisioning+"/{namespace}/{provisioned}", OpPools, withCluster(func(c *call) reply { return ok(c.provisioningObject(c.cluster)) }))
	get(machines+"/{namespace}/{machine}", OpNodes, s.getMachine)
	get("/v1/management.cattle.io.projects/{cluster}", OpSettings, withCluster(s.listProjects))
	get("/k8s/clusters/{cluster}/api/v1/namespaces/{namespace}/secrets/{secret}", OpValues, getPackedSecret)
	get(repos, OpCatalog, s.listRepos)
	get(repos+"/{repo}", OpCatalog, s.getRepo)
	get(apps+"/{namespace}/{release}", OpAddons, s.getApp)
	get(inCluster+"secrets/{namespace}/{secret}", OpValues, s.getReleaseSecret)
	get(inCluster+"catalog.cattle.io.operations/{namespace}/{name}", OpOperations, s.getOperation)
	get(inCluster+"nodes", OpNodes, s.listNodes)
	get(inCluster+"nodes/{node}", OpNodes, getNode)

	s.route(&rancher, "POST "+repos+"/{repo}", s.chartAction)
	s.route(&rancher, "POST "+apps+"/{namespace}/{release}", s.uninstall)
	s.route(&rancher, "PUT "+provisioning+"/{namespace}/{provisioned}", s.putProvisioning)
	s.route(&rancher, "PUT "+inCluster+"nodes/{node}", s.putNode)
}

func rancherError(status int, code, message string) reply {
	usual := map[int]string{
		http.StatusBadRequest: "BadRequest", http.StatusUnauthorized: "Unauthorized", http.StatusForbidden: "PermissionDenied",
		http.StatusNotFound: "NotFound", http.StatusConflict: "Conflict", http.StatusUnprocessableEntity: "InvalidBodyContent",
		http.StatusServiceUnavailable: "ClusterUnavailable",
	}
	return jsonReply(status, object{
		"type": "error", "links": object{}, "status": status, "code": cmp.Or(code, usual[status], "ServerError"), "message": message,
	})
}

func notFound(what string) reply { return rancherError(http.StatusNotFound, "", what+" not found") }

func (s *Simulator) rancherLocate(c *call) *cluster {
	if name := c.PathValue("provisioned"); name != "" {
		if cl := s.find(CloudRancher, name); cl != nil && cl.Name == name && cl.namespace() == c.PathValue("namespace") {
			return cl
		}
		return nil
	}
	if name := c.PathValue("machine"); name != "" {
		return s.machines[name].cluster
	}
	return s.findByID(CloudRancher, c.PathValue("cluster"))
}

func (s *Simulator) rancherAdmit(c *call) *reply {
	token := c.bearer()
	if accessKey, secretKey, basic := c.BasicAuth(); basic {
		token = accessKey + ":" + secretKey
	}
	switch {
	case token != s.world.Rancher.Token:
		return new(jsonReply(http.StatusUnauthorized, object{"type": "error", "status": "401", "message": "Unauthorized 401: must authenticate"}))
	case c.cluster == nil && strings.HasPrefix(c.URL.Path, "/k8s/"):
		return &reply{status: http.StatusUnauthorized}
	case c.Method != http.MethodGet && strings.Contains(strings.ToLower(c.UserAgent()), "mozilla"):
		return new(rancherError(http.StatusUnprocessableEntity, "InvalidCSRFToken", "Invalid CSRF token"))
	}
	return nil
}

func withCluster(serve handler) handler {
	return func(c *call) reply {
		if c.cluster == nil {
			return notFound("cluster")
		}
		return serve(c)
	}
}

func (s *Simulator) rancherSetting(c *call) reply {
	name := c.PathValue("name")
	value, known := map[string]string{
		"server-version": "v2.12.1", "server-url": "https://rancher.example.com", "system-default-registry": s.world.Rancher.Registry,
	}[name]
	if !known {
		return notFound("setting")
	}
	return ok(object{"id": name, "type": "setting", "name": name, "value": value, "default": ""})
}

func (s *Simulator) listProjects(c *call) reply {
	return collection(c, s.world.Rancher, "management.cattle.io.project", []string{"default", "system"}, func(kind string) object {
		labels := object{"authz.management.cattle.io/" + kind + "-project": "true"}
		return object{"id": c.cluster.ID + "/p-" + kind, "metadata": object{"name": "p-" + kind, "namespace": c.cluster.ID, "labels": labels}}
	})
}

func (s *Simulator) rancherClusters(c *call) reply {
	all, from := s.clouds[CloudRancher].clusters, 0
	limit := capped(min(c.number("limit", 1000), 10_000), s.world.Rancher.PageSize)
	if marked := s.findByID(CloudRancher, c.query("marker")); marked != nil {
		from = marked.index
	}
	pagination := object{"limit": limit, "total": len(all)}
	if from+limit < len(all) {
		pagination["partial"], pagination["next"] = true, c.linkWith("marker", all[from+limit].ID)
	}
	return ok(object{"type": "collection", "pagination": pagination, "data": mapped(page(all, from, limit), c.rancherCluster)})
}

func (cl *cluster) namespace() string {
	if cl.ID == localCluster {
		return "fleet-local"
	}
	return fleetNamespace
}

func (cl *cluster) labels() map[string]string {
	labels := map[string]string{"provider.cattle.io": cl.Kind}
	for _, tag := range cl.Tags {
		key, value, _ := strings.Cut(tag, ":")
		labels[key] = value
	}
	return labels
}

func (c *call) rancherCluster(cl *cluster) object {
	transitioning, state := "no", cl.State
	if state == "active" && cl.restarting(c.now) != "" {
		state = "updating"
	}
	if state != "active" {
		transitioning = "yes"
	}
	return object{
		"id": cl.ID, "type": "cluster", "name": cl.Name, "state": state, "transitioning": transitioning, "transitioningMessage": "",
		"provider": cl.Kind, "fleetWorkspaceName": cl.namespace(), "labels": cl.labels(),
		"version":    object{"gitVersion": "v" + cl.KubeVersion + "+rke2r1"},
		"conditions": []object{condition("Connected", cl.State != "unavailable"), cl.updated(c.now)},
	}
}

func condition(kind string, holds bool) object {
	if holds {
		return object{"type": kind, "status": "True"}
	}
	return object{"type": kind, "status": "False"}
}

func objectState(name string, failed, transitioning bool, message string) object {
	return object{"name": name, "error": failed, "transitioning": transitioning, "message": message}
}

func (c *call) linkWith(key, value string) string {
	query := c.URL.Query()
	query.Set(key, value)
	link := url.URL{Scheme: "http", Host: c.Host, Path: c.URL.Path, RawQuery: query.Encode()}
	if c.TLS != nil {
		link.Scheme = "https"
	}
	return link.String()
}

// collection is a /v1 list. The SQL cache offers a continue token and then ignores it.
func collection[E any](c *call, server Rancher, kind string, items []E, render func(E) object) reply {
	size, from := capped(c.number("limit", 100_000), server.PageSize), c.number("continue", 0)
	if server.SQLCache {
		size = c.number("pagesize", 100_000)
		from = (c.number("page", 1) - 1) * size
	}
	list := object{
		"type": "collection", "resourceType": kind, "revision": "9120", "count": len(items),
		"data": mapped(page(items, from, size), render),
	}
	if from+size < len(items) {
		token := strconv.Itoa(from + size)
		list["continue"], list["pagination"] = token, object{"limit": size, "partial": true, "next": c.linkWith("continue", token)}
	}
	return ok(list)
}

func inNamespace[E any](c *call, items []E, namespace func(E) string) []E {
	return slices.DeleteFunc(slices.Clone(items), func(item E) bool { return !unsetOr(c.PathValue("namespace"), namespace(item)) })
}
