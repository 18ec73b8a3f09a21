package simulator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	containersPrefix    = "/global"
	rateWindow          = 10 * time.Second
	plantedAccessToken  = "planted-iam-access-token"
	plantedRefreshToken = "planted-iam-refresh-token"
	grantPrefix         = "urn:ibm:params:oauth:grant-type:"
)

func (s *Simulator) routeIBM() {
	public := api{cloud: CloudIBM, throttle: s.ibmThrottle, failure: ibmError, downStatus: http.StatusBadGateway, downFormat: HTML}
	containers, iam, search := public, public, public
	containers.locate, containers.admit = s.ibmLocate, s.ibmAdmit
	iam.throttle, iam.failure = nil, iamError
	search.throttle, search.admit = nil, s.ibmAdmit

	s.read(&iam, "POST /identity/token", OpToken, s.iamToken)
	s.read(&search, "POST /v3/resources/search", OpSearch, s.ibmSearch)
	s.read(&public, "GET /global/v1/addons", OpCatalog, s.ibmCatalog)
	s.read(&public, "GET /global/v1/versions", OpCatalog, s.ibmVersions)

	get := func(path, operation string, serve handler) {
		s.read(&containers, "GET "+containersPrefix+path, operation, serve)
	}
	get("/v2/vpc/getClusters", OpClusters, s.ibmClusters("vpc-gen2"))
	get("/v2/classic/getClusters", OpClusters, s.ibmClusters("classic"))
	get("/v2/satellite/getClusters", OpClusters, s.ibmClusters("satellite"))
	get("/v2/getCluster", OpCluster, s.inIBMCluster(ibmCluster))
	get("/v1/clusters/{cluster}/addons", OpAddons, s.inIBMCluster(s.ibmAddons))
	get("/v2/getClusterAddons", OpAddons, s.inIBMCluster(s.ibmAddons))
	for _, variant := range []string{"/v2", "/v2/vpc", "/v2/classic"} {
		get(variant+"/getWorkerPools", OpPools, s.inIBMCluster(ibmPools))
		get(variant+"/getWorkerPool", OpPools, s.inIBMCluster(ibmOnePool))
	}
	s.route(&containers, "PATCH /global/v1/clusters/{cluster}/addons", s.ibmPatchAddons)
	s.route(&containers, "POST /global/v2/setWorkerPoolLabels", s.ibmSetLabels)
	s.route(&containers, "PATCH /global/v1/clusters/{cluster}/workerpools/{pool}", s.ibmSetLabels)
	s.route(&containers, "POST /global/v2/setWorkerPoolTaints", s.ibmSetTaints)
}

// ibmError uses codes that start with S where IBM's own is not known.
func ibmError(status int, code, description string) reply {
	usual := map[int]string{http.StatusNotFound: "G0004", http.StatusInternalServerError: "G0002"}
	return jsonReply(status, object{
		"incidentID":  fmt.Sprintf("00000000-0000-4000-8000-%012d", status),
		"code":        cmp.Or(code, usual[status], "S0"+strconv.Itoa(status)),
		"description": description,
		"type":        "General",
	})
}

func iamError(status int, code, message string) reply {
	return jsonReply(status, object{"errorCode": cmp.Or(code, "BXNIM0415E"), "errorMessage": message})
}

func (s *Simulator) iamToken(c *call) reply {
	form, err := url.ParseQuery(string(c.body))
	if err != nil || !strings.HasPrefix(c.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return iamError(http.StatusBadRequest, "BXNIM0109E", "The body must be form-encoded.")
	}
	account := s.world.IBM
	knownProfile := form.Get("profile_id") == account.ProfileID
	granted := map[string]bool{
		grantPrefix + "apikey":   form.Get("apikey") == account.APIKey,
		grantPrefix + "cr-token": knownProfile && form.Get("cr_token") == account.CRToken,
		grantPrefix + "assume":   knownProfile && c.now.Before(s.tokens[form.Get("access_token")]),
	}
	if !granted[form.Get("grant_type")] {
		return iamError(http.StatusBadRequest, "", "Provided API key could not be found.")
	}
	serial, lifetime := strconv.Itoa(s.nextSerial()), cmp.Or(account.TokenLifetime, time.Hour)
	token := plantedAccessToken + "-" + serial
	s.tokens[token] = c.now.Add(lifetime)
	return ok(object{
		"id_token":     s.idToken(c),
		"access_token": token, "refresh_token": plantedRefreshToken + "-" + serial, "token_type": "Bearer",
		"expires_in": int(lifetime.Seconds()),
		"expiration": time.Now().Add(lifetime).Unix(), // the client's clock knows nothing of Advance
	})
}

func (s *Simulator) ibmAdmit(c *call) *reply {
	if !c.now.Before(s.tokens[c.bearer()]) {
		return new(ibmError(http.StatusUnauthorized, "", "The IAM token is missing, expired or not valid."))
	}
	return nil
}

func (s *Simulator) ibmThrottle(c *call) *reply {
	account := s.world.IBM
	if account.NoRateLimit {
		return nil
	}
	for len(s.admitted) > 0 && c.now.Sub(s.admitted[0]) >= rateWindow {
		s.admitted = s.admitted[1:]
	}
	if len(s.admitted) < cmp.Or(account.RateLimit, 200) {
		s.admitted = append(s.admitted, c.now)
		return nil
	}
	s.counts.Throttled++
	refusal := textReply(http.StatusTooManyRequests, "Too Many Requests")
	if account.RetryAfter {
		refusal.retryAfter = s.admitted[0].Add(rateWindow).Sub(c.now)
	}
	return &refusal
}

func (s *Simulator) ibmLocate(c *call) *cluster {
	var body struct {
		Cluster string `json:"cluster"`
	}
	if c.Method == http.MethodPost {
		_ = json.Unmarshal(c.body, &body) // the route reports a malformed body
	}
	return s.find(CloudIBM, cmp.Or(c.PathValue("cluster"), body.Cluster, c.query("cluster")))
}

func (s *Simulator) inIBMCluster(serve handler) handler {
	return func(c *call) reply {
		if c.malformed != nil {
			return ibmError(http.StatusBadRequest, "", "The request could not be read: "+c.malformed.Error())
		}
		group := c.Header.Get("X-Auth-Resource-Group")
		groupMatters := group != "" || (s.world.IBM.NeedResourceGroup && c.operation != OpCluster)
		if c.cluster == nil || (groupMatters && group != c.cluster.ResourceGroup) {
			return ibmError(http.StatusNotFound, "G0004", "No such cluster in this account or resource group.")
		}
		return serve(c)
	}
}

func (s *Simulator) ibmClusters(kind string) handler {
	return func(c *call) reply {
		list, group := []object{}, c.Header.Get("X-Auth-Resource-Group")
		location, provider := c.query("location"), c.query("provider")
		for _, cl := range s.clouds[CloudIBM].groups[kind] {
			if unsetOr(group, cl.ResourceGroup) && unsetOr(location, cl.Region) && unsetOr(provider, kind) {
				list = append(list, ibmClusterEntry(cl))
			}
		}
		return ok(list)
	}
}

func ibmClusterEntry(cl *cluster) object {
	platform, version := "kubernetes", cl.KubeVersion+"_1530"
	if cl.OpenShift {
		platform, version = "openshift", cl.KubeVersion+"_1545_openshift"
	}
	workers := 0
	for _, p := range cl.pools {
		workers += p.Size
	}
	return object{
		"id": cl.ID, "name": cl.Name, "region": cl.Region, "location": cl.Region + "-1", "provider": cl.Kind, "type": platform,
		"resourceGroup": cl.ResourceGroup, "resourceGroupName": "group-" + cl.ResourceGroup, "state": cl.State,
		"masterKubeVersion": version, "targetVersion": version, "workerCount": workers,
	}
}

func ibmCluster(c *call) reply {
	entry := ibmClusterEntry(c.cluster)
	entry["crn"], entry["masterURL"] = crn(c.cluster), c.serverOf(c.cluster)
	entry["lifecycle"] = object{"masterState": "deployed", "masterHealth": cmp.Or(c.cluster.MasterHealth, "normal"), "masterStatus": "Ready"}
	return ok(entry)
}

func crn(cl *cluster) string {
	return "crn:v1:bluemix:public:containers-kubernetes:" + cl.Region + ":a/acct1:" + cl.ID + "::"
}

func (s *Simulator) ibmSearch(c *call) reply {
	var body struct {
		Query  string   `json:"query"`
		Fields []string `json:"fields"`
		Cursor string   `json:"search_cursor"`
	}
	c.decode(&body)
	from, badCursor := strconv.Atoi(strings.TrimPrefix(cmp.Or(body.Cursor, "0"), "after-"))
	limit := c.number("limit", 10)
	if c.malformed != nil || badCursor != nil || limit > 1000 || (body.Cursor == "" && !strings.Contains(body.Query, "type:k8-cluster")) {
		return ibmError(http.StatusBadRequest, "", "The search needs JSON with the query type:k8-cluster or a cursor, and a limit of at most 1000.")
	}
	found := page(s.clouds[CloudIBM].clusters, from, capped(limit, s.world.IBM.PageSize))
	result := object{"limit": limit, "items": mapped(found, func(cl *cluster) object {
		item := object{"crn": crn(cl)}
		for field, value := range (object{"name": cl.Name, "service_instance": cl.ID, "tags": mapped(cl.Tags, strings.ToLower)}) {
			if slices.Contains(body.Fields, field) || slices.Contains(body.Fields, "*") {
				item[field] = value
			}
		}
		return item
	})}
	if len(found) > 0 {
		result["search_cursor"] = "after-" + strconv.Itoa(from+len(found))
	}
	return ok(result)
}
