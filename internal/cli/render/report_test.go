package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

// reportOf has three changes on each cluster, of which every tenth fails. All its free text ends in words.
func reportOf(clusters int, words string) Report {
	start := time.Date(2026, 10, 24, 22, 0, 0, 0, time.UTC)
	wave := model.WaveProgress{Name: "prod" + words, ApprovedBy: "ben" + words}
	r := Report{
		Rollout: remote.Rollout{RunID: "run", ClosedAt: start.Add(time.Duration(clusters+400) * time.Second), Progress: model.Progress{
			Name: "platform" + words, Phase: model.Halted, Reason: "why" + words, StartedAt: start, Outages: []string{words}, Warnings: []string{words},
			Controls: []model.Control{{Action: model.Approve, Target: wave.Name, By: wave.ApprovedBy, At: start}},
		}},
		Input: model.RolloutInput{
			Request: model.Request{By: "ana" + words, Reason: words, Emergency: words},
			Fleet:   fleet.Fleet{Targets: []fleet.Target{{Select: fleet.Selector{Names: []string{words}}, Addons: []fleet.Addon{{Name: words}}}}},
		},
		Now: start.AddDate(0, 0, 1),
	}
	for i := range clusters {
		cluster := model.Cluster{Provider: "ibm", ID: fmt.Sprint(i), Name: fmt.Sprintf("%063d%s", i, words)}
		outcome := model.ClusterReport{Name: cluster.Name, WorkflowID: model.ClusterID(cluster), Wave: wave.Name, State: model.Changed}
		if i%10 == 0 {
			outcome.State, outcome.Reason = model.Failed, fmt.Sprint(words, i, strings.Repeat(" it went wrong", 100))
			outcome.Checks = []model.Reading{{Subject: "check " + words, Verdict: model.CheckFail, Reason: outcome.Reason}}
		}
		began := start.Add(time.Duration(i) * time.Second)
		for _, addon := range []string{"istio" + words, "vpc-block-csi-driver", "rancher-monitoring"} {
			r.Rows = append(r.Rows, RowsOf(model.Change{
				At: began.Add(5 * time.Minute), Cluster: cluster, Planned: model.Planned{Route: model.Update, To: "104.1.1+up57.0.3" + words},
				Result: model.ChangeResult{Subject: addon, State: outcome.State, Record: model.Record{BeganAt: began, Found: model.AddonState{Version: fmt.Sprint("103.2.", i)}}},
			})...)
		}
		r.Clusters = append(r.Clusters, outcome)
		r.Counts.Add(outcome.State)
	}
	wave.Counts = r.Counts
	r.Waves = []model.WaveProgress{wave}
	slices.Reverse(r.Rows)
	return r
}

func htmlOf(t *testing.T, r Report) string {
	var page bytes.Buffer
	require.NoError(t, ReportHTML(&page, r))
	return page.String()
}

func TestAReportOfTenThousandClustersNamesEachInUnderFiveMiB(t *testing.T) {
	r := reportOf(10000, "")
	page := htmlOf(t, r)
	t.Logf("%d bytes", len(page))
	assert.Less(t, len(page), 5<<20)
	_, everyCluster, _ := strings.Cut(page, "Every cluster")
	assert.Equal(t, 10000, strings.Count(everyCluster, "<tr><td>0"))
	assert.Contains(t, page, "This leaves out 800 more rows")
}

const hostile = `"'><script src=//x>a</script><img src=x>|*b*[c](d)` + "\n# e\x1b[2J"

// markupOf lists a page's elements with the names of their attributes.
func markupOf(t *testing.T, page string) (markup []string) {
	root, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	for node := range root.Descendants() {
		if node.Type == html.ElementNode {
			markup = append(markup, node.Data)
			markup = append(markup, each(node.Attr, func(a html.Attribute) string { return a.Key })...)
		}
	}
	return markup
}

func TestTextStaysTextInAReport(t *testing.T) {
	for _, clusters := range []int{3, 2 * mostLanes} {
		tame, wild := reportOf(clusters, "words"), reportOf(clusters, hostile)
		page := htmlOf(t, wild)
		assert.Equal(t, markupOf(t, htmlOf(t, tame)), markupOf(t, page))
		for _, loads := range []string{"script", "link", "img", "iframe", "src", "href"} {
			assert.NotContains(t, markupOf(t, page), loads)
		}
		for _, unwanted := range []string{"url(", "@import", "ZgotmplZ", "\x1b"} {
			assert.NotContains(t, page, unwanted)
		}

		marks := func(r Report) string {
			unescaped := strings.NewReplacer(`\|`, "", `\*`, "", `\<`, "", `\[`, "", `\#`, "").Replace(ReportMarkdown(r)(0))
			return strings.Map(func(r rune) rune {
				if strings.ContainsRune("|*<[#\n\x1b", r) {
					return r
				}
				return -1
			}, unescaped)
		}
		assert.Equal(t, marks(tame), marks(wild))
	}
}

func TestATerminatedRunsReportGoesByItsChanges(t *testing.T) {
	r := reportOf(2, "")
	r.Phase, r.Running, r.Clusters = model.Interrupted, r.Clusters[1:], nil
	r.Running[0].State = model.Running
	states := each(r.clusters(), func(c *reported) model.State { return c.State })
	assert.ElementsMatch(t, []model.State{model.Failed, model.Changed}, states)
	assert.Contains(t, ReportMarkdown(r)(0), "no final result")
}

func TestAReportSaysWhatWasBannedAndPutBack(t *testing.T) {
	r := reportOf(1, "")
	r.Banned = []model.Ban{{Provider: "ibm", Addon: "istio", Version: "1.28"}}
	r.Rollbacks = []remote.Rollout{{RunID: "later", Open: true, Progress: model.Progress{Name: "platform.rollback", Phase: model.Rolling, StartedAt: r.ClosedAt}}}
	for _, page := range []string{ReportMarkdown(r)(0), htmlOf(t, r)} {
		assert.Contains(t, page, "Banned istio 1.28 on ibm.")
		assert.Contains(t, page, "as run later. Rollout platform.rollback is running")
	}
}

func TestAReportSaysWhenWritesAreMissingFromIt(t *testing.T) {
	r := reportOf(1, "")
	r.Clusters[0].Changes = []model.ChangeResult{{Record: model.Record{Wrote: true}}}
	assert.NotContains(t, ReportMarkdown(r)(0), "missing below")
	r.Rows = nil
	assert.Contains(t, ReportMarkdown(r)(0), "missing below")
}

func TestAClosedRunsStatusKeepsItsEmergencyAndBans(t *testing.T) {
	r := reportOf(1, "")
	r.Emergency, r.Superseded, r.Banned = "CVE-1", true, []model.Ban{{Provider: "ibm", Addon: "istio", Version: "1.28"}}
	for _, want := range []string{"It ran as an emergency: CVE-1", "Banned istio 1.28 on ibm.", "an earlier run, started 2026-10-24 22:00 UTC"} {
		assert.Contains(t, Rollout(r.Rollout, r.Now)(0), want)
	}
}
