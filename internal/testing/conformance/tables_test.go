package conformance

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
)

const providersDoc = "../../../docs/providers.md"

var update = flag.Bool("update", false, "rewrite the tables of add-ons in docs/providers.md")

func TestTheDocsShowTheEmbeddedTables(t *testing.T) {
	read, err := os.ReadFile(providersDoc)
	require.NoError(t, err)
	want := string(read)
	for cloud, traits := range accounts.Traits() {
		opening := "<!-- add-ons: " + cloud + " -->\n"
		section := regexp.MustCompile("(?s)" + opening + ".*?<!-- end -->")
		require.Regexp(t, section, want, "no place for the table of %s", cloud)
		want = section.ReplaceAllLiteralString(want, opening+markdownTable(traits.Addons)+"<!-- end -->")
	}
	if *update {
		require.NoError(t, os.WriteFile(providersDoc, []byte(want), 0o600))
		return
	}
	assert.Equal(t, want, string(read), "run go test ./internal/testing/conformance -run Docs -update")
}

func TestTheDocsLeaveOutNoKeyOfARow(t *testing.T) {
	for _, traits := range accounts.Traits() {
		for name, row := range traits.Addons {
			for field, value := range reflect.ValueOf(row).Fields() {
				if !value.IsZero() {
					without := row
					reflect.ValueOf(&without).Elem().FieldByIndex(field.Index).SetZero()
					assert.NotEqual(t, cells(name, row), cells(name, without), "%s of %s is not shown", field.Name, name)
				}
			}
		}
	}
}

var headings = []string{"Add-on", "Rules", "If disabled", "By hand", "Source"}

// markdownTable leaves out the columns that no row fills.
func markdownTable(addons map[string]model.AddonTraits) string {
	if len(addons) == 0 {
		return ""
	}
	var rows [][]string
	for _, name := range slices.Sorted(maps.Keys(addons)) {
		rows = append(rows, cells(name, addons[name]))
	}
	var table strings.Builder
	for _, row := range slices.Concat([][]string{headings, slices.Repeat([]string{"---"}, len(headings))}, rows) {
		for column, cell := range row {
			if slices.ContainsFunc(rows, func(r []string) bool { return r[column] != "" }) {
				table.WriteString("| " + cell + " ")
			}
		}
		table.WriteString("|\n")
	}
	return table.String()
}

func cells(name string, row model.AddonTraits) []string {
	var rules, disabled, byHand sentences
	rules.when(row.Retired, "Retired")
	rules.add("Formerly %s", names(row.Formerly))
	rules.add("Managed by %s", row.Manager)
	rules.add("Runs on %s", names(row.RunsOn))
	rules.add("Needs %s", names(row.Needs))
	rules.add("Needs %s", row.Requires)
	rules.when(row.Steps.EveryMinor, "Skips no minor version")
	rules.when(row.Steps.Attended, "Each minor version needs a person")
	rules.when(row.OneWay, "Cannot go back")
	rules.when(row.SafeToReinstall, "Safe to reinstall")
	rules.add("An install needs the settings %s", names(row.RequiredSettings))
	rules.add("Fixed once deployed: %s", names(row.FixedSettings))
	if row.Disruption == row.Removal {
		disabled.add("Reinstall or removal: %s", row.Removal)
	} else {
		disabled.add("Reinstall: %s", row.Disruption)
		disabled.add("Removal: %s", row.Removal)
	}
	byHand.add("Before: %s", row.Preparation)
	byHand.add("After: %s", row.FollowUp)
	for _, milestone := range row.Milestones {
		rules.add("From "+milestone.Version+" it needs %s", names(milestone.Needs))
		byHand.add("After reaching "+milestone.Version+": %s", milestone.FollowUp)
		byHand.add("Getting to "+milestone.Version+" takes %s", milestone.Migration)
	}
	byHand.add("Its settings are in the ConfigMap `%s`", row.ConfigMap)
	return []string{"`" + name + "`", strings.Join(rules, " "), strings.Join(disabled, " "), strings.Join(byHand, " "), row.Source}
}

type sentences []string

func (s *sentences) add(format, value string) { s.when(value != "", fmt.Sprintf(format, value)) }

func (s *sentences) when(holds bool, sentence string) {
	if holds {
		*s = append(*s, sentence+".")
	}
}

func names(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return "`" + strings.Join(list, "`, `") + "`"
}
