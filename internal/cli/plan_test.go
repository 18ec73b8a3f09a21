package cli

import "testing"

func TestAStepThatTheScheduleHoldsBackIsNoDrift(t *testing.T) {
	simulate(t, world)
	const weekly = "schedule: {cron: '0 22 * * sat'}\n"
	for _, tc := range []struct {
		wishes, schedule string
		code             int
		says             string
	}{
		{`addons: {"*": latest}`, weekly, 0, "this is what `apply` does"},
		{`addons: {"*": latest}`, "", 2, "update in place"},
		{`addons: {istio: latest}`, weekly, 2, "update in place"},
		{`addons: {"*": latest}, pools: {"*": {labels: {new: label}}}`, weekly, 2, "new=label"},
	} {
		file := fleetOf(`{provider: ibm, select: {names: [shop]}, `+tc.wishes+`}`) + tc.schedule
		run(t, tc.code, "plan -f - --detailed-exitcode", file).says("1.10 → 1.11", tc.says)
	}
}
