package cli

import (
	"strings"
	"testing"
)

func TestTheRecordsCommandsRefuseBadInputBeforeTheyConnect(t *testing.T) {
	simulate(t, world)
	for line, want := range map[string]string{
		"history --since yesterday":                     "--since takes a date",
		"history --until 2026-02-30":                    "--until takes a date",
		"history --since 2026-03-02 --until 2026-03-01": "is not before --until",
		"history --limit 0":                             "at least 1",
		"history --output html":                         `--output cannot be "html"`,
		"history shop":                                  "unexpected argument",
		"report":                                        "missing NAME",
		"report platform --output csv":                  `--output cannot be "csv"`,
		"status --run 1234":                             "needs the rollout's NAME",
		"status --output csv":                           `--output cannot be "csv"`,
		"upgrade istio --cluster shop --yes --reason=":  "--reason is empty",
		"repair --reason " + strings.Repeat("é", 501):   "the limit is 500",
	} {
		run(t, 1, line, "").says(want)
	}
}
