package simulator

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const civoLabelPrefix = "kubernetes.civo.com/"

func (s *Simulator) routeCivo() {
	civo := &api{cloud: CloudCivo, locate: s.civoLocate, admit: s.civoAdmit, failure: civoError, downStatus: http.StatusServiceUnavailable}
	const one = "/v2/kubernetes/clusters/{cluster}"
	s.read(civo, "GET /v2/regions", OpRegions, s.civoListRegions)
	s.read(civo, "GET /v2/kubernetes/applications", OpCatalog, s.inRegion(s.civoMarketplace))
	s.read(civo, "GET /v2/kubernetes/clusters", OpClusters, s.inRegion(s.civoClusters))
	s.read(civo, "GET "+one, OpCluster, s.inCivoCluster(func(c *call) reply { return ok(s.civoCluster(c, c.cluster)) }))
	s.read(civo, "GET "+one+"/pools", OpPools, s.inCivoCluster(func(c *call) reply { return ok(civoObservedPools(c, c.cluster)) }))
	s.read(civo, "GET "+one+"/pools/{pool}", OpPools, s.inCivoCluster(civoOnePool))
	s.route(civo, "PUT "+one, s.civoInstall)
	s.route(civo, "PUT "+one+"/pools/{pool}", s.civoSetPool)
}

func civoError(status int, code, reason string) reply {
	usual := map[int]string{
		http.StatusBadRequest:         "database_kubernetes_cluster_invalid",
		http.StatusUnauthorized:       "authentication_invalid_key",
		http.StatusForbidden:          "authentication_access_denied",
		http.StatusNotFound:           "database_kubernetes_cluster_not_found",
		http.StatusConflict:           "cannot_scale_already_rescaling_cluster",
		http.StatusServiceUnavailable: "region_unavailable",
	}
	if code = cmp.Or(code, usual[status]); code == "" {
		return jsonReply(status, object{"status": status, "reason": reason})
	}
	return jsonReply(status, object{"code": code, "reason": reason})
}

func (s *Simulator) civoLocate(c *call) *cluster {
	return s.findByID(CloudCivo, c.PathValue("cluster"))
}

func (s *Simulator) civoAdmit(c *call) *reply {
	switch c.bearer() {
	case s.world.Civo.Token:
		return nil
	case "":
		return new(jsonReply(http.StatusUnauthorized, object{"result": "requires_authentication"}))
	}
	return new(civoError(http.StatusUnauthorized, "", "The API key is not valid"))
}

func (s *Simulator) civoRegions() []string {
	regions := slices.AppendSeq([]string{"FRA1", "LON1", "NYC1"}, maps.Keys(s.clouds[CloudCivo].groups))
	slices.Sort(regions)
	return slices.Compact(regions)
}

func (s *Simulator) civoListRegions(*call) reply {
	return ok(mapped(s.civoRegions(), func(code string) object {
		return object{
			"code": code, "name": "Region " + code, "default": code == "LON1", "out_of_capacity": false,
			"features": object{"iaas": true, "kubernetes": true},
		}
	}))
}

func (c *call) region() string { return strings.ToUpper(c.query("region")) }

func (s *Simulator) inRegion(serve handler) handler {
	return func(c *call) reply {
		if c.malformed != nil {
			return civoError(http.StatusBadRequest, "", "The request could not be read: "+c.malformed.Error())
		}
		if !slices.Contains(s.civoRegions(), c.region()) {
			return civoError(http.StatusBadRequest, "parameter_region_invalid", "The region is missing or unknown")
		}
		return serve(c)
	}
}

func (s *Simulator) inCivoCluster(serve handler) handler {
	return s.inRegion(func(c *call) reply {
		if c.cluster == nil || !strings.EqualFold(c.cluster.Region, c.region()) {
			return civoError(http.StatusNotFound, "", "No such cluster")
		}
		return serve(c)
	})
}

func (s *Simulator) civoMarketplace(*call) reply {
	return ok(mapped(s.clouds[CloudCivo].catalog, func(r Release) object {
		entry := object{
			"name": r.Name, "title": nil, "version": r.Version, "default": nil, "dependencies": r.Needs, "category": "management",
			"plans": mapped(r.Plans, func(label string) object {
				return object{"label": label, "configuration": object{"PLAN": object{"value": label}}}
			}),
		}
		if r.Default {
			entry["default"] = true
		}
		return entry
	}))
}

func (s *Simulator) civoClusters(c *call) reply {
	all := s.clouds[CloudCivo].groups[c.region()]
	number, size := c.number("page", 1), capped(c.number("per_page", 20), s.world.Civo.PageSize)
	return ok(object{
		"page": number, "per_page": size, "pages": max(1, (len(all)+size-1)/size),
		"items": mapped(page(all, (number-1)*size, size), func(cl *cluster) object { return s.civoCluster(c, cl) }),
	})
}

func (s *Simulator) civoCluster(c *call, cl *cluster) object {
	status := cl.State
	if s.world.Civo.BusyWhileInstalling && cl.busy(c.now) {
		status = "INSTALLING"
	}
	return object{
		"id": cl.ID, "name": cl.Name, "status": status, "ready": cl.State == "ACTIVE", "cluster_type": cl.Kind,
		"kubernetes_version": cl.KubeVersion + "-" + cl.Kind + "1", "tags": cl.Tags, "ccm_installed": "true",
		"kubeconfig": c.civoKubeconfig(cl),
		"conditions": []object{{"type": "ControlPlaneReady", "status": "True", "synced": true}},
		"pools":      civoObservedPools(c, cl),
		"required_pools": mapped(cl.pools, func(p *pool) object {
			return sparse(object{"id": p.id, "size": "g4s.kube.medium", "count": p.Size, "labels": p.Labels, "taints": parseTaints(p.Taints)})
		}),
		"installed_applications": mapped(cl.listed(c.now), func(a *addon) object { return s.civoApplication(a.at(c.now)) }),
	}
}

func (s *Simulator) civoApplication(a Addon) object {
	entry := object{
		"name": a.Name, "application": a.Name, "title": nil, "version": a.Version, "installed": a.Health == Normal,
		"plan": nil, "dependencies": nil, "configuration": object{"ROOT_PASSWORD": object{"value": plantedAppPassword}},
	}
	if a.Plan != "" && !s.world.Civo.HidePlans {
		entry["plan"] = a.Plan
	}
	if s.world.Civo.LegacyNames {
		delete(entry, "name")
	}
	if release, known := s.clouds[CloudCivo].release("", a.Name, ""); known && s.world.Civo.ShowCatalogueVersion {
		entry["version"] = release.Version
	}
	return entry
}

func civoObservedPools(c *call, cl *cluster) []object {
	return mapped(cl.pools, func(p *pool) object { return civoObservedPool(c, p) })
}

func civoObservedPool(c *call, p *pool) object {
	shown, names := p.lagging(c.now), make([]string, p.Size)
	for i := range names {
		names[i] = p.id + "-" + strconv.Itoa(i+1)
	}
	return sparse(object{
		"id": p.id, "size": "g4s.kube.medium", "count": p.Size, "instance_names": names,
		"instances": mapped(names, func(name string) object {
			return object{
				"id": "i-" + name, "hostname": name, "status": "ACTIVE",
				"initial_password": plantedNodePassword, "civostatsd_token": plantedStatsToken,
			}
		}),
		"labels": withLabels(shown.Labels, map[string]string{civoLabelPrefix + "civo-node-pool": p.id}),
		"taints": parseTaints(shown.Taints),
	})
}

func civoOnePool(c *call) reply {
	if p := c.cluster.pool(c.PathValue("pool")); p != nil {
		return ok(civoObservedPool(c, p))
	}
	return civoError(http.StatusNotFound, "database_cluster_pool_not_found", "No such pool")
}

func civoWrongRegion() reply {
	return civoError(http.StatusBadRequest, "parameter_region_invalid", "The body must repeat the region")
}

func (s *Simulator) civoInstall(c *call) handler {
	var body struct {
		Region       string `json:"region"`
		Applications string `json:"applications"`
	}
	c.decode(&body)
	for entry := range strings.SplitSeq(body.Applications, ",") {
		name, plan, _ := strings.Cut(entry, ":")
		release, _ := s.clouds[CloudCivo].release("", name, "")
		c.write(Write{Operation: OpEnable, Addon: name, Version: release.Version, Plan: plan})
	}
	return s.inCivoCluster(func(c *call) reply {
		if !strings.EqualFold(body.Region, c.region()) {
			return civoWrongRegion()
		}
		for _, w := range c.writes {
			if refusal := s.civoCheck(w); refusal != nil {
				return *refusal
			}
		}
		if s.world.Civo.ReplaceApplications && body.Applications != "" {
			civoForgetOthers(c)
		}
		for _, w := range c.writes {
			s.civoAdd(c, w)
		}
		return ok(s.civoCluster(c, c.cluster))
	})
}

func (s *Simulator) civoCheck(w *Write) *reply {
	release, known := s.clouds[CloudCivo].release("", w.Addon, "")
	switch {
	case w.Before.Health != Absent, strings.HasPrefix(w.Addon, "-"), !known && s.world.Civo.IgnoreUnknown:
		return nil
	case !known:
		return new(civoError(http.StatusNotFound, "database_kubernetes_application_not_found", "No such application: "+w.Addon))
	case (w.Plan != "" || len(release.Plans) > 0) && !slices.Contains(release.Plans, w.Plan):
		return new(civoError(http.StatusBadRequest, "database_kubernetes_application_invalid_plan", "The plan is missing or wrong"))
	}
	return nil
}

func civoForgetOthers(c *call) {
	for _, a := range c.cluster.listed(c.now) {
		if !c.names(a.Name) {
			a.Health, a.settles = Absent, c.now
			c.writes[0].Clobbered = append(c.writes[0].Clobbered, "installed_applications."+a.Name)
		}
	}
}

func (s *Simulator) civoAdd(c *call, w *Write) {
	market := s.clouds[CloudCivo]
	release, known := market.release("", w.Addon, "")
	if !known || w.Before.Health != Absent {
		return
	}
	s.change(c, w, Addon{Name: w.Addon, Version: release.Version, Plan: w.Plan})
	if !w.Applied || !s.world.Civo.InstallDependencies {
		return
	}
	for _, need := range release.Needs {
		name, plan, _ := strings.Cut(need, ":")
		if needed, known := market.release("", name, ""); known && !c.cluster.has(name, c.now) && !c.names(name) {
			s.place(c.cluster, Addon{Name: name, Version: needed.Version, Plan: plan, BusyFor: w.Settles.Sub(c.now)}, c.now)
		}
	}
}

func (s *Simulator) civoSetPool(c *call) handler {
	var body struct {
		Region string            `json:"region"`
		Count  *int              `json:"count"`
		Labels map[string]string `json:"labels"`
		Taints []taint           `json:"taints"`
	}
	c.decode(&body)
	var sent map[string]json.RawMessage
	if json.Unmarshal(c.body, &sent) == nil && string(sent["taints"]) == "null" && s.world.Civo.NullClearsTaints {
		body.Taints = []taint{}
	}
	w := c.writePool(c.PathValue("pool"), body.Labels, taintTexts(body.Taints))
	return s.inCivoCluster(func(c *call) reply {
		if !strings.EqualFold(body.Region, c.region()) {
			return civoWrongRegion()
		}
		if err := checkMarks(w.Labels, w.Taints); err != nil {
			return civoError(http.StatusBadRequest, "parameter_label_invalid", err.Error())
		}
		if p := c.cluster.pool(w.Pool); p != nil {
			custom := withoutLabels(w.Labels, func(key string) bool { return strings.HasPrefix(key, civoLabelPrefix) })
			s.changePool(c, w, p, custom, w.Taints)
			if w.Applied && body.Count != nil {
				p.Size, w.Clobbered = min(max(*body.Count, 0), maxPoolSize), []string{"count"}
			}
		}
		return civoOnePool(c)
	})
}
