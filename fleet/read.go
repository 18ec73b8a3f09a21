package fleet

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/refit/refit/internal/text/yamldoc"
)

// Read reads and validates a fleet file, in YAML or JSON. Its error lists
// every problem on a line of its own, as "name:line: cause".
func Read(name string, r io.Reader) (Fleet, error) {
	doc, err := yamldoc.Read(name, r)
	if err != nil {
		return Fleet{}, err
	}
	root := doc.Root()
	f := readFleet(root)
	for _, fault := range f.faults() {
		root.Blame(fault.at, fault.cause)
	}
	if err := doc.Err(); err != nil {
		return Fleet{}, err
	}
	return f, nil
}

// The read functions check only what a Fleet cannot show afterwards, such as a
// zero that was written out. Every other rule is the validator's.

func readFleet(v *yamldoc.Value) Fleet {
	f := Fleet{Version: v.Require("version").Int()}
	if f.Version > formatVersion {
		return f // a later format's keys would only bury the one useful message
	}
	v.Fields("$schema", "version", "name", "targets", "rollout", "schedule")
	f.Name = v.Require("name").Text()
	f.Targets = readEach(v.Require("targets").List(), readTarget)
	f.Rollout = readRollout(v.Get("rollout"))
	f.Schedule = readSchedule(v.Get("schedule"))
	return f
}

func readEach[T any](values []*yamldoc.Value, read func(*yamldoc.Value) T) []T {
	var all []T
	for _, v := range values {
		all = append(all, read(v))
	}
	return all
}

func readTarget(v *yamldoc.Value) Target {
	v.Fields("provider", "account", "select", "addons", "pools", "checks")
	return Target{
		Provider: strings.ToLower(v.Require("provider").Text()),
		Account:  readAccount(v.Get("account")),
		Select:   readSelector(v.Get("select")),
		Addons:   readEach(v.Get("addons").Entries(), readAddon),
		Pools:    readEach(v.Get("pools").Entries(), readPool),
		Checks:   readEach(v.Get("checks").List(), readCheck),
	}
}

func readAccount(v *yamldoc.Value) string {
	account := v.Text()
	if account == Every {
		v.Errorf(`"account" cannot be "*"; write a target for each account`)
	}
	if strings.EqualFold(account, DefaultAccount) {
		return ""
	}
	return account
}

func readSelector(v *yamldoc.Value) Selector {
	v.Fields("names", "regions", "tags", "exclude")
	return Selector{
		Names:   readFilter(v.Get("names")),
		Regions: readFilter(v.Get("regions")),
		Tags:    readFilter(v.Get("tags")),
		Exclude: v.Get("exclude").Texts(),
	}
}

// readFilter refuses an empty list, which once stored would widen the selection.
func readFilter(v *yamldoc.Value) []string {
	texts := v.Texts()
	if v.Written() && len(texts) == 0 {
		v.Errorf("%q is empty; list at least one, or leave the key out", v.Key())
	}
	return texts
}

func readAddon(v *yamldoc.Value) Addon {
	if !v.IsMapping() {
		return Addon{Name: v.Key(), Version: readVersion(v)}
	}
	v.Fields("version", "after", "ifInstalled", "timeout", "reinstall", "downgrade", "settings", "plan", "repo", "namespace", "release")
	return Addon{
		Name:        v.Key(),
		Version:     readVersion(v.Get("version")),
		After:       v.Get("after").Texts(),
		IfInstalled: v.Get("ifInstalled").Bool(),
		Timeout:     readTimeLimit(v.Get("timeout")),
		Reinstall:   Permission(strings.ToLower(v.Get("reinstall").Text())),
		Downgrade:   Permission(strings.ToLower(v.Get("downgrade").Text())),
		Settings:    readSettings(v.Get("settings")),
		Plan:        v.Get("plan").Text(),
		Repo:        v.Get("repo").Text(),
		Namespace:   v.Get("namespace").Text(),
		Release:     v.Get("release").Text(),
	}
}

func readVersion(v *yamldoc.Value) string {
	if v.IsEmptyBlock() {
		v.Errorf(`YAML drops a version that starts with >; put the range in quotes, as in ">5"`)
	}
	text := v.Text()
	if text == "" {
		return Present
	}
	if word := strings.ToLower(text); slices.Contains(versionWords, word) {
		return word
	}
	return text
}

func readSettings(v *yamldoc.Value) map[string]json.RawMessage {
	entries := v.Entries()
	if len(entries) == 0 {
		return nil
	}
	settings := make(map[string]json.RawMessage, len(entries))
	for _, entry := range entries {
		settings[entry.Key()] = entry.JSON()
	}
	return settings
}

func readPool(v *yamldoc.Value) Pool {
	v.Fields("labels", "taints", "keep", "keepLabels", "keepTaints", "timeout", "verify")
	pool := Pool{Name: v.Key(), Keep: v.Get("keep").Texts(), Timeout: readTimeLimit(v.Get("timeout"))}
	pool.KeepLabels, pool.KeepTaints = readKeys(v.Get("keepLabels")), readKeys(v.Get("keepTaints"))
	pool.Verify = strings.ToLower(readUnlessBlank(v.Get("verify")))
	if labels := v.Get("labels"); labels.Written() {
		pool.Labels, pool.RemoveLabels = readLabels(labels)
	}
	if taints := v.Get("taints"); taints.Written() {
		pool.Taints, pool.RemoveTaints = readTaints(taints)
	}
	return pool
}

// readKeys refuses a glob that no key can match, as what it was meant to keep would be removed.
func readKeys(v *yamldoc.Value) []string {
	for _, item := range v.List() {
		if strings.ContainsAny(item.Text(), "=:“”‘’") {
			item.Errorf(`%q takes keys or globs, such as "team/*", with no value, effect or curly quotes; %s matches no key`, v.Key(), quote(item.Text()))
		}
	}
	return v.Texts()
}

func readLabels(v *yamldoc.Value) (set map[string]string, remove []string) {
	if v.IsNull() {
		v.Errorf(`"labels" has nothing under it; write labels: {} to remove them all, or leave the key out to leave them alone`)
	}
	set = map[string]string{}
	for _, label := range v.Entries() {
		switch {
		case label.IsBlank():
			label.Errorf(`label %s has no value; write "" for an empty one, or null to remove the label`, quote(label.Key()))
		case label.IsNull():
			remove = append(remove, label.Key())
		default:
			set[label.Key()] = label.Text()
		}
	}
	return set, remove
}

func readTaints(v *yamldoc.Value) (set, remove []Taint) {
	if v.IsNull() {
		v.Errorf(`"taints" has nothing under it; write taints: [] to remove them all, or leave the key out to leave them alone`)
	}
	set = []Taint{}
	for _, item := range v.List() {
		if item.IsMapping() {
			item.Errorf(`write a taint as text, such as "dedicated=edge:NoSchedule"`)
		}
		switch taint, removal, err := ParseTaint(item.Text()); {
		case err != nil:
			item.Errorf("%v", err)
		case removal:
			remove = append(remove, taint)
		default:
			set = append(set, taint)
		}
	}
	return set, remove
}
