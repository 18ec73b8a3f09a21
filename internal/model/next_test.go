package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNextCommands(t *testing.T) {
	const (
		rollback = "starter rollback mesh"
		report   = "starter report mesh --run r1 --output markdown"
		banTail  = " --provider ibm --reason 'failed in rollout mesh'"
	)
	moved := func(addon, to string, state State, code Code) ChangeResult {
		return ChangeResult{Subject: addon, State: state, Code: code, Record: Record{Found: AddonState{Version: "1"}, Left: AddonState{Version: to}}}
	}
	failed := func(verdict CheckVerdict, changes ...ChangeResult) Report {
		cluster := ClusterReport{Provider: "ibm", State: Failed, Changes: changes, Checks: []Reading{{Verdict: verdict}}}
		return Report{Progress: Progress{Phase: Halted, Counts: Counts{Failed: 2}}, Clusters: []ClusterReport{cluster, cluster}}
	}
	for name, c := range map[string]struct {
		report Report
		want   []string
	}{
		"a success":             {Report{Progress: Progress{Phase: Succeeded, Counts: Counts{Changed: 1}}}, nil},
		"an open run":           {Report{Progress: Progress{Phase: Stopping, Counts: Counts{Failed: 1}}}, nil},
		"only blocked clusters": {Report{Progress: Progress{Phase: Incomplete, Counts: Counts{Changed: 1, Blocked: 1}}}, nil},
		"no write":              {Report{Progress: Progress{Phase: Aborted}}, []string{report}},
		"a termination":         {Report{Progress: Progress{Phase: Interrupted}}, []string{rollback, report}},
		"a stuck rollback":      {Report{Progress: Progress{Phase: Halted, Code: CodeStuck, RollsBack: "x", Counts: Counts{Failed: 1}}}, []string{"starter repair", report}},
		"an unhealthy add-on": {
			failed(CheckPass, moved("dns", "3", Changed, ""), moved("istio", "2", Failed, CodeUnhealthy)),
			[]string{rollback, "starter ban add istio 2" + banTail, report},
		},
		"a failed check": {
			failed(CheckFail, moved("dns", "3", Changed, ""), moved("istio", "2", Changed, ""), moved("settings-only", "1", Changed, "")),
			[]string{rollback, "starter ban add dns 3" + banTail, "starter ban add istio 2" + banTail, report},
		},
		"an unknown check": {failed(CheckUnknown, moved("istio", "2", Changed, "")), []string{rollback, report}},
		"a slow add-on":    {failed(CheckPass, moved("istio", "2", Failed, CodeTimedOut)), []string{rollback, report}},
		"a cloud's words": {
			failed(CheckFail, moved("it's", "2 $(x)\n", Changed, "")),
			[]string{rollback, `starter ban add 'it'\''s' '2 $(x) '` + banTail, report},
		},
	} {
		c.report.Progress.Name = "mesh"
		var got []string
		for _, next := range NextCommands(c.report, "r1") {
			got = append(got, next.Command)
		}
		assert.Equal(t, c.want, got, name)
	}
}
