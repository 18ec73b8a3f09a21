package e2e

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const rollsBack = "onFailure: rollback"

// ownVersion publishes a version of the driver that no other rollout asks for, so that its ban holds no other.
func (r *steered) ownVersion(patch string) judge.Claim {
	r.t.Helper()
	wish := judge.Claim{Addon: driver, Version: "3.0." + patch}
	r.must(r.sim.Publish(r.cloud, simulator.Release{Name: driver, Version: wish.Version}))
	return wish
}

// breakGateway has the wished version break the first cluster's gateway after that long, while the cloud calls it normal.
func (r *steered) breakGateway(wish judge.Claim, after time.Duration) {
	r.t.Helper()
	broken := gateway
	broken.Addon, broken.BrokenBy, broken.BreaksAfter = wish.Addon, []string{wish.Version}, after
	r.must(r.sim.SetWorkload(r.of("a"), broken))
}

// putBackEnding is what `status` says of onFailure: rollback.
type putBackEnding struct {
	PutBack  model.PutBacks
	Clusters []struct {
		Name    string
		PutBack struct{ State, Reason string }
	}
	Next []model.NextCommand
}

// endPutBack is end, and has the judge hold each cluster that was reported as back against how it began.
func (r *steered) endPutBack() (ending putBackEnding) {
	r.t.Helper()
	closed := r.end()
	r.poll("its status is read", func() bool {
		result, err := r.Starter(r.soon(), "status", r.name, "--output", "json")
		return err == nil && json.Unmarshal([]byte(result.Stdout), &ending) == nil
	})
	for _, cluster := range ending.Clusters {
		if state := cluster.PutBack.State; state == string(model.IsBack) || state == string(model.BackUnverified) {
			for _, claim := range r.asFound(cluster.Name) {
				claim.At = closed.ClosedAt
				r.evidence.Claims = append(r.evidence.Claims, claim)
			}
		}
	}
	return ending
}

// asFound is how each of the wishes' subjects was when the cluster was added.
func (r *steered) asFound(cluster string) (claims []judge.Claim) {
	versions := map[string]string{driver: "3.0.0", "istio": "1.10", "logging": "1.0.0"}
	for _, wish := range r.wishes {
		claim := judge.Claim{Cluster: cluster, Addon: wish.Addon, Version: versions[wish.Addon], Pool: wish.Pool}
		if wish.Pool != "" {
			claim.Labels = map[string]string{"tier": cluster}
		}
		claims = append(claims, claim)
	}
	return claims
}

// rollBackAll runs `starter rollback` to its end, and tells the judge what that claimed.
func (r *steered) rollBackAll() (ending rollout) {
	r.t.Helper()
	r.handOver()
	record := judge.Rollout{Name: model.RollbackName(r.name), From: r.sim.Now(), Lag: r.lag}
	for _, cluster := range r.clusters {
		record.Wishes = append(record.Wishes, r.asFound(cluster)...)
	}
	r.poll("`starter rollback "+r.name+"` ends", func() bool {
		result, err := r.Starter(r.soon(), "rollback", r.name, "--yes", "--output", "json")
		r.t.Logf("rollback: exit code %d: %.300s", result.Code, result.Stderr)
		// It answers in JSON unless the server was down.
		return err == nil && json.Unmarshal([]byte(result.Stdout), &ending) == nil && !ending.Open
	})
	record.Until = r.sim.Now()
	r.evidence.Rollouts = append(r.evidence.Rollouts, record)
	if ending.RunID != "" {
		r.evidence.Claims = append(r.evidence.Claims, ending.claims(record.Wishes)...)
	}
	return ending
}

func (e episode) ownDriver() judge.Claim { return e.ownVersion("10" + strings.TrimPrefix(e.name, "e")) }

func (e episode) countPutBacks(ending putBackEnding) {
	for _, cluster := range ending.Clusters {
		if state := cluster.PutBack.State; state != "" {
			e.t.Logf("%s: put back: %+v", cluster.Name, cluster.PutBack)
			e.rolledBackAs("automatic: " + state)
		}
	}
}

// unhealthyPutBack is aborted in half of its plays, at some moment around the failure.
func (e episode) unhealthyPutBack() {
	wish := e.ownDriver()
	e.inject("a", simulator.Fault{Kind: simulator.BadVersion, Version: wish.Version})
	e.wish(wish).staged(rollsBack+", concurrency: 2, retryFor: 30s").start().awaitSent("a", simulator.OpEnable)
	if e.dice.IntN(2) == 0 {
		e.dawdle(10 * time.Second)
		e.abort()
	}
	e.countPutBacks(e.endPutBack())
}

func (e episode) underChecks(wish judge.Claim, soak time.Duration) *steered {
	const timeout = 6 * time.Second
	return e.wish(wish, tierWish).checked(gatewayCheck.within(timeout), errorsCheck.within(timeout)).
		staged(rollsBack+", retryFor: 45s", judge.Wave{Name: "dev", Clusters: e.all("a"), Soak: soak})
}

// failedCheckPutBack breaks the first cluster at once or in its soak. A rollback by hand then follows.
func (e episode) failedCheckPutBack() {
	wish := e.ownDriver()
	e.underChecks(wish, 20*time.Second)
	e.breakGateway(wish, time.Duration(e.dice.IntN(2))*12*time.Second)
	e.countPutBacks(e.start().endPutBack())
	e.rollBackByHand()
}

// unknownStays blinds the checks of a cluster that is in fact broken.
func (e episode) unknownStays() {
	wish := e.ownDriver()
	e.underChecks(wish, 6*time.Second).start().awaitSent("a", simulator.OpDisable)
	for _, fault := range [][]simulator.Fault{
		{{Kind: simulator.StaleStatus}, {Kind: simulator.PartialAnswer}},
		{{Kind: simulator.Down, Operation: simulator.OpQuery}, {Kind: simulator.Error, Operation: simulator.OpKubernetes, Status: http.StatusForbidden}},
	}[e.dice.IntN(2)] {
		e.inject("a", fault)
	}
	e.breakGateway(wish, 0)
	e.countPutBacks(e.endPutBack())
}

// rolledBack follows a success, an abort or a termination.
func (e episode) rolledBack() {
	e.wish(e.ownDriver(), tierWish).staged("concurrency: 2, maxFailures: 100%").start().awaitSent("a", simulator.OpDisable)
	e.dawdle(8 * time.Second)
	switch e.dice.IntN(3) {
	case 1:
		e.abort()
	case 2:
		e.terminate(model.RolloutID(e.name))
	}
	e.rollBackByHand()
}

func (e episode) chartRolledBack() {
	e.cloud, e.clusters = simulator.CloudRancher, nil
	e.name += "-chart"
	for range 2 {
		e.add(simulator.Addon{Name: "logging-crd", Version: "1.0.0"}, simulator.Addon{Name: "logging", Version: "1.0.0", Values: map[string]any{"replicas": 3}})
	}
	wish := judge.Claim{Addon: "logging", Version: "1.0.10" + strings.Trim(e.name, "e-chart")}
	e.must(e.sim.Publish(e.cloud, simulator.Release{Name: wish.Addon, Version: wish.Version, Namespace: "logs", CRD: "logging-crd"}))
	e.inject("a", simulator.Fault{Kind: simulator.BadVersion, Addon: wish.Addon, Version: wish.Version})
	e.countPutBacks(e.wish(wish).staged(rollsBack + ", retryFor: 30s").start().endPutBack())
	e.rollBackByHand()
}

func (e episode) rollBackByHand() {
	e.end()
	e.awaitUnlocked()
	if !slices.ContainsFunc(e.clusters, func(cluster string) bool { return len(e.applied(cluster)) > 0 }) {
		return
	}
	// A change that an abort left running holds its cluster no longer.
	e.evidence.Interruptions = append(e.evidence.Interruptions, e.sim.Now())
	ending := e.rollBackAll()
	e.t.Logf("rollback %s: %+v", ending.Phase, ending.Clusters)
	e.rolledBackAs("by hand: " + cmp.Or(ending.Phase, "nothing to do"))
}
