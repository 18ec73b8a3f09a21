package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/text"
)

// FailingSignal carries the ClusterResult of a cluster that is about to be put
// back, so that its rollout counts the failure before that is over.
const FailingSignal = "clusterFailing"

// OnFailure asks a Cluster workflow to put its cluster back if that is seen to fail.
type OnFailure struct {
	// Reinstalls names the add-ons that the file allows to be reinstalled.
	Reinstalls []string `json:"reinstalls,omitempty"`
	// Patience is how long to wait for a cluster that is busy, or cannot be read.
	Patience time.Duration `json:"patience"`
	// Earlier is what this run of the rollout has already written to the cluster.
	Earlier []ChangeResult `json:"earlier,omitempty"`
	// Recheck says that an earlier run wrote to the cluster, which has not passed its checks since.
	Recheck bool `json:"recheck,omitempty"`
	// Soak, unless nil, is a failure in a soak. The workflow then only puts the cluster back.
	Soak *Failure `json:"soak,omitempty"`
}

// Failure is what was seen to be wrong with a cluster.
type Failure struct {
	Reason string  `json:"reason"`
	Blamed []Blame `json:"blamed,omitempty"`
	// Inherited says that this run did not write what failed, or not all of it.
	Inherited bool `json:"inherited,omitempty"`
}

// Blame is a new version that a cluster failed on. Unless it is Sure, the cause may be another.
type Blame struct {
	Addon   string `json:"addon"`
	Version string `json:"version"`
	Sure    bool   `json:"sure,omitempty"`
}

// In reports whether one of a rollout's own bans is of this version, on that provider.
func (b Blame) In(bans []Ban, provider string) bool {
	return slices.ContainsFunc(bans, func(ban Ban) bool {
		return ban.Provider == provider && ban.Addon == b.Addon && ban.Version == b.Version
	})
}

// BannedVersions lists bans as in "istio 1.23 on ibm".
func BannedVersions(bans []Ban) string {
	versions := make([]string, len(bans))
	for i, ban := range bans {
		versions[i] = ban.Addon + " " + ban.Version + " on " + ban.Provider
	}
	return text.List(versions, 10)
}

// Undoable is the writes that may be put back, and the subjects that may not, as their outcome is unknown.
type Undoable struct {
	Changes []ChangeResult `json:"changes,omitempty"`
	Unknown []string       `json:"unknown,omitempty"`
}

// Wrote picks the changes that have, or may have, taken effect.
func Wrote(changes []ChangeResult) []ChangeResult {
	return slices.DeleteFunc(slices.Clone(changes), func(c ChangeResult) bool { return !c.Record.Wrote && c.Code != CodeTerminated })
}

// IsCheckSubject reports whether CheckSubject made the subject.
func IsCheckSubject(subject string) bool { return strings.HasPrefix(subject, CheckSubject("")) }

// EventNotBack is the Message.Event for a failed cluster that could not be put back, or not verified after that.
const EventNotBack = "rollbackFailed"

// The reasons of a PutBack that both a rollout and a cluster can give.
const (
	AbortedBeforePutBack = "the rollout was aborted first, after which no change begins"
	NothingSeenToFail    = "neither its health nor a check was seen to fail"
)

// PutBackState is what onFailure: rollback came to on one cluster.
type PutBackState string

// The states.
const (
	GoingBack      PutBackState = "running"
	IsBack         PutBackState = "back"       // as it was, healthy, and past its checks
	BackUnverified PutBackState = "unverified" // as it was and healthy, but its checks did not pass
	NotBack        PutBackState = "failed"     // some or all of it is still as the rollout left it
	LeftAsIs       PutBackState = "leftAlone"  // no change was seen to fail
)

// PutBack is the automatic rollback of one failed cluster.
type PutBack struct {
	State   PutBackState `json:"state"`
	Failure Failure      `json:"failure,omitzero"`
	// Reason says why the state is not IsBack.
	Reason  string         `json:"reason,omitempty"`
	Changes []ChangeResult `json:"changes,omitempty"`
	Checks  []Reading      `json:"checks,omitempty"`
}

// String says what came of it, without naming the cluster.
func (p PutBack) String() string {
	words := map[PutBackState]string{
		GoingBack: "being put back", IsBack: "put back", BackUnverified: "put back, but NOT VERIFIED", NotBack: "COULD NOT BE PUT BACK", LeftAsIs: "left as it is",
	}
	return strings.TrimSuffix(words[p.State]+": "+p.Reason, ": ")
}

// PutBacks sums up a rollout's automatic rollbacks.
type PutBacks struct {
	Back       int `json:"back"`
	Unverified int `json:"unverified"`
	Failed     int `json:"failed"`
	// Troubled names the first few clusters that are unverified or failed.
	Troubled []string `json:"troubled,omitempty"`
	// Banned holds the versions that failed, and were banned because the rollout halted.
	Banned []Ban `json:"banned,omitempty"`
}

// NeedAPerson reports whether some cluster is not known to work again.
func (p PutBacks) NeedAPerson() bool { return p.Unverified+p.Failed > 0 }

// String is a sentence, or empty if nothing was to be put back.
func (p PutBacks) String() string {
	var parts []string
	for _, part := range []struct {
		count int
		state PutBackState
	}{{p.Failed, NotBack}, {p.Unverified, BackUnverified}, {p.Back, IsBack}} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", text.Count(part.count, "failed cluster"), PutBack{State: part.state}))
		}
	}
	if len(p.Troubled) > 0 {
		parts = append(parts, "look at "+strings.Join(p.Troubled, ", "))
	}
	if len(p.Banned) > 0 {
		parts = append(parts, "banned "+BannedVersions(p.Banned))
	}
	return strings.Join(parts, "; ")
}
