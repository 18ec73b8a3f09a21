package change

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

const abortedEarly = "aborted with changes still to make"

// sentence tells an operator of the outcome. The first release's starter still
// matches the start of a give-up's sentence, and the end of a fall-back's.
func (o *outcome) sentence(wrote bool) string {
	sentence := o.detail
	switch o.code {
	case model.CodeAborted:
		sentence = "aborted before any write"
		if wrote {
			sentence = cmp.Or(o.before, "aborted after the write was sent, so the cloud may still finish it; a rerun resumes the wait")
		}
		return sentence
	case model.CodeTimedOut:
		sentence = fmt.Sprintf("not done after %s (%s); nothing was undone, and a rerun resumes the wait", o.waited, o.detail)
	case model.CodeContested:
		sentence = "something outside Refit keeps changing this add-on; stop that, and run the same command"
	case model.CodeStillListed:
		sentence = fmt.Sprintf("its disable got no clear answer (%s), and %s is still installed %s later. "+
			"If it does go, the same command brings it back with its settings", o.detail, o.version, o.waited)
	case model.CodeFellBack:
		sentence = o.version + " is back with the saved settings"
	case model.CodeOptionsLost:
		sentence = fmt.Sprintf("%s is enabled, but without these saved settings: %s. `starter repair` reinstalls it with them, "+
			"or with --release accepts it as it is", o.version, text.List(o.names, 20))
	case model.CodeGivenUp:
		sentence = "released by " + cmp.Or(o.detail, "an operator") + ", and left disabled"
	case model.CodeHeld:
		sentence = "it is enabled, and the rest of its change waits while the cluster is held"
	case model.CodeLocked:
		sentence = "an earlier run is still changing it (workflow " + o.detail + ")"
	case model.CodeReset:
		sentence = "its workflow was reset in Temporal, so the change has to start again"
	}
	return strings.TrimPrefix(o.before+"; "+sentence, "; ")
}

func comesAfter(addon string) string { return "it comes after " + addon + ", which did not go through" }

func reasonsOf(results []model.ChangeResult, state model.State) string {
	var reasons []string
	for _, change := range results {
		if change.State == state && change.Reason != "" {
			reasons = append(reasons, change.Subject+": "+change.Reason)
		}
	}
	return strings.Join(reasons, "; ")
}

func notAsAsked(step model.Step, now model.Addon) string {
	return fmt.Sprintf("after the %s it is still not as asked: %s is %s", step.Action, now.Version, now.Condition())
}

// whyRefused says why each version could not be enabled.
func whyRefused(refusals []refusal) string {
	reasons := make([]string, len(refusals))
	for i, r := range refusals {
		reasons[i] = r.version + " could not be enabled: " + cmp.Or(r.detail, r.sentence(true))
	}
	return strings.Join(reasons, "; ")
}

func whyNotWanted(refusals []refusal, wanted string) string {
	return cmp.Or(whyRefused(refusals), wanted+" was not enabled")
}

// stuckAlarm cuts the cloud's words short where they would push a command out of a line of the log.
func stuckAlarm(saved *model.Saved) string {
	alarm := saved.Report().Reason
	if len(saved.Needs) > 0 {
		alarm = text.Clip(alarm, 150)
	}
	alarm += ". Refit keeps trying; see `starter repair`"
	for _, name := range saved.Needs {
		alarm += fmt.Sprintf(". It needs %s first: `starter enable %[1]s --cluster %s` works while the cluster is locked", name, saved.Site.Cluster.ID)
	}
	return alarm
}

func noReadInTime(err error) string {
	const sentence = "reading it timed out"
	if flow.ErrorType(err) == model.Waiting {
		return sentence + ": " + store.Message(err)
	}
	return sentence + ": its API is throttling, or no worker has its account"
}

const abortedInChecks = "aborted before its checks passed; a rerun checks it first"

func describeReadings(readings []model.Reading) string {
	const most = 3
	sentences := make([]string, min(len(readings), most))
	for i := range sentences {
		sentences[i] = readings[i].String()
	}
	if more := len(readings) - most; more > 0 {
		sentences = append(sentences, text.Count(more, "more check")+" did not pass")
	}
	return strings.Join(sentences, "; ")
}

func unmetBefore(readings []model.Reading) string {
	return "before any write, " + describeReadings(readings)
}

func stillListedLongAfter(version, resendFailure string) string {
	reason := "the cloud still lists " + version + " long after the disable, so the add-on cannot be enabled again yet"
	if resendFailure != "" {
		reason += "; sending the disable again failed: " + resendFailure
	}
	return reason
}
