package rollout

import (
	"time"

	"github.com/refit/refit/internal/model"
)

// A gate answers "may this start now?". Asking has no effects: the loop acts on the answer.
type gate func(*Roster, question) hold

// question is about a wave or, with a member, about one of its clusters.
type question struct {
	now  time.Time
	wave int
	// selected says which of the wave's windows with a select hold for the clusters in question.
	selected uint64
	// member and load are set for the gates in front of a cluster.
	member *member
	load   *load
}

// hold is a gate's answer. The zero value is an open gate.
type hold struct {
	code model.Code
	// wave and member are what it waits for.
	wave   int
	member *member
	// selected is the question's, for a window.
	selected uint64
	// detail is a recorded reason, which only sentences may use.
	detail string
	// until is when it is known to open, askAgain when to ask it again, and haltsAt when to give up.
	until, askAgain, haltsAt time.Time
}

func (h hold) shut() bool { return h.code != "" }

// sameAs leaves out the words, on which no command may depend.
func (h hold) sameAs(other hold) bool {
	return h.code == other.code && h.wave == other.wave && h.member == other.member && h.selected == other.selected &&
		h.until.Equal(other.until) && h.haltsAt.Equal(other.haltsAt)
}

// The gates, in the order in which they are asked.
var (
	// betweenWaves have to open before the next wave becomes the current one.
	betweenWaves = []gate{earlierApprovalGate, forwardOnly(evidenceGate), soakGate}
	// beforeWave have to be open for any cluster of a wave to start.
	beforeWave = []gate{pauseGate, forwardOnly(brokenGate), bansFirstGate, approvalGate, calendarGate, soakGate}
	// beforeCluster have to be open for one cluster to start.
	beforeCluster = []gate{stuckGate, forwardOnly(recheckGate), forwardOnly(suspectGate), forwardOnly(trialGate), reinstallGate, guardrailGate}
)

// ask returns the first hold.
func (r *Roster) ask(gates []gate, q question) hold {
	for _, gate := range gates {
		if h := gate(r, q); h.shut() {
			return h
		}
	}
	return hold{}
}
