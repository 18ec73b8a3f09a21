package checks

import (
	"context"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider/kube"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/expect"
)

func readObjects(ctx context.Context, clusters *kube.Clusters, cluster model.Cluster, check fleet.KubernetesCheck) model.Reading {
	judge := readiness
	if check.Expect != "" {
		expression, err := expect.Compile(check.Expect)
		if err != nil {
			return unknown(model.CodeBadCheck, "`expect` does not compile: %v", err)
		}
		judge = func(object *unstructured.Unstructured) model.Reading { return expectation(expression, object) }
	}
	var seen *tally
	err := clusters.Read(ctx, cluster, func(client *kube.Client) error {
		seen = &tally{check: check, judge: judge}
		return seen.read(ctx, client)
	})
	switch {
	case err == nil:
		return seen.reading()
	case seen != nil && seen.worst.Verdict == model.CheckFail:
		// What could not be read cannot make up for what was.
		reading := seen.reading()
		reading.Reason += "; the rest could not be read"
		return reading
	}
	return unanswered(err)
}

// tally judges objects as they come, and keeps only what a reading says of them.
type tally struct {
	check    fleet.KubernetesCheck
	judge    func(*unstructured.Unstructured) model.Reading
	resource kube.Resource

	total int
	// worst is the first object's with the worst verdict, alike counts those, and names has the first few.
	worst model.Reading
	alike int
	names []string
}

func (t *tally) read(ctx context.Context, client *kube.Client) (err error) {
	check := t.check
	if t.resource, err = client.Resolve(ctx, check.APIVersion, check.Kind); err != nil {
		return err
	}
	if !t.resource.Namespaced {
		t.check.Namespace = ""
	}
	if len(check.Names) == 0 {
		return client.Each(ctx, t.resource, check.Namespace, check.Labels, func(object *unstructured.Unstructured) {
			// An expression cannot be stopped from outside, but the next can be left out.
			if ctx.Err() != nil {
				t.add(nameOf(object), unknown(model.CodePartial, "was not judged in time"))
				return
			}
			t.add(nameOf(object), t.judge(object))
		})
	}
	if t.resource.Namespaced && check.Namespace == "" {
		return &kube.Error{Code: model.CodeBadCheck, Message: "a " + t.resource.Kind + " is found by name only in a namespace; add `namespace` to the check"}
	}
	for _, name := range check.Names {
		switch object, err := client.Get(ctx, t.resource, check.Namespace, name); {
		case err != nil:
			return err
		case object == nil:
			t.add(path.Join(t.check.Namespace, name), fail(model.CodeMissing, "does not exist"))
		default:
			t.add(nameOf(object), t.judge(object))
		}
	}
	return nil
}

func nameOf(object *unstructured.Unstructured) string {
	return path.Join(object.GetNamespace(), object.GetName())
}

func (t *tally) add(name string, reading model.Reading) {
	if t.total++; t.total == 1 || plan.Worst(t.worst, reading).Verdict != t.worst.Verdict {
		t.worst, t.alike, t.names = reading, 0, nil
	}
	if reading.Verdict == t.worst.Verdict {
		if t.alike++; t.alike <= objectsNamed {
			t.names = append(t.names, name)
		}
	}
}

func (t *tally) reading() model.Reading {
	const othersNamed = 3
	kind := t.resource.Kind
	switch {
	case t.total == 0:
		return unknown(model.CodeEmpty, "there is no %s%s", kind, t.scope())
	case t.worst.Passed() && t.total > 1:
		return pass("each of %s%s %s", text.Count(t.total, kind+" object"), t.scope(), t.worst.Reason)
	}
	reading := t.worst
	reading.Objects, reading.Reason = t.names, fmt.Sprintf("%s %s %s", kind, t.names[0], reading.Reason)
	if t.alike > 1 {
		others := t.names[1:min(len(t.names), 1+othersNamed)]
		reading.Reason += fmt.Sprintf("; %d of the %d do not pass, including %s", t.alike, t.total, strings.Join(others, ", "))
	}
	return reading
}

func (t *tally) scope() string {
	var scope string
	if t.check.Namespace != "" {
		scope += " in " + t.check.Namespace
	}
	if t.check.Labels != "" {
		scope += " with the labels " + t.check.Labels
	}
	return scope
}
