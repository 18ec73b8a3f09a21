package model

import (
	"time"

	"github.com/refit/refit/fleet"
)

// RolloutInput starts a Rollout workflow, and is what a schedule stores.
type RolloutInput struct {
	Fleet fleet.Fleet `json:"fleet"`
	// OneCluster refuses a selection of more than one cluster.
	OneCluster bool `json:"oneCluster,omitempty"`
	// Scheduled says that nobody has read the plan.
	Scheduled bool `json:"scheduled,omitempty"`
	// Confirmed, unless nil, is the plan that an operator said yes to.
	Confirmed []Consent `json:"confirmed,omitzero"`
	Request   Request   `json:"request,omitzero"`
	// Passes holds the keys of the freezes that existed when Request.Emergency was given.
	Passes []string `json:"passes,omitempty"`
	// Rollback, unless nil, takes the place of the fleet's targets.
	Rollback *Rollback `json:"rollback,omitempty"`
	// Saved, unless nil, is the reviewed plan that binds the run.
	Saved *SavedPlan `json:"saved,omitempty"`
}

// Digest identifies the change, so that only the same one attaches to an open run.
func (in RolloutInput) Digest() string {
	if in.Rollback != nil {
		return Fingerprint(in.Rollback)
	}
	if in.Saved != nil {
		return in.Fleet.Digest() + planMark + in.Saved.ID
	}
	return in.Fleet.Digest()
}

// The updates that a rollout takes. Each has a Control for its argument, and
// a sentence for the operator as its result.
const (
	Approve = "approve"
	Pause   = "pause"
	Resume  = "resume"
	Abort   = "abort"
	Skip    = "skip"
)

// Control is an operator's word to a rollout. The rollout fills in Action and At.
type Control struct {
	Action string `json:"action,omitempty"`
	// Target is the wave to approve, or the cluster or wave to skip.
	Target string    `json:"target,omitempty"`
	By     string    `json:"by"`
	At     time.Time `json:"at,omitzero"`
	// Reason and Passes are an Emergency's, as in RolloutInput.
	Reason string   `json:"reason,omitempty"`
	Passes []string `json:"passes,omitempty"`
}

// Phase is where a rollout stands.
type Phase string

// The phases of an open rollout, then those of a closed one.
const (
	Listing   Phase = "listing"
	Surveying Phase = "surveying"
	Rolling   Phase = "running"
	Stopping  Phase = "stopping" // halted or aborted, with clusters still to finish

	Succeeded   Phase = "succeeded"
	Incomplete  Phase = "incomplete" // it ran to its end, but not every cluster is as asked
	Halted      Phase = "halted"     // past its failure budget, or a gate failed or stayed shut
	Aborted     Phase = "aborted"
	Invalid     Phase = "invalid"     // the fleet was refused, and nothing was changed
	Interrupted Phase = "interrupted" // terminated from outside
)

// Open reports whether a rollout in this phase has yet to end.
func (p Phase) Open() bool { return p == Listing || p == Surveying || p == Rolling || p == Stopping }

// State is where a cluster, or one change to it, stands.
type State string

// The states.
const (
	Unread    State = "unread"
	Pending   State = "pending"  // needs a change, which has not started
	SetAside  State = "setAside" // locked or unreachable, and to be tried again
	Running   State = "running"
	Changed   State = "changed"
	Unchanged State = "unchanged" // already as asked
	Blocked   State = "blocked"   // refused or unreadable, which spends no failure budget
	Failed    State = "failed"
	Skipped   State = "skipped"
	Stopped   State = "stopped" // cut short by an abort
)

// Counts is how many clusters are in each state.
type Counts struct {
	Total     int `json:"total"`
	Unread    int `json:"unread"`
	Pending   int `json:"pending"`
	SetAside  int `json:"setAside"`
	Running   int `json:"running"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Blocked   int `json:"blocked"`
	Failed    int `json:"failed"`
	Skipped   int `json:"skipped"`
	Stopped   int `json:"stopped"`
}

// Add counts one more cluster.
func (c *Counts) Add(state State) {
	c.Total++
	switch state {
	case Unread:
		c.Unread++
	case Pending:
		c.Pending++
	case SetAside:
		c.SetAside++
	case Running:
		c.Running++
	case Changed:
		c.Changed++
	case Unchanged:
		c.Unchanged++
	case Blocked:
		c.Blocked++
	case Failed:
		c.Failed++
	case Skipped:
		c.Skipped++
	case Stopped:
		c.Stopped++
	}
}

// Open is the number of clusters whose outcome is not yet known.
func (c Counts) Open() int { return c.Unread + c.Pending + c.SetAside + c.Running }

// Progress is a rollout's summary of itself. Its lists are samples, so that it
// stays small enough for a memo; the counts are whole.
type Progress struct {
	Name  string `json:"name"`
	Phase Phase  `json:"phase"`
	// RollsBack names the rollout whose changes this one puts back, if it does.
	RollsBack string `json:"rollsBack,omitempty"`
	// Banned holds the versions that a rollback has banned, without who, when and why.
	Banned []Ban `json:"banned,omitempty"`
	// Reason says why the rollout stopped or did not succeed, and Code why it halted.
	Code      Code           `json:"code,omitempty"`
	Reason    string         `json:"reason,omitempty"`
	StartedAt time.Time      `json:"startedAt"`
	UpdatedAt time.Time      `json:"updatedAt"`
	Counts    Counts         `json:"counts"`
	Waves     []WaveProgress `json:"waves,omitempty"`
	Waiting   Wait           `json:"waiting,omitzero"`
	// Briefing is set while a wave waits for its approval.
	Briefing *Briefing `json:"briefing,omitempty"`
	// Emergency is the reason for which the run passes windows and freezes, if it does.
	Emergency string `json:"emergency,omitempty"`
	// Estimate is when the work left should end, waits for people and windows apart.
	Estimate time.Time `json:"estimate,omitzero"`

	Running  []ClusterReport `json:"running,omitempty"`
	Problems []ClusterReport `json:"problems,omitempty"`
	// Outages names the accounts whose clusters could not be listed, and why.
	Outages  []string  `json:"outages,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
	Controls []Control `json:"controls,omitempty"`
	Events   []Event   `json:"events,omitempty"`
	PutBacks PutBacks  `json:"putBacks,omitzero"`
}

// WaveProgress is one wave's part of Progress.
type WaveProgress struct {
	Name    string `json:"name"`
	Counts  Counts `json:"counts"`
	Current bool   `json:"current,omitempty"`
	// Approval says that the wave needs one, and ApprovedBy that it has it.
	Approval   bool   `json:"approval,omitempty"`
	ApprovedBy string `json:"approvedBy,omitempty"`
	// SecondPerson says that whoever started the run cannot give it.
	SecondPerson bool `json:"secondPerson,omitempty"`
}

// Wait is why no cluster may start, and until when if that is known.
type Wait struct {
	Code   Code      `json:"code,omitempty"`
	Reason string    `json:"reason"`
	Until  time.Time `json:"until,omitzero"`
	// HaltsAt is when the rollout gives up waiting, if it ever does.
	HaltsAt time.Time `json:"haltsAt,omitzero"`
}

// Why a rollout waits, or has halted.
const (
	CodePaused      Code = "paused"
	CodeApproval    Code = "approval"
	CodeCalendar    Code = "calendar" // outside a window, or in a freeze
	CodeSoaking     Code = "soaking"
	CodeSoakUnknown Code = "soakUnknown" // the soak's time is up, and its clusters cannot be vouched for
	CodeSoakFailed  Code = "soakFailed"
	CodeNoEvidence  Code = "noEvidence" // a wave had work, and changed no cluster
	CodeStuck       Code = "stuck"
	CodeSuspect     Code = "suspect"    // a cluster that has the change is in too bad a state to be tried
	CodeUnverified  Code = "unverified" // a cluster that an earlier run wrote to has yet to pass its checks
	CodeSetAside    Code = "setAside"   // only clusters that are set aside are left
	CodeOutage      Code = "outage"     // an account could not be listed
	CodeFirst       Code = "first"      // another cluster has to go first, and alone
	CodeFull        Code = "full"       // enough clusters are changing already
	CodeOverBudget  Code = "overBudget"
	CodeTooLarge    Code = "tooLarge"
)

// Staging is the planner's word on who changes in which wave, and how many at once.
type Staging struct {
	// Moves lists, for each wave, the clusters that join it, by their index.
	Moves       [][]int `json:"moves"`
	Concurrency []int   `json:"concurrency"`
	MaxFailures int     `json:"maxFailures"`
}

// Event is one line of a rollout's story. Numbers count up from 1 without gaps.
type Event struct {
	Number int       `json:"number"`
	At     time.Time `json:"at"`
	Text   string    `json:"text"`
	// Warning says that a plan would have shown it.
	Warning bool `json:"warning,omitempty"`
}

// ClusterReport is what became of one cluster.
type ClusterReport struct {
	Provider   string         `json:"provider"`
	Account    string         `json:"account"`
	ID         string         `json:"id"`
	Name       string         `json:"name"`
	WorkflowID string         `json:"workflowId"`
	Wave       string         `json:"wave"`
	State      State          `json:"state"`
	Reason     string         `json:"reason,omitempty"`
	RetryAt    time.Time      `json:"retryAt,omitzero"`
	Changes    []ChangeResult `json:"changes,omitempty"`
	Checks     []Reading      `json:"checks,omitempty"`
	Notes      []Remark       `json:"notes,omitempty"`
	PutBack    PutBack        `json:"putBack,omitzero"`
}

// Report is a rollout's result or, when it did not succeed, its error's details.
type Report struct {
	Progress Progress        `json:"progress"`
	Clusters []ClusterReport `json:"clusters,omitempty"`
}
