package render

import (
	"cmp"
	"strings"
	"time"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
)

// Bans is one row for each ban.
func Bans(bans []model.Ban) console.Page {
	return paged(func(p *page) {
		rows := [][]string{{"ADD-ON", "VERSION", "PROVIDER", "BY", "AT", "REASON"}}
		for _, ban := range bans {
			rows = append(rows, []string{ban.Addon, ban.Version, cmp.Or(ban.Provider, "all"), ban.By, inUTC(ban.At, none), ban.Reason})
		}
		p.tableOr(rows, "No bans.")
	})
}

// Freezes is one row for each freeze.
func Freezes(freezes []model.Freeze, now time.Time) console.Page {
	return paged(func(p *page) {
		rows := [][]string{{"FREEZE", "STATE", "FROM", "UNTIL", "CLUSTERS", "BY", "REASON"}}
		for _, f := range freezes {
			state := "to come"
			if f.InForce(now) {
				state = "in force"
			}
			rows = append(rows, []string{f.Name, state, inUTC(cmp.Or(f.From, f.At), none), inUTC(f.Until, "no end set"), cmp.Or(strings.Join(f.Tags, " and "), "all"), f.By, f.Reason})
		}
		p.tableOr(rows, "No freezes.")
	})
}

func (p *page) plannedRules(rules preview.PlannedRules) {
	if len(rules.Freezes)+len(rules.Bans) > 0 {
		p.line(0, strong, "Shared rules")
	}
	for _, f := range rules.Freezes {
		p.line(2, caution, "%s", f.Freeze)
		verb := "it holds"
		if f.Passed {
			verb = "the emergency passes it for"
		}
		if len(f.Covered) > 0 {
			p.line(6, plain, "%s %s", verb, namesOfClusters(f.Covered))
		}
		if len(f.Unknown) > 0 {
			p.line(6, plain, "%s %s, whose tags could not be read", verb, namesOfClusters(f.Unknown))
		}
	}
	p.bans(2, rules.Bans)
	if rules.Emergency != "" {
		p.line(0, caution, "Emergency, which passes windows and the freezes set so far: %s", rules.Emergency)
	}
	p.rulesUnread(rules.Unread)
}

func (p *page) bans(indent int, bans []model.Ban) {
	for _, ban := range bans {
		if ban.Provider == "" {
			p.line(indent, caution, "%s", ban)
		} else {
			p.line(indent, caution, "on %s, %s", ban.Provider, ban)
		}
	}
}

func (p *page) rulesUnread(why string) {
	if why != "" {
		p.line(0, caution, "The shared rules were not read, so no ban or freeze shows here: %s", why)
	}
}

// listedRules follows a list of add-ons with the bans on them.
func (p *page) listedRules(rules preview.SharedRules) {
	if len(rules.Bans) > 0 || rules.Unread != "" {
		p.gap()
		p.bans(0, rules.Bans)
		p.rulesUnread(rules.Unread)
	}
}

type banJSON struct {
	Addon    string    `json:"addon"`
	Version  string    `json:"version"`
	Provider string    `json:"provider,omitempty"`
	Reason   string    `json:"reason"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
}

func banOf(b model.Ban) banJSON {
	return banJSON{b.Addon, b.Version, b.Provider, b.Reason, b.By, b.At.UTC()}
}

// BansJSON is the result of `ban list`.
func BansJSON(bans []model.Ban) any {
	return struct {
		header
		Bans []banJSON `json:"bans"`
	}{headed("bans"), each(bans, banOf)}
}

type freezeJSON struct {
	Name   string    `json:"name"`
	Reason string    `json:"reason"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	From   time.Time `json:"from,omitzero"`
	Until  time.Time `json:"until,omitzero"`
	Tags   []string  `json:"tags"`
}

func freezeOf(f model.Freeze) freezeJSON {
	return freezeJSON{f.Name, f.Reason, f.By, f.At.UTC(), f.From.UTC(), f.Until.UTC(), texts(f.Tags)}
}

type listedFreezeJSON struct {
	freezeJSON
	InForce bool `json:"inForce"`
}

func listedFreezesOf(freezes []model.Freeze, now time.Time) []listedFreezeJSON {
	return each(freezes, func(f model.Freeze) listedFreezeJSON { return listedFreezeJSON{freezeOf(f), f.InForce(now)} })
}

// FreezesJSON is the result of `freeze list`.
func FreezesJSON(freezes []model.Freeze, now time.Time) any {
	return struct {
		header
		Freezes []listedFreezeJSON `json:"freezes"`
	}{headed("freezes"), listedFreezesOf(freezes, now)}
}

// rulesJSON is part of a plan and of a list.
type rulesJSON struct {
	Bans        []banJSON           `json:"bans,omitempty"`
	Freezes     []plannedFreezeJSON `json:"freezes,omitempty"`
	RulesUnread string              `json:"rulesUnread,omitempty"`
}

type plannedFreezeJSON struct {
	freezeJSON
	Clusters    int  `json:"clusters"`
	TagsUnknown int  `json:"tagsUnknown,omitempty"`
	Passed      bool `json:"passed,omitempty"`
}

func plannedRulesOf(rules preview.PlannedRules) rulesJSON {
	return rulesJSON{each(rules.Bans, banOf), each(rules.Freezes, func(f preview.PlannedFreeze) plannedFreezeJSON {
		return plannedFreezeJSON{freezeOf(f.Freeze), len(f.Covered), len(f.Unknown), f.Passed}
	}), rules.Unread}
}

func listedRulesOf(rules preview.SharedRules) rulesJSON {
	return rulesJSON{Bans: each(rules.Bans, banOf), RulesUnread: rules.Unread}
}
