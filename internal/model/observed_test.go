package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestObservedFailureOfACluster(t *testing.T) {
	failed := func(code Code) ChangeResult { return ChangeResult{State: Failed, Code: code} }
	undetermined := failed(CodeUnhealthy)
	undetermined.Record.Left.HealthUnknown = true
	changed := ChangeResult{State: Changed}
	for name, c := range map[string]struct {
		state  State
		change ChangeResult
		check  CheckVerdict
		want   bool
	}{
		"unhealthy":                      {Failed, failed(CodeUnhealthy), "", true},
		"unknown health":                 {Failed, undetermined, "", false},
		"slow":                           {Failed, failed(CodeTimedOut), "", false},
		"unreadable":                     {Failed, failed(CodeUnreadable), "", false},
		"a lost reply":                   {Failed, failed(CodeLostReply), "", false},
		"terminated":                     {Failed, failed(CodeTerminated), "", false},
		"a failed check":                 {Failed, changed, CheckFail, true},
		"an unknown check":               {Failed, changed, CheckUnknown, false},
		"a check that failed beforehand": {SetAside, changed, CheckFail, false},
		"the same, and a slow restore":   {Failed, failed(CodeTimedOut), CheckFail, false},
	} {
		result := ClusterResult{State: c.state, Changes: []ChangeResult{c.change}, Checked: Checked{Readings: []Reading{{Verdict: c.check}}}}
		assert.Equal(t, c.want, result.ObservedFailure(), name)
	}
}
