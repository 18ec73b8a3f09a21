package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/refit/refit/internal/text"
)

// The workflow that keeps the guardrails. Its input is a Guardrails, and each signal a GuardrailEdit.
const (
	GuardrailsWorkflow = "Guardrails"
	GuardrailsID       = "guardrails"
	GuardrailSignal    = "edit"
)

// The limits that keep the guardrails within one payload.
const (
	MostBans          = 500
	MostFreezes       = 50
	MostFreezeTags    = 10
	LongestRuleName   = 128  // bytes of a name, a version, a tag or a person
	LongestRuleReason = 2000 // bytes, which hold 500 characters of any script
)

// Guardrails is the rules that every rollout of a namespace keeps to.
type Guardrails struct {
	Bans    []Ban    `json:"bans,omitempty"`
	Freezes []Freeze `json:"freezes,omitempty"`
}

// Ban keeps one version of an add-on from being installed.
type Ban struct {
	// Provider is empty for a ban on every cloud.
	Provider string    `json:"provider,omitempty"`
	Addon    string    `json:"addon"`
	Version  string    `json:"version"`
	Reason   string    `json:"reason"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
}

// Freeze keeps the clusters that it covers from starting a change.
type Freeze struct {
	Name   string    `json:"name"`
	Reason string    `json:"reason"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	// From and Until are zero where it has no such bound.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Tags, unless empty, are what a cluster needs to be covered.
	Tags []string `json:"tags,omitempty"`
}

// GuardrailEdit is one change to the guardrails. Applied twice, it does no more than once.
type GuardrailEdit struct {
	// Ban replaces, and Unban removes, the bans with the same provider, add-on and version.
	Ban   []Ban `json:"ban,omitempty"`
	Unban []Ban `json:"unban,omitempty"`
	// Freeze replaces, and EndFreeze removes, the freezes of the same name.
	Freeze    []Freeze `json:"freeze,omitempty"`
	EndFreeze []string `json:"endFreeze,omitempty"`
}

// With returns the guardrails after the edit.
func (g Guardrails) With(edit GuardrailEdit) Guardrails {
	bans := slices.DeleteFunc(slices.Clone(g.Bans), func(b Ban) bool {
		return slices.ContainsFunc(edit.Ban, b.SameAs) || slices.ContainsFunc(edit.Unban, b.SameAs)
	})
	freezes := slices.DeleteFunc(slices.Clone(g.Freezes), func(f Freeze) bool {
		return slices.Contains(edit.EndFreeze, f.Name) || slices.ContainsFunc(edit.Freeze, func(other Freeze) bool { return other.Name == f.Name })
	})
	return Guardrails{Bans: append(bans, edit.Ban...), Freezes: append(freezes, edit.Freeze...)}
}

// At leaves out the freezes that are over.
func (g Guardrails) At(now time.Time) Guardrails {
	g.Freezes = slices.DeleteFunc(slices.Clone(g.Freezes), func(f Freeze) bool { return !f.Until.IsZero() && !now.Before(f.Until) })
	return g
}

// InForce lists the freezes that hold now, from the one that ends last.
func (g Guardrails) InForce(now time.Time) []Freeze {
	freezes := slices.DeleteFunc(slices.Clone(g.Freezes), func(f Freeze) bool { return !f.InForce(now) })
	end := func(f Freeze) time.Time { return cmp.Or(f.Until, now.AddDate(1000, 0, 0)) }
	slices.SortStableFunc(freezes, func(a, b Freeze) int { return end(b).Compare(end(a)) })
	return freezes
}

// String says what is banned, by whom, when and why.
func (b Ban) String() string {
	return fmt.Sprintf("%s %s is banned (by %s on %s: %s)", b.Addon, b.Version, b.By, text.UTC(b.At), b.Reason)
}

// RemoveCommand names the ban's provider, as `ban remove` otherwise lifts the version's bans on all.
func (b Ban) RemoveCommand() string {
	args := []string{"ban", "remove", b.Addon, b.Version}
	if b.Provider != "" {
		args = append(args, "--provider", b.Provider)
	}
	return nextCommand("", args...).Command
}

// SameAs reports whether both name the same version on the same provider.
func (b Ban) SameAs(other Ban) bool {
	return b.Provider == other.Provider && b.Addon == other.Addon && b.Version == other.Version
}

// Key tells a freeze from a later one of the same name.
func (f Freeze) Key() string { return f.Name + "@" + strconv.FormatInt(f.At.UnixMilli(), 36) }

// InForce reports whether it has begun, and is not over.
func (f Freeze) InForce(now time.Time) bool {
	return !now.Before(f.From) && (f.Until.IsZero() || now.Before(f.Until))
}

// Covers takes a cluster's tags, and ignores letter case, as the clouds do.
func (f Freeze) Covers(tags []string) bool {
	return !slices.ContainsFunc(f.Tags, func(needed string) bool {
		return !slices.ContainsFunc(tags, func(tag string) bool { return strings.EqualFold(tag, needed) })
	})
}

// String says which freeze, whose, until when and why.
func (f Freeze) String() string {
	scope, until := "", "it is ended"
	if len(f.Tags) > 0 {
		scope = " for clusters tagged " + strings.Join(f.Tags, " and ")
	}
	if !f.From.IsZero() {
		scope += " from " + text.UTC(f.From)
	}
	if !f.Until.IsZero() {
		until = text.UTC(f.Until)
	}
	return fmt.Sprintf("freeze %s%s until %s (by %s: %s)", f.Name, scope, until, f.By, f.Reason)
}
