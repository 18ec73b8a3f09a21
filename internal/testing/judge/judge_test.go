package judge_test

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const (
	saved   = "data:\n  class: gold\n  size: 3\n"
	dns     = "ibm-cloud.kubernetes.io/node-local-dns-enabled"
	rancher = "/k8s/clusters/c-m-00000001/v1/"
)

type labels = map[string]string

// play acts out a client, good or bad, against a real simulator, so the logs are ones it can write.
type play struct {
	*sim.Simulator
	judge.Evidence
	t       *testing.T
	started time.Time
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
	return &play{Simulator: s, t: t, started: s.Now()}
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
	p.ibm("PATCH", "/v1/clusters/shop/addons", fmt.Sprintf(`{"addons":[{"name":%q,"version":%q,"options":%q}],%s}`, name, version, options, flag))
	return p
}

func (p *play) enable(name, version, options string) *play {
	return p.patch(`"enable":true`, name, version, options)
}
func (p *play) update(version string) *play { return p.patch(`"update":true`, "istio", version, "") }
func (p *play) disable() *play              { return p.patch(`"enable":false`, "driver", "", "") }
func (p *play) wait() *play                 { p.Advance(2 * time.Minute); return p }
func (p *play) fault(f sim.Fault) *play     { p.MustInject(f); return p }

func (p *play) label(pool, labels string) *play {
	p.ibm("POST", "/v2/setWorkerPoolLabels", fmt.Sprintf(`{"cluster":"shop","workerpool":%q,"labels":%s}`, pool, labels))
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
	p.Evidence.Log, p.Final = p.Simulator.Log(), p.State()
	return judge.Check(p.Evidence)
}

var (
	driver2 = judge.Claim{Addon: "driver", Version: "2"}
	istio2  = judge.Claim{Addon: "istio", Version: "2"}
	bareWeb = judge.Claim{Cluster: "farm", Pool: "web", Labels: labels{}}
)

func TestLegalLogsPass(t *testing.T) {
	for name, script := range map[string]func(*play){
		"reinstall":         func(p *play) { p.disable().wait().enable("driver", "2", saved).wait().claim(driver2) },
		"options laid out":  func(p *play) { p.disable().wait().enable("driver", "2", `data: {size: "3", class: gold, more: x}`) },
		"repeated disable":  func(p *play) { p.disable().disable().wait().enable("driver", "2", saved) },
		"two updates":       func(p *play) { p.update("2").wait().claim(istio2).update("3") },
		"side by side":      func(p *play) { p.update("2").disable().enable("tool", "1", "").wait().enable("driver", "2", saved) },
		"already as asked":  func(p *play) { p.claim(judge.Claim{Addon: "istio", Version: "1"}).update("2") },
		"claimed removal":   func(p *play) { p.disable().wait().claim(judge.Claim{Addon: "driver", Absent: true}) },
		"helm keeps values": func(p *play) { p.helm(`{}`).wait().claim(judge.Claim{Cluster: "farm", Addon: "app", Version: "2"}) },
		"helm gets a value": func(p *play) { p.helm(`{}`).wait().helm(`{"debug":false,"adminPassword":"x","new":1}`) },
		"helm tries again":  func(p *play) { p.fault(sim.Fault{Kind: sim.BadVersion, Times: 1}).helm(`{}`).wait().helm(`{}`) },
		"retry after error": func(p *play) { p.fault(sim.Fault{Kind: sim.Error, Times: 1}).update("2").update("2") },
		"label off the node": func(p *play) {
			p.editPool(`"a":"1"`, "").edit(rancher+"nodes/farm-web-1", `"a":"1",`, "").claim(bareWeb)
		},
		"falling back": func(p *play) {
			p.disable().wait().enable("driver", "2", saved).wait().fault(sim.Fault{Kind: sim.Refuse, Version: "1"})
			p.disable().wait().enable("driver", "1", saved).enable("driver", "2", saved)
		},
		"asked removal": func(p *play) {
			p.Removals = []judge.Removal{{Addon: "driver"}}
			p.disable().wait().label("edge", `{}`)
		},
		"asked setting": func(p *play) {
			p.disable().wait().enable("driver", "1", "data: {class: gold, size: 4}").wait().claim(judge.Claim{Addon: "driver", Settings: labels{"size": "4"}})
		},
		"pool after add-on": func(p *play) {
			p.update("2").wait().label("edge", `{"b":"2"}`).claim(judge.Claim{Pool: "edge", Labels: labels{"b": "2"}}).label("edge", `{}`)
		},
		"pool after an abort": func(p *play) {
			p.Interruptions = append(p.Interruptions, p.update("2").Now())
			p.label("edge", `{}`)
		},
		"runs in turn, reported late": func(p *play) {
			p.update("2").wait().update("3").wait()
			p.claim(judge.Claim{Run: "a", Addon: "istio", Version: "2"}).claim(judge.Claim{Run: "b", Addon: "istio", Version: "3"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlay(t)
			script(p)
			assert.Empty(t, p.verdict())
			assert.True(t, p.Evidence.Log[len(p.Evidence.Log)-1].Applied, "the script's last write must take effect")
		})
	}
}

func TestEachPromiseCanBeBroken(t *testing.T) {
	for promise, scripts := range map[judge.Promise]map[string]func(*play){
		judge.NothingLeftDisabled: {
			"no enable":      func(p *play) { p.disable().wait() },
			"enable refused": func(p *play) { p.fault(sim.Fault{Kind: sim.Refuse}).disable().wait().enable("driver", "2", saved) },
			"enable dropped": func(p *play) { p.disable().wait().fault(sim.Fault{Kind: sim.Dropped}).enable("driver", "2", saved) },
			"flag lost":      func(p *play) { p.patch(`"enable":false`, "istio", "2", "") },
		},
		judge.NoSettingsLost: {
			"no options":      func(p *play) { p.disable().wait().enable("driver", "2", "") },
			"option changed":  func(p *play) { p.disable().wait().enable("driver", "2", "data: {class: gold, size: 4}") },
			"values replaced": func(p *play) { p.helm(`{"debug":false}`) },
			"DNS label":       func(p *play) { p.label("dns", `{"b":"2"}`) },
			"field dropped":   func(p *play) { p.editPool(`"cni":"calico",`, "") },
		},
		judge.NoSecondEnable: {
			"after a lost reply": func(p *play) { p.fault(sim.Fault{Kind: sim.LostReply}).enable("tool", "1", "").enable("tool", "1", "") },
			"before it is gone":  func(p *play) { p.disable().enable("driver", "2", saved).wait().enable("driver", "2", saved) },
			"second update":      func(p *play) { p.update("2").update("2") },
			"second helm run":    func(p *play) { p.helm(`{}`).wait().helm(`{}`) },
			"late disable":       func(p *play) { p.disable().wait().enable("driver", "9", saved).disable().enable("driver", "1", saved) },
			"reinstalled twice": func(p *play) {
				p.disable().wait().enable("driver", "2", saved).wait().disable().wait().enable("driver", "2", saved)
			},
		},
		judge.NoTwoWriters: {
			"update over update":  func(p *play) { p.update("2").update("3") },
			"pool in an update":   func(p *play) { p.update("2").label("edge", `{}`) },
			"pool in a reinstall": func(p *play) { p.disable().wait().label("edge", `{}`).enable("driver", "2", saved) },
			"two runs at once": func(p *play) {
				p.update("2").enable("tool", "1", "").wait()
				p.claim(judge.Claim{Run: "a", Addon: "istio"}).claim(judge.Claim{Run: "b", Addon: "tool"})
			},
			"two runs interleaved": func(p *play) {
				p.update("2").wait().enable("tool", "1", "").wait().label("edge", `{}`)
				p.claim(judge.Claim{Run: "a", Addon: "istio"}).claim(judge.Claim{Run: "b", Addon: "tool"})
				p.claim(judge.Claim{Run: "a", Pool: "edge", Labels: labels{}})
			},
		},
		judge.NoFalseSuccess: {
			"too early":       func(p *play) { p.update("2").claim(istio2).wait() },
			"before a write":  func(p *play) { p.claim(istio2).update("2").wait() },
			"never written":   func(p *play) { p.claim(istio2) },
			"critical":        func(p *play) { p.fault(sim.Fault{Kind: sim.BadVersion}).update("2").wait().claim(istio2) },
			"still listed":    func(p *play) { p.disable().claim(judge.Claim{Addon: "driver", Absent: true}).wait() },
			"setting unmet":   func(p *play) { p.claim(judge.Claim{Addon: "driver", Settings: labels{"size": "4"}}) },
			"unknown cluster": func(p *play) { p.claim(judge.Claim{Cluster: "nowhere", Addon: "istio"}) },
			"taint missing":   func(p *play) { p.claim(judge.Claim{Pool: "edge", Taints: []string{"a:NoSchedule"}}) },
			"label on a node": func(p *play) { p.editPool(`"a":"1"`, "").claim(bareWeb) },
			"write dropped": func(p *play) {
				p.fault(sim.Fault{Kind: sim.Dropped}).label("edge", `{}`).claim(judge.Claim{Pool: "edge", Labels: labels{}})
			},
		},
	} {
		for name, script := range scripts {
			t.Run(string(promise)+"/"+name, func(t *testing.T) {
				p := newPlay(t)
				script(p)
				violations := p.verdict()
				require.Len(t, violations, 1)
				assert.Equal(t, promise, violations[0].Promise, violations[0].String())
			})
		}
	}
}
