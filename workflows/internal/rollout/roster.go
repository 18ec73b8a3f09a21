package rollout

import (
	"slices"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/calendar"
)

// Roster is all that a rollout knows, and all that crosses a continue-as-new. Members
// refer to wishes, consents and plans by key, and those to settings, since most of a fleet shares a few.
type Roster struct {
	StartedAt time.Time `json:"startedAt"`
	Policy    policy    `json:"policy,omitzero"`
	Listed    bool      `json:"listed,omitempty"`
	// Surveyed says that every cluster has been read, or set aside, once.
	Surveyed bool `json:"surveyed,omitempty"`
	// HeadStart says that one canary may yet start during the survey, which reads one batch at a time until SlowUntil.
	HeadStart bool      `json:"headStart,omitempty"`
	SlowUntil time.Time `json:"slowUntil,omitzero"`
	// ResetRun is the run that a Reset made, until the one that it displaced has been asked.
	ResetRun string `json:"resetRun,omitempty"`
	// ListAt is when to try again a listing that failed.
	ListAt   time.Time      `json:"listAt,omitzero"`
	Features model.Features `json:"features,omitzero"`
	Sources  []model.Source `json:"sources,omitempty"`
	// Ceilings freezes the catalogs that are read for each cluster.
	Ceilings model.Catalog       `json:"ceilings,omitempty"`
	Settings model.SettingsTable `json:"settings,omitempty"`
	Wishes   []model.Wishes      `json:"wishes,omitempty"`
	// Consents is nil unless a confirmed plan binds the run. Its first entry allows nothing.
	Consents []model.Consent       `json:"consents,omitempty"`
	Plans    map[string]model.Plan `json:"plans,omitempty"`
	Members  []*member             `json:"members,omitempty"`
	Coverage model.Coverage        `json:"coverage,omitempty"`
	// Unverified is the memo of that name. It also hands on clusters that this run has not selected.
	Unverified model.Unverified `json:"unverified,omitempty"`
	Outages    []string         `json:"outages,omitempty"`
	Warnings   []string         `json:"warnings,omitempty"`
	// Undoing is nil unless the rollout is a rollback.
	Undoing *undoing `json:"undoing,omitempty"`

	// Wave is the latest wave whose clusters may start.
	Wave   int    `json:"wave,omitempty"`
	Limits limits `json:"limits,omitzero"`
	// Soaks is by wave. A cluster that changes puts a new one in its wave's place.
	Soaks map[int]*soak `json:"soaks,omitempty"`
	// HeldSince is since when Wave has been over with no cluster changed.
	HeldSince time.Time `json:"heldSince,omitzero"`
	// Announced names the waits that people have been told of.
	Announced []string  `json:"announced,omitempty"`
	AuditAt   time.Time `json:"auditAt,omitzero"`

	Guardrails guardrails `json:"guardrails,omitzero"`

	Controls  []model.Control   `json:"controls,omitempty"`
	Approvals map[string]string `json:"approvals,omitempty"` // who approved each wave
	Excused   map[string]string `json:"excused,omitempty"`   // who let each wave pass with no evidence
	PausedBy  string            `json:"pausedBy,omitempty"`
	// Stop is the phase that the rollout will close in, once nothing more may start.
	Stop   model.Phase `json:"stop,omitempty"`
	Code   model.Code  `json:"code,omitempty"`
	Reason string      `json:"reason,omitempty"`
	// HaltedBefore says that an abort only cut short what had already halted.
	HaltedBefore bool `json:"haltedBefore,omitempty"`

	FailedVersions failedVersions `json:"failedVersions,omitzero"`

	Events []model.Event `json:"events,omitempty"`
	// Unpublished counts the last of Events that have not been in the memo.
	Unpublished int `json:"unpublished,omitempty"`
	// Warned holds the fingerprints of the plans' warnings that have been given.
	Warned []string `json:"warned,omitempty"`
	// ChangeTimes is by changeKey, and ClusterTimes for whole clusters.
	ChangeTimes  map[string]samples `json:"changeTimes,omitempty"`
	ClusterTimes samples            `json:"clusterTimes,omitempty"`

	// proven holds the trials that some cluster has come through.
	proven map[string]bool
	// calendars holds the last recorded word on the windows and the freezes.
	calendars map[hours]calendar.Gate
	// staged says that the members' waves and Limits are up to date.
	staged bool
	// listing and auditing say that such an activity is in flight, and surveys how many of those are.
	listing, auditing bool
	surveys           int
	// sweeps counts the soaks that have halted the rollout, and read on to find every cluster to put back.
	sweeps int
	closed bool
}

// policy is the fleet's rollout with the planner's defaults filled in, as they were when it began.
type policy struct {
	Waves    []fleet.Wave  `json:"waves"`
	RetryFor time.Duration `json:"retryFor"`
}

// limits is the policy's amounts as numbers of clusters.
type limits struct {
	// Concurrency is by wave.
	Concurrency []int `json:"concurrency"`
	MaxFailures int   `json:"maxFailures"`
}

// member is one cluster of a rollout.
type member struct {
	model.Selected
	Consent   int      `json:"consent,omitempty"`
	Abandoned []string `json:"abandoned,omitempty"`
	Spare     []string `json:"spare,omitempty"`
	// Unfinished says that the last run did not see it through. It is set only for a HeadStart.
	Unfinished bool `json:"unfinished,omitempty"`
	// Plan is a key of Roster.Plans, and empty until the cluster has been read.
	Plan string `json:"plan,omitempty"`
	// Suspect says that an earlier run seems to have failed on it, and Needy that its plan has changes.
	Suspect bool `json:"suspect,omitempty"`
	Needy   bool `json:"needy,omitempty"`
	// BrokenSince is since when it has been a suspect that cannot be tried.
	BrokenSince time.Time `json:"brokenSince,omitzero"`

	Wave    int                  `json:"wave,omitempty"`
	State   model.State          `json:"state"`
	Reason  string               `json:"reason,omitempty"`
	Changes []model.ChangeResult `json:"changes,omitempty"`
	// Touched says that a change was made or attempted, which ties the cluster to its wave.
	Touched bool `json:"touched,omitempty"`
	// Checks has the last reading of each. Baseline says that the time for those before its first write is past.
	Checks   []model.Reading `json:"checks,omitempty"`
	Baseline bool            `json:"baseline,omitempty"`
	// Unverified says that it has been written to and has not passed its checks since, and Recheck that an earlier run left it so.
	Unverified bool `json:"unverified,omitempty"`
	Recheck    bool `json:"recheck,omitempty"`
	// ReadFirst says that it is to be checked ahead of its wave, with no write.
	ReadFirst bool `json:"readFirst,omitempty"`
	// Excused says that an operator skipped it after its change, so its wave owes no evidence and no soak for it.
	Excused bool `json:"excused,omitempty"`
	// Stuck holds the add-ons that cannot be brought back, since StuckSince.
	Stuck      []model.StuckReport `json:"stuck,omitempty"`
	StuckSince time.Time           `json:"stuckSince,omitzero"`
	// Covered says, by a freeze's key, whether its tags cover the cluster. Held says that the shared rules have turned it back.
	Covered map[string]bool `json:"covered,omitempty"`
	Held    bool            `json:"held,omitempty"`

	// PutBack is set once it has failed under onFailure: rollback.
	PutBack model.PutBack `json:"putBack,omitzero"`

	// While it runs:
	Since     time.Time `json:"since,omitzero"`
	Ticket    string    `json:"ticket,omitempty"`
	RunID     string    `json:"runId,omitempty"`
	Cancelled bool      `json:"cancelled,omitempty"`
	// Guest says that it runs inside another run's lock, under model.GuestID.
	Guest bool `json:"guest,omitempty"`
	// Orphaned says that its workflow ended with no account of its changes, which may go on.
	Orphaned bool `json:"orphaned,omitempty"`
	// While it is set aside:
	RetryAt time.Time     `json:"retryAt,omitzero"`
	Waited  time.Duration `json:"waited,omitempty"`
	// Retrying says that the log has told of this wait, and needs no line for each try.
	Retrying bool `json:"retrying,omitempty"`

	surveying bool
	// watched says that this run started the child, and so hears when it closes.
	watched bool
}

func (m *member) workflowID() string {
	if m.Guest {
		return model.GuestID(m.Cluster)
	}
	return model.ClusterID(m.Cluster)
}

// waiting reports whether the cluster has a plan, and has yet to start on it.
func (m *member) waiting() bool {
	return m.State == model.Pending || m.State == model.SetAside && m.Plan != ""
}

// placed reports whether its wave is final.
func (m *member) placed() bool {
	return m.Touched || m.State == model.Running && !m.readsOnly() || m.Unverified && !m.Recheck || m.isEvidence()
}

// vouches reports whether change i was seen to be as asked, on a cluster where nothing failed and no check is owed.
func (m *member) vouches(i int) bool {
	change := m.Changes[i]
	return !m.failed() && !m.Unverified && (change.State == model.Changed || change.State == model.Unchanged && change.Code == "")
}

// isEvidence reports whether any of its changes vouches.
func (m *member) isEvidence() bool {
	for i := range m.Changes {
		if m.vouches(i) {
			return true
		}
	}
	return false
}

// prepare makes what does not cross a continue-as-new, and detaches any settings that came inline.
func (r *Roster) prepare() {
	r.proven, r.calendars = map[string]bool{}, map[hours]calendar.Gate{}
	r.Surveyed = r.Surveyed || r.Listed && r.counts().Unread == 0
	r.Plans, r.Soaks, r.ChangeTimes = orEmpty(r.Plans), orEmpty(r.Soaks), orEmpty(r.ChangeTimes)
	r.Approvals, r.Excused, r.Settings = orEmpty(r.Approvals), orEmpty(r.Excused), orEmpty(r.Settings)
	for i, wishes := range r.Wishes {
		if wishes.SettingsKeys == nil {
			r.Wishes[i] = r.Settings.DetachWishes(wishes)
		}
	}
	r.Settings.DetachPlans(r.Plans)
	for _, m := range r.Members {
		r.prove(m)
		for _, w := range r.soaksIn(m) {
			if w >= r.Wave && r.Soaks[w] == nil {
				r.Soaks[w] = &soak{}
			}
		}
	}
}

func orEmpty[M ~map[K]V, K comparable, V any](m M) M {
	if m == nil {
		return M{}
	}
	return m
}

// provenBy lists the trials that the cluster has come through.
func (r *Roster) provenBy(m *member) (proven []string) {
	if len(m.Changes) == 0 {
		return nil
	}
	for i, trial := range r.Plans[m.Plan].Trials() {
		if i < len(m.Changes) && m.vouches(i) {
			proven = append(proven, trial)
		}
	}
	return proven
}

func (r *Roster) prove(m *member) {
	for _, trial := range r.provenBy(m) {
		r.proven[trial] = true
	}
}

func (r *Roster) wave(w int) fleet.Wave { return r.Policy.Waves[w] }

// homeOf is the wave that a cluster would be in if no wave took it as a canary.
func (r *Roster) homeOf(m *member) int {
	for w, wave := range r.Policy.Waves {
		if wave.Count.Value == 0 && m.Waves&(1<<w) != 0 {
			return max(w, m.Wave)
		}
	}
	return m.Wave
}

// where lists the members that fit.
func (r *Roster) where(fits func(*member) bool) (members []*member) {
	for _, m := range r.Members {
		if fits(m) {
			members = append(members, m)
		}
	}
	return members
}

func (r *Roster) counts() model.Counts {
	var counts model.Counts
	for _, m := range r.Members {
		counts.Add(m.State)
	}
	return counts
}

func (r *Roster) waveCounts() []model.Counts {
	counts := make([]model.Counts, len(r.Policy.Waves))
	for _, m := range r.Members {
		counts[m.Wave].Add(m.State)
	}
	return counts
}

// samples is the last few durations of something, in seconds.
type samples []int

func (s samples) with(seconds int) samples {
	const most = 9
	return append(s[max(0, len(s)-most+1):], seconds)
}

// typical is the median, which one odd cluster does not move for long.
func (s samples) typical() time.Duration {
	if len(s) == 0 {
		return 0
	}
	sorted := slices.Clone(s)
	slices.Sort(sorted)
	return time.Duration(sorted[(len(s)-1)/2]) * time.Second
}
