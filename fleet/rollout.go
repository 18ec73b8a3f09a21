package fleet

import "time"

// Rollout says how fast, and when, a fleet may change.
type Rollout struct {
	Concurrency Amount   `json:"concurrency,omitzero"`
	MaxFailures Amount   `json:"maxFailures,omitzero"`
	RetryFor    Duration `json:"retryFor,omitempty"`
	// Waves is the default canary when nil, and no staging when empty.
	Waves   []Wave   `json:"waves,omitzero"`
	Windows []Window `json:"windows,omitempty"`
	Freezes []Freeze `json:"freezes,omitempty"`
	// OnFailure is OnFailureHalt when empty.
	OnFailure string `json:"onFailure,omitempty"`
}

// What becomes of a cluster that is seen to fail.
const (
	OnFailureHalt     = "halt"     // it stays as it is
	OnFailureRollback = "rollback" // it is put back at once
)

// RestWave names the last wave, of the clusters that no other wave takes.
const RestWave = "rest"

// Wave is one stage of a rollout.
type Wave struct {
	Name        string   `json:"name"`
	Count       Amount   `json:"count,omitzero"`
	Select      Selector `json:"select,omitzero"`
	Soak        Duration `json:"soak,omitempty"`
	Approval    bool     `json:"approval,omitempty"`
	Concurrency Amount   `json:"concurrency,omitzero"`
	Windows     []Window `json:"windows,omitempty"`
	// SecondPerson implies Approval, which whoever started the run cannot give.
	SecondPerson bool `json:"secondPerson,omitempty"`
}

// Window is a weekly span in which clusters may start to change.
type Window struct {
	// Days are the days on which it opens, "mon" to "sun"; none means all.
	Days []string `json:"days,omitempty"`
	// From and To are "15:04" on the zone's clock. A To before From is on the next day.
	From     string `json:"from"`
	To       string `json:"to"`
	Timezone string `json:"timezone,omitempty"`
	// Select, unless it is empty, makes the window hold for those clusters alone.
	Select Selector `json:"select,omitzero"`
}

// Freeze is a run of whole days, "2006-01-02", on which no cluster starts to change.
type Freeze struct {
	From     string `json:"from"`
	To       string `json:"to"`
	Timezone string `json:"timezone,omitempty"`
}

// Schedule says when a rollout starts by itself.
type Schedule struct {
	Cron     string `json:"cron"`
	Timezone string `json:"timezone,omitempty"`
	// Mode is ModeApply when empty.
	Mode string `json:"mode,omitempty"`
}

// What a schedule does when it fires.
const (
	ModeApply = "apply" // it starts the rollout
	ModeCheck = "check" // it plans, reports drift, and never writes to a cloud
)

// Amount is a number of clusters, or a percentage of them.
type Amount struct {
	Value   int  `json:"value"`
	Percent bool `json:"percent,omitempty"`
}

// Duration is a span of time, stored as text such as "45m0s".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(time.Duration(d).String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
