package judge_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const (
	saved   = "data:\n  class: gold\n  size: 3\n"
	dns     = "ibm-cloud.kubernetes.io/node-local-dns-enabled"
	gpu     = `{"gpu":"yes:NoExecute"}`
	rancher = "/k8s/clusters/c-m-00000001/v1/"
)

type labels = map[string]string

// play acts out a client, good or bad, against a real simulator, so the logs are ones it can write.
type play struct {
	*sim.Simulator
	judge.Evidence
	t       *testing.T
	started time.Time
	cluster string // the IBM cluster that gets the requests
}

func newPlay(t *testing.T) *play {
	s, err := sim.New(sim.World{
		Timings: sim.Timings{Upgrade: time.Minute, Removal: time.Minute},
		IBM: sim.IBM{
			APIKey: "key",
			Catalog: []sim.Release{
				{Name: "driver", Version: "1"}, {Name: "driver", Version: "2"}, {Name: "tool", Version: "1"},
				{Name: "istio", Version: "2", From: []string{"1"}}, {Name: "istio", Version: "3", From: []string{"2"}},
			},
			Clusters: []sim.Cluster{{
				Name:   "shop",
				Addons: []sim.Addon{{Name: "driver", Version: "1", Options: saved}, {Name: "istio", Version: "1"}},
				Pools:  []sim.Pool{{Name: "edge", Labels: labels{"a": "1"}}, {Name: "dns", Labels: labels{dns: "true"}}},
			}},
		},
		Rancher: sim.Rancher{
			Token:   "token",
			Catalog: []sim.Release{{Name: "app", Version: "2"}},
			Clusters: []sim.Cluster{{
				Name:   "farm",
				Addons: []sim.Addon{{Name: "app", Version: "1", Values: map[string]any{"debug": false, sim.PlantedKey: "x"}}},
				Pools:  []sim.Pool{{Name: "web", Size: 1, Labels: labels{"a": "1"}}},
			}},
		},
	})
	require.NoError(t, err)
	return &play{Simulator: s, t: t, started: s.Now(), cluster: "shop"}
}

func (p *play) request(method, path, token, contentType, body string) string {
	p.Advance(time.Millisecond)
	r := httptest.NewRequestWithContext(p.t.Context(), method, path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", contentType)
	w := httptest.NewRecorder()
	p.ServeHTTP(w, r)
	return w.Body.String()
}

func (p *play) ibm(method, path, body string) {
	var grant struct {
		Token string `json:"access_token"`
	}
	reply := p.request("POST", "/identity/token", "", "application/x-www-form-urlencoded", "grant_type=urn:ibm:params:oauth:grant-type:apikey&apikey=key")
	require.NoError(p.t, json.Unmarshal([]byte(reply), &grant))
	p.request(method, "/global"+path, grant.Token, "application/json", body)
}

func (p *play) patch(flag, name, version, options string) *play {
	p.ibm("PATCH", "/v1/clusters/"+p.cluster+"/addons", fmt.Sprintf(`{"addons":[{"name":%q,"version":%q,"options":%q}],%s}`, name, version, options, flag))
	return p
}

func (p *play) enable(name, version, options string) *play {
	return p.patch(`"enable":true`, name, version, options)
}
func (p *play) update(version string) *play { return p.patch(`"update":true`, "istio", version, "") }
func (p *play) disable() *play              { return p.patch(`"enable":false`, "driver", "", "") }
func (p *play) wait() *play                 { p.Advance(2 * time.Minute); return p }
func (p *play) fault(f sim.Fault) *play     { p.MustInject(f); return p }

func (p *play) on(cluster string) *play { p.cluster = cluster; return p }

// byHand changes an add-on behind the client's back.
func (p *play) byHand(addon sim.Addon) *play {
	p.Advance(time.Millisecond)
	require.NoError(p.t, p.SetAddon(p.cluster, addon))
	return p
}

func (p *play) label(pool, labels string) *play {
	p.ibm("POST", "/v2/setWorkerPoolLabels", fmt.Sprintf(`{"cluster":%q,"workerpool":%q,"labels":%s}`, p.cluster, pool, labels))
	return p
}

func (p *play) taint(taints string) *play {
	p.ibm("POST", "/v2/setWorkerPoolTaints", fmt.Sprintf(`{"cluster":%q,"workerpool":"edge","taints":%s}`, p.cluster, taints))
	return p
}

func (p *play) helm(values string) *play {
	p.request("POST", rancher+"catalog.cattle.io.clusterrepos/rancher-charts?action=upgrade", "token", "application/json",
		`{"charts":[{"chartName":"app","releaseName":"app","version":"2","values":`+values+`}]}`)
	return p
}

// edit reads a Rancher object, replaces some of its text and puts it back.
func (p *play) edit(path, old, replacement string) *play {
	object := p.request("GET", path, "token", "", "")
	require.Contains(p.t, object, old)
	p.request("PUT", path, "token", "application/json", strings.Replace(object, old, replacement, 1))
	return p
}

func (p *play) editPool(old, replacement string) *play {
	return p.edit("/v1/provisioning.cattle.io.clusters/fleet-default/farm", old, replacement)
}

func (p *play) claim(c judge.Claim) *play {
	p.Advance(time.Millisecond)
	if c.At = p.Now(); c.Cluster == "" {
		c.Cluster = "shop"
	}
	if c.Run != "" {
		c.Since = p.started
	}
	p.Claims = append(p.Claims, c)
	return p
}

func (p *play) verdict() []judge.Violation {
	p.Evidence.Log, p.Evidence.Reads, p.Final = p.Simulator.Log(), p.Simulator.Reads(""), p.State()
	return judge.Check(p.Evidence)
}
