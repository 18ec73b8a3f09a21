package e2e

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/refit/refit/internal/simulator"
)

type mishap struct {
	name   string
	strike func(*faultRun)
}

// burst ends errors by time. Ended by count, they would pile up on a quiet fleet until nothing got through.
const burst = 4 * time.Second

var mishaps = []mishap{
	{"worker killed", (*faultRun).killWorker},
	{"server killed", (*faultRun).killServer},
	{"abort", (*faultRun).abort},
	{"freeze", func(f *faultRun) { f.freezeAll(func() {}) }},
	{"tokens expired", func(f *faultRun) { f.sim.ExpireTokens() }},
	{"lost reply", inject(simulator.Fault{Kind: simulator.LostReply, Times: 4, Probability: 0.5})},
	{"lost reply as HTML", inject(simulator.Fault{Kind: simulator.LostReply, Format: simulator.HTML, Times: 4, Probability: 0.5})},
	{"lost reply as a cut", inject(simulator.Fault{Kind: simulator.LostReply, Format: simulator.Cut, Times: 4, Probability: 0.5})},
	{"slow reply", inject(simulator.Fault{Kind: simulator.SlowReply, Operation: simulator.AnyWrite, Delay: 12 * time.Second, Times: 1})},
	{"429", inject(simulator.Fault{Kind: simulator.Error, Status: http.StatusTooManyRequests, RetryAfter: time.Second, For: burst, Probability: 0.3})},
	{"500", inject(simulator.Fault{Kind: simulator.Error, For: burst, Probability: 0.2})},
	{"HTML", inject(simulator.Fault{Kind: simulator.Error, Format: simulator.HTML, For: burst, Probability: 0.2})},
	{"stale health", inject(simulator.Fault{Kind: simulator.StaleHealth, Delay: 900 * time.Millisecond, Times: 10})},
	{"bad version", inject(simulator.Fault{Kind: simulator.BadVersion, Addon: "istio", Times: 1})},
	{"bad chart", inject(simulator.Fault{Kind: simulator.BadVersion, Addon: "logging", Times: 1})},
	{"refused enable", inject(simulator.Fault{Kind: simulator.Refuse, Addon: driver, Times: 1})},
	{"dropped pool write", inject(simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpPool, Times: 1})},
}

// deal plays the mishaps in shuffled rounds, so that even a short run meets each.
func (f *faultRun) deal() {
	if len(f.deck) == 0 {
		f.deck = slices.Clone(mishaps)
		f.dice.Shuffle(len(f.deck), func(i, j int) { f.deck[i], f.deck[j] = f.deck[j], f.deck[i] })
	}
	f.deck[0].strike(f)
	f.count(f.dealt, f.deck[0].name)
	f.deck = f.deck[1:]
}

func inject(fault simulator.Fault) func(*faultRun) {
	return func(f *faultRun) { f.sim.MustInject(fault) }
}

func (f *faultRun) killWorker() {
	i := f.dice.IntN(len(f.workers))
	f.workers[i].Kill()
	f.workers[i] = f.worker()
}

func (f *faultRun) killServer() {
	f.server.Kill()
	f.server = f.standalone("--no-worker")
}

// abort may find the rollout over, or go unanswered and still take effect.
func (f *faultRun) abort() {
	name := []string{"addons", "pools"}[f.dice.IntN(2)]
	sent := cmp.Or(f.aborts[name].sent, time.Now())
	result, err := f.Starter(f.soon(), "abort", name, "--yes")
	f.must(err)
	accepted := f.aborts[name].accepted
	if result.Code == 0 {
		accepted = cmp.Or(accepted, time.Now())
	}
	f.aborts[name] = abort{sent, accepted}
}
