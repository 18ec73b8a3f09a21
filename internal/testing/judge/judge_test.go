package judge_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	sim "github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

var (
	driver2 = judge.Claim{Addon: "driver", Version: "2"}
	istio2  = judge.Claim{Addon: "istio", Version: "2"}
	bareWeb = judge.Claim{Cluster: "farm", Pool: "web", Labels: labels{}}

	plainDriver = sim.Addon{Name: "driver", Version: "2", Options: "data: {class: standard}"}
	lateDisable = sim.Fault{Kind: sim.LateWrite, Operation: sim.OpDisable, Times: 1, Delay: 5 * time.Minute}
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
		"a late disable is made good": func(p *play) {
			p.fault(lateDisable).disable().disable().wait().enable("driver", "2", saved).wait().wait().wait()
			p.enable("driver", "2", saved).wait().claim(driver2)
		},
		"settings come back after an enable by hand": func(p *play) {
			p.disable().wait().byHand(plainDriver).disable().wait().enable("driver", "2", saved).wait().claim(driver2)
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
		"one run claims what an aborted one began": func(p *play) {
			wishes := []judge.Claim{{Cluster: "shop", Addon: "istio", Version: "2"}, {Cluster: "shop", Addon: "tool", Version: "1"}}
			p.Rollouts = []judge.Rollout{{Name: "a", Wishes: wishes, From: p.Now()}, {Name: "b", Wishes: wishes, From: p.Now()}}
			p.enable("tool", "1", "").update("2").wait()
			p.claim(judge.Claim{Run: "a", Addon: "tool"}).claim(judge.Claim{Run: "b", Addon: "istio"})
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
			"late disable": func(p *play) {
				p.fault(lateDisable).disable().disable().wait().enable("driver", "2", saved).wait().wait()
			},
			"flag lost": func(p *play) { p.patch(`"enable":false`, "istio", "2", "") },
		},
		judge.NoSettingsLost: {
			"no options":     func(p *play) { p.disable().wait().enable("driver", "2", "") },
			"option changed": func(p *play) { p.disable().wait().enable("driver", "2", "data: {class: gold, size: 4}") },
			"the defaults are saved": func(p *play) {
				p.disable().wait().byHand(plainDriver).disable().wait().enable("driver", "2", plainDriver.Options)
			},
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
			"two runs at once, each with wishes of its own": func(p *play) {
				p.Rollouts = []judge.Rollout{
					{Name: "a", Wishes: []judge.Claim{{Cluster: "shop", Addon: "istio", Version: "2"}}, From: p.Now()},
					{Name: "b", Wishes: []judge.Claim{{Cluster: "shop", Addon: "tool", Version: "1"}}, From: p.Now()},
				}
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
			"enabled by hand": func(p *play) { p.disable().wait().byHand(plainDriver).claim(driver2) },
			"a disable still to land": func(p *play) {
				p.fault(lateDisable).disable().disable().wait().enable("driver", "2", saved).wait().claim(driver2)
				p.wait().wait().enable("driver", "2", saved)
			},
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
