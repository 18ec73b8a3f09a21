package model

import (
	"bytes"
	"encoding/json"
	"time"
)

// Message is what the webhook is told: a sentence for people, and the same in fields for programs.
type Message struct {
	Text string `json:"text"`
	// Details are further lines of the text.
	Details []string `json:"details,omitempty"`
	// Event says what kind of message it is. Without one, only the text is sent.
	Event   string `json:"event,omitempty"`
	Rollout string `json:"rollout,omitempty"`
	RunID   string `json:"runId,omitempty"`
	Wave    string `json:"wave,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	Addon   string `json:"addon,omitempty"`
	// By is who caused the event, or else who started the run.
	By     string `json:"by,omitempty"`
	Phase  Phase  `json:"phase,omitempty"`
	Code   Code   `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	Counts Counts `json:"counts,omitzero"`
	// Until is when a freeze ends, and HaltsAt when a wait gives up.
	Until   time.Time `json:"until,omitzero"`
	HaltsAt time.Time `json:"haltsAt,omitzero"`
	// Command is what a person can run about it.
	Command  string    `json:"command,omitempty"`
	Briefing *Briefing `json:"briefing,omitempty"`
}

// A rollout's events, as Message.Event has them.
const (
	EventApproval = "approval" // a wave waits for one
	EventWaiting  = "waiting"  // a gate lacks its evidence
	EventHalted   = "halted"   // with clusters still to finish
	EventEnded    = "ended"
	EventStuck    = "stuck"
)

// MessageFields is a Message whose JSON is always an object.
type MessageFields Message

// MarshalJSON writes a message with no event as a bare string, which is what the first two releases start a Notify workflow with.
func (m Message) MarshalJSON() ([]byte, error) {
	if m.Event == "" {
		return json.Marshal(m.Text)
	}
	return json.Marshal(MessageFields(m))
}

// UnmarshalJSON takes either form.
func (m *Message) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &m.Text)
	}
	return json.Unmarshal(data, (*MessageFields)(m))
}
