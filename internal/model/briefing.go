package model

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/refit/refit/internal/text"
)

// Briefing is what an approver decides from. Its lists are samples, so that it stays small; the counts are whole.
type Briefing struct {
	Wave      string `json:"wave"`
	Command   string `json:"command"`
	StartedBy string `json:"startedBy,omitempty"`
	// Reason is the one that the run was started with.
	Reason string `json:"reason,omitempty"`
	// Emergency is the reason for which the run passes windows and freezes, if it does.
	Emergency    string `json:"emergency,omitempty"`
	SecondPerson bool   `json:"secondPerson,omitempty"`

	// Earlier has the waves before it that have clusters. Done, Problems and Checks are of all those together.
	Earlier  []EarlierWave `json:"earlier,omitempty"`
	Done     Tallies       `json:"done,omitzero"`
	Problems Tallies       `json:"problems,omitzero"`
	Checks   Tallies       `json:"checks,omitzero"`

	// Counts, Planned and Warnings are of the wave itself.
	Counts   Counts  `json:"counts"`
	Planned  Tallies `json:"planned,omitzero"`
	Warnings Tallies `json:"warnings,omitzero"`
	// Later counts the clusters of the waves after it that the same approval lets start.
	Later int `json:"later,omitempty"`
}

// EarlierWave is how one wave went.
type EarlierWave struct {
	Name   string `json:"name"`
	Counts Counts `json:"counts"`
	// SoakSeconds is the length of its soak, once that has passed.
	SoakSeconds int `json:"soakSeconds,omitempty"`
}

// Tallies is the first few of some things that can be said of clusters.
type Tallies struct {
	Items []Tally `json:"items"`
	// More counts those that were left out.
	More int `json:"more,omitempty"`
}

// Tally is one thing that can be said of some clusters, with the first few of their names.
type Tally struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
	// Example is what was seen on the first of them.
	Example  string   `json:"example,omitempty"`
	Clusters int      `json:"clusters"`
	Names    []string `json:"names"`
}

func (t Tally) String() string {
	names := strings.Join(t.Names, ", ")
	if more := t.Clusters - len(t.Names); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	line := fmt.Sprintf("%s: %s, on %s", t.Subject, t.Text, names)
	if t.Example != "" {
		line += " (" + t.Names[0] + ": " + t.Example + ")"
	}
	return line
}

func (t Tallies) lines(title string) (lines []string) {
	for _, item := range t.Items {
		lines = append(lines, title+item.String())
	}
	if t.More > 0 {
		lines = append(lines, fmt.Sprintf("%s%d more, not shown", title, t.More))
	}
	return lines
}

// Lines is the briefing in words.
func (b Briefing) Lines() []string {
	var lines []string
	if b.StartedBy != "" {
		lines = append(lines, strings.TrimSuffix("Started by "+b.StartedBy+": "+b.Reason, ": "))
	}
	if b.Emergency != "" {
		lines = append(lines, "An emergency, so no window will hold it: "+b.Emergency)
	}
	for _, wave := range b.Earlier {
		line := "Wave " + wave.Name + ": " + wave.Counts.Words()
		if wave.SoakSeconds > 0 {
			line += "; its soak passed"
		}
		lines = append(lines, line)
	}
	lines = append(lines, b.Done.lines("Done: ")...)
	lines = append(lines, b.Problems.lines("Problem: ")...)
	lines = append(lines, b.Checks.lines("Read: ")...)
	switch {
	case len(b.Done.Items) == 0:
		lines = append(lines, "No earlier wave has changed a cluster in this run.")
	case len(b.Checks.Items) == 0:
		lines = append(lines, "No check has been read, so this rests on the cloud's own health status alone.")
	}
	lines = append(lines, "Next, wave "+b.Wave+": "+b.Counts.Words())
	lines = append(lines, b.Planned.lines("Will change: ")...)
	lines = append(lines, b.Warnings.lines("Warning: ")...)
	if b.Later > 0 {
		lines = append(lines, "Then, with no further approval: "+text.Count(b.Later, "cluster")+" of later waves")
	}
	if b.SecondPerson {
		return append(lines, "To approve, someone other than "+cmp.Or(b.StartedBy, "its starter")+" runs: "+b.Command)
	}
	return append(lines, "To approve, run: "+b.Command)
}

// Words lists the counts that are not zero, the worst first.
func (c Counts) Words() string {
	var parts []string
	for _, part := range []struct {
		count int
		words string
	}{
		{c.Failed, "failed"}, {c.Stopped, "stopped"}, {c.Blocked, "blocked"}, {c.SetAside, "set aside"},
		{c.Running, "changing"}, {c.Changed, "changed"}, {c.Unchanged, "already as asked"},
		{c.Skipped, "skipped"}, {c.Pending, "to change"}, {c.Unread, "unread"},
	} {
		if part.count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", part.count, part.words))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no clusters")
}
