package checks

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/expect"
)

// The reasons in this file finish a sentence that starts with the object's name.

// expectation judges an object by a check's own expression.
func expectation(expression *expect.Expression, object *unstructured.Unstructured) model.Reading {
	if reading, is := stale(object, expression.Mentions); is {
		return reading
	}
	met, err := expression.Holds(object.Object)
	code := model.CodeExpressionError
	switch {
	case met:
		return pass("is as expected")
	case err == nil:
		return fail(model.CodeUnexpected, "is not as expected: %s is false", text.Clip(expression.String(), 200))
	case errors.Is(err, expect.ErrMissingField):
		code = model.CodeMissingField
	case errors.Is(err, expect.ErrTooCostly):
		code = model.CodeTooCostly
	case errors.Is(err, expect.ErrNotBoolean):
		code = model.CodeNotBoolean
	}
	return unknown(code, "cannot be judged: %v", err)
}

// readiness is kstatus' verdict, except where that calls an object current without evidence that it works.
func readiness(object *unstructured.Unstructured) model.Reading {
	if reading, is := stale(object, func(condition string) bool { return slices.Contains(kstatusConditions, condition) }); is {
		return reading
	}
	result, err := status.Compute(object)
	switch {
	case err != nil:
		return unknown(model.CodeNoReadiness, "has a status that does not follow the conventions; say what ready means with `expect`")
	case result.Status == status.CurrentStatus:
		return current(object)
	case groupKind(object) == "DaemonSet.apps" && textAt(object, "spec", "updateStrategy", "type") == "OnDelete" &&
		numberAt(object, "status", "updatedNumberScheduled") < numberAt(object, "status", "desiredNumberScheduled"):
		return notReady("its strategy is OnDelete, so its old pods stay until someone deletes them")
	case result.Message == "":
		return fail(model.CodeNotReady, "is not ready")
	}
	return notReady(result.Message)
}

var kstatusConditions = []string{"Ready", string(status.ConditionReconciling), string(status.ConditionStalled)}

func notReady(why string) model.Reading {
	return fail(model.CodeNotReady, "is not ready: %s", text.Clip(why, 400))
}

// current takes a second look at an object that kstatus has passed.
func current(object *unstructured.Unstructured) model.Reading {
	switch kind := groupKind(object); {
	case kind == "Pod" && textAt(object, "status", "phase") == "Failed":
		return notReady("its phase is Failed")
	case kind == "Job.batch" && !holds(object, "Complete"):
		return notReady("it has not completed")
	case slices.Contains(workloads, kind):
		return running(object)
	case status.GetLegacyConditionsFn(object) == nil && !holds(object, "Ready"):
		return unknown(model.CodeNoReadiness, "has no Ready condition; say what ready means with `expect`")
	}
	return pass("is ready")
}

var workloads = []string{"Deployment.apps", "StatefulSet.apps", "ReplicaSet.apps", "DaemonSet.apps"}

func running(workload *unstructured.Unstructured) model.Reading {
	wanted, ready := numberAt(workload, "spec", "replicas"), numberAt(workload, "status", "readyReplicas")
	if workload.GetKind() == "DaemonSet" {
		wanted, ready = numberAt(workload, "status", "desiredNumberScheduled"), numberAt(workload, "status", "numberReady")
	}
	switch {
	case wanted == 0:
		return unknown(model.CodeNoPods, "wants no pods, so nothing shows that it works; if that is normal, judge it with `expect`")
	case ready < wanted:
		return notReady(fmt.Sprintf("Ready: %d/%d", ready, wanted))
	}
	return pass("is ready")
}

// stale finds a status, or a condition that matters, written for an earlier generation of the object.
func stale(object *unstructured.Unstructured, matters func(condition string) bool) (model.Reading, bool) {
	generation := object.GetGeneration()
	own, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "observedGeneration")
	if own == nil && slices.Contains(workloads, groupKind(object)) {
		own = 0 // its controller has yet to see it
	}
	observations := []any{own}
	for _, condition := range conditions(object) {
		if name, _ := condition["type"].(string); matters(name) {
			observations = append(observations, condition["observedGeneration"])
		}
	}
	for _, observation := range observations {
		// Some controllers write the number as text.
		if observed, err := strconv.ParseInt(fmt.Sprint(observation), 10, 64); err == nil && observed < generation {
			return unknown(model.CodeStale, "is at generation %d, and its status is from generation %d, so its controller has yet to catch up", generation, observed), true
		}
	}
	return model.Reading{}, false
}

func conditions(object *unstructured.Unstructured) []map[string]any {
	return objectsAt(object, "status", "conditions")
}

func objectsAt(object *unstructured.Unstructured, fields ...string) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, fields...)
	items, _ := field.([]any)
	var all []map[string]any
	for _, item := range items {
		if one, ok := item.(map[string]any); ok {
			all = append(all, one)
		}
	}
	return all
}

func holds(object *unstructured.Unstructured, condition string) bool {
	return slices.ContainsFunc(conditions(object), func(c map[string]any) bool { return c["type"] == condition && c["status"] == "True" })
}

func groupKind(object *unstructured.Unstructured) string {
	return object.GroupVersionKind().GroupKind().String()
}

func textAt(object *unstructured.Unstructured, fields ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, fields...)
	return value
}

// numberAt is zero for a count that Kubernetes has left out.
func numberAt(object *unstructured.Unstructured, fields ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, fields...)
	return value
}
