package rancher

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
)

const (
	operationsType = "catalog.cattle.io.operations"

	// appLag is how long an app is given to mirror an operation that ended. The
	// wait has to end, as an operation whose pod vanished also reads as a success.
	appLag = 20 * time.Second

	// operationLife is when Rancher kills an operation's Helm, whatever its timeout.
	operationLife = time.Hour

	logLines = 8
)

// chartFile matches a chart archive, such as rancher-logging-105.1.0-up4.10.0.tgz.
var chartFile = regexp.MustCompile(`^(.+?)-v?\d+\.\d+.*\.tgz$`)

// operation is one run of Helm in a pod.
type operation struct {
	object
	Status struct {
		Action     string      `json:"action"`
		Namespace  string      `json:"namespace"`
		Release    string      `json:"releaseName"`
		Command    []string    `json:"command"`
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

// readOperations lists them newest first. Times are in whole seconds, so within
// one second the operation that was written last counts as newer.
func (c *client) readOperations(ctx context.Context, cluster model.Cluster) ([]operation, error) {
	operations, err := list[operation](ctx, c.api, inCluster(cluster, operationsType), nil)
	slices.SortFunc(operations, func(a, b operation) int {
		// Whatever its age, a running operation has the last word on its release.
		if a.running() != b.running() {
			if a.running() {
				return -1
			}
			return 1
		}
		x, y := a.Metadata.ResourceVersion, b.Metadata.ResourceVersion
		return cmp.Or(b.Metadata.Created.Compare(a.Metadata.Created), len(y)-len(x), cmp.Compare(y, x), cmp.Compare(b.id(), a.id()))
	})
	return operations, err
}

func (o operation) release() release {
	return release{cmp.Or(o.Status.Namespace, o.Metadata.Namespace), o.Status.Release}
}

func (o operation) failed() bool { return o.Metadata.State.Error }

func (o operation) running() bool { return o.Metadata.State.Transitioning && !o.failed() }

// installs reports whether the operation's last chart is the named one. Only
// Helm's arguments tell, as Rancher leaves status.chart and status.version empty.
func (o operation) installs(chart string) bool {
	for _, argument := range slices.Backward(o.Status.Command) {
		if match := chartFile.FindStringSubmatch(path.Base(argument)); match != nil {
			return match[1] == chart
		}
	}
	return false
}

// version is that of the operation's last chart, if Helm's arguments show it.
func (o operation) version() string {
	for _, argument := range slices.Backward(o.Status.Command) {
		if version, ok := strings.CutPrefix(argument, "--version="); ok {
			return version
		}
	}
	return ""
}

func (o operation) lastChange() time.Time {
	last := o.Metadata.Created
	for _, condition := range o.Status.Conditions {
		if at, err := time.Parse(time.RFC3339, condition.Updated); err == nil && at.After(last) {
			last = at
		}
	}
	return last
}

// aheadOf reports whether the operation has just succeeded, and its app, which
// may be nil, still shows what was there before.
func (o operation) aheadOf(mirror *app, now time.Time) bool {
	if o.failed() || now.Sub(o.lastChange()).Abs() > appLag {
		return false
	}
	uninstall := o.Status.Action == "uninstall"
	if mirror == nil {
		return !uninstall
	}
	if deployed := mirror.Spec.Info.LastDeployed; !deployed.IsZero() && !deployed.Equal(o.Metadata.Created) {
		return deployed.Before(o.Metadata.Created)
	}
	return uninstall || o.version() != "" && o.version() != mirror.chart().Version
}

func (o operation) failure() string { return "Helm operation " + o.id() + " failed" }

// logEnding continues the sentence that failure begins. The failure is known
// by now, so a log that cannot be read does not fail the reading.
func (c *client) logEnding(ctx context.Context, cluster model.Cluster, op operation, blank *strings.Replacer) string {
	logPath := inCluster(cluster, operationsType, op.Metadata.Namespace, op.Metadata.Name)
	log, err := c.api.GetText(ctx, logPath, url.Values{"link": {"logs"}})
	if err != nil {
		return " (" + c.api.Quote(blank.Replace(op.Metadata.State.Message)) + "), and its log cannot be read: " + err.Error()
	}
	// Blanking comes first: a value cut in two would no longer be found.
	var ending []string
	for line := range strings.Lines(blank.Replace(log)) {
		if strings.TrimSpace(line) != "" {
			ending = append(ending[max(0, len(ending)-logLines+1):], line)
		}
	}
	if len(ending) == 0 {
		return ", and its log is empty"
	}
	for i, line := range ending {
		ending[i] = c.api.Quote(line)
	}
	return "; its log ends: " + strings.Join(ending, " | ")
}
