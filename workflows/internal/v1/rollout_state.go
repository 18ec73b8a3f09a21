package v1

import (
	"slices"
	"time"

	"github.com/refit/refit/internal/model"
)

// rolloutState is everything that crosses a continue-as-new. Members refer to
// wishes, consents and plans by key, since most of a fleet shares a few.
type rolloutState struct {
	StartedAt time.Time      `json:"startedAt"`
	Listed    bool           `json:"listed,omitempty"`
	Features  model.Features `json:"features,omitzero"`
	Sources   []model.Source `json:"sources,omitempty"`
	// Ceilings freezes the catalogs that are read for each cluster.
	Ceilings model.Catalog  `json:"ceilings,omitempty"`
	Wishes   []model.Wishes `json:"wishes,omitempty"`
	// Consents is nil unless a confirmed plan binds the run. Its first entry allows nothing.
	Consents []model.Consent       `json:"consents,omitempty"`
	Plans    map[string]model.Plan `json:"plans,omitempty"`
	Members  []*member             `json:"members,omitempty"`
	Outages  []string              `json:"outages,omitempty"`
	Warnings []string              `json:"warnings,omitempty"`

	Wave int   `json:"wave,omitempty"`
	Soak *soak `json:"soak,omitempty"`
	// Announced names the waves whose wait for approval has been announced.
	Announced []string  `json:"announced,omitempty"`
	AuditAt   time.Time `json:"auditAt,omitzero"`

	Controls  []model.Control   `json:"controls,omitempty"`
	Approvals map[string]string `json:"approvals,omitempty"` // who approved each wave
	PausedBy  string            `json:"pausedBy,omitempty"`
	// Stop is the phase that the rollout will close in, once nothing more may start.
	Stop   model.Phase `json:"stop,omitempty"`
	Reason string      `json:"reason,omitempty"`
	// HaltedBefore says that an abort only cut short what had already halted.
	HaltedBefore bool `json:"haltedBefore,omitempty"`
	Closed       bool `json:"-"`

	Events []model.Event `json:"events,omitempty"`
	// ChangeTimes is by changeKey, and ClusterTimes for whole clusters.
	ChangeTimes  map[string]samples `json:"changeTimes,omitempty"`
	ClusterTimes samples            `json:"clusterTimes,omitempty"`
}

// member is one cluster of a rollout.
type member struct {
	model.Selected
	Consent   int      `json:"consent,omitempty"`
	Abandoned []string `json:"abandoned,omitempty"`
	// Plan is a key of rolloutState.Plans, and empty until the cluster has been read.
	Plan string `json:"plan,omitempty"`
	// Suspect and Needy are that plan's Suspect and HasChanges.
	Suspect bool `json:"suspect,omitempty"`
	Needy   bool `json:"needy,omitempty"`

	Wave    int                  `json:"wave,omitempty"`
	State   model.State          `json:"state"`
	Reason  string               `json:"reason,omitempty"`
	Changes []model.ChangeResult `json:"changes,omitempty"`
	// Touched says that a change was made or attempted, which ties the cluster to its wave.
	Touched bool `json:"touched,omitempty"`

	// While it runs:
	Since     time.Time `json:"since,omitzero"`
	Ticket    string    `json:"ticket,omitempty"`
	RunID     string    `json:"runId,omitempty"`
	Cancelled bool      `json:"cancelled,omitempty"`
	// While it is set aside:
	RetryAt time.Time     `json:"retryAt,omitzero"`
	Waited  time.Duration `json:"waited,omitempty"`

	surveying bool
	// watched says that this run started the child, and so hears when it closes.
	watched bool
}

func (s *rolloutState) counts() model.Counts {
	var counts model.Counts
	for _, m := range s.Members {
		counts.Add(m.State)
	}
	return counts
}

// needy counts the clusters that the survey found in need of a change, which percentages refer to.
func (s *rolloutState) needy(include func(*member) bool) int {
	count := 0
	for _, m := range s.Members {
		if m.Needy && include(m) {
			count++
		}
	}
	return count
}

func everyone(*member) bool { return true }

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
