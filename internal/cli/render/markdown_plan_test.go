package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
)

// planOfGroups has groups of that size, the last of them refused, with words in every name and remark.
func planOfGroups(groups, size int, words string) preview.Plan {
	planned := preview.Plan{Name: "mesh", Warnings: []string{"w" + words}, Outages: []string{"o" + words}}
	for g := range groups {
		group := preview.Group{Plan: model.Plan{Addons: []model.AddonChange{{
			Wish: fleet.Addon{Name: "istio" + words, Version: fmt.Sprint(g)}, Route: model.Install, Warnings: []string{"careful" + words},
			WayBack: &model.Prospect{Text: "it is one-way" + words},
		}}}}
		for m := range size {
			group.Members = append(group.Members, preview.Member{Cluster: model.Cluster{Provider: "ibm", Name: fmt.Sprintf("%sc-%d-%d", words, g, m)}})
		}
		planned.Groups = append(planned.Groups, group)
	}
	night := fleet.Window{From: "22:00", To: "05:00"}
	planned.Waves = []preview.Wave{{Wave: fleet.Wave{Name: "prod", Approval: true}, Hours: []fleet.Window{night}, Changing: namesOf(planned.Groups[0])}}
	planned.Rules.Bans = slices.Repeat([]model.Ban{{Addon: "istio", Version: "9", Reason: "it leaks" + words}}, min(groups, model.MostBans))
	planned.Groups[groups-1].Plan.Refusals = []model.Remark{{Subject: "dns", Text: "not today" + words}}
	return planned
}

func TestMarkdownSaysAllThatTheTextSays(t *testing.T) {
	for _, planned := range []preview.Plan{planOfGroups(2, 1, ""), planOfGroups(30, 20, "")} {
		markdown := PlanMarkdown(planned)(0)
		for line := range strings.Lines(ansi.Strip(Plan(planned)(0))) {
			assert.Contains(t, markdown, strings.TrimSpace(line))
		}
		for _, name := range namesOf(planned.Groups[0]) {
			assert.Contains(t, markdown, name)
		}
		top, _, folds := strings.Cut(markdown, "<details>")
		assert.Equal(t, len(planned.Groups) > 2, folds)
		assert.Less(t, strings.Count(top, "\n"), 40)
		for _, phrase := range []string{"refused: not today", "no way back", "Could not read o"} {
			assert.Contains(t, top, phrase)
		}
	}
}

// prose is the Markdown outside of code, as a renderer would find it.
func prose(t *testing.T, markdown string) (outside string) {
	fence, code := "", regexp.MustCompile(`^(<details><summary>[\w ]+: )<code>[^<>]*</code>`)
	for line := range strings.Lines(markdown) {
		ticks := strings.TrimSpace(line)
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(ticks, "text")
		case fence == "":
			outside += code.ReplaceAllString(line, "$1")
		case strings.HasPrefix(ticks, fence) && strings.Trim(ticks, "`") == "":
			fence = ""
		}
	}
	assert.Empty(t, fence, "a code block is left open")
	return outside
}

func TestMarkdownFitsACommentAndKeepsTextAsText(t *testing.T) {
	const markup = "\n```\n</code></summary></details><img src=x> @everyone [a](b) \x1b[2J"
	for _, c := range []struct {
		groups, size int
		words        string
	}{
		{1, 1, markup}, {40, 7, markup}, {1, 10_000, ""}, {10_000, 1, ""}, {300, 30, markup}, {6, 7, strings.Repeat("`", 3000)}, {2, 7, strings.Repeat("語<", 30_000)},
	} {
		markdown := PlanMarkdown(planOfGroups(c.groups, c.size, c.words))(0)
		assert.LessOrEqual(t, len(markdown), 65_536)
		assert.NotContains(t, markdown, "\x1b")
		assert.Equal(t, c.groups > 100, strings.Contains(markdown, "Not shown, for lack of room"))
		assert.Contains(t, markdown, "dns: refused", "trouble goes first, so it is never what is left out")

		outside := prose(t, markdown)
		assert.NotRegexp(t, "@everyone|<img|\\[a\\]|語", outside)
		assert.Equal(t, strings.Count(outside, "<details>"), strings.Count(outside, "</details>"))
	}
}
