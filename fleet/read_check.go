package fleet

import (
	"math"
	"strconv"
	"strings"

	"github.com/refit/refit/internal/text/yamldoc"
)

func readCheck(v *yamldoc.Value) Check {
	v.Fields("name", "kubernetes", "prometheus", "interval", "passes", "delay", "timeout", "before", "ifEmpty")
	check := Check{
		Name:       v.Require("name").Text(),
		Kubernetes: readKubernetesCheck(v.Get("kubernetes")),
		Prometheus: readPrometheusCheck(v.Get("prometheus")),
		Interval:   readTimeLimit(v.Get("interval")),
		Passes:     v.Get("passes").Int(),
		Delay:      readDuration(v.Get("delay")),
		Timeout:    readTimeLimit(v.Get("timeout")),
		Before:     strings.ToLower(readUnlessBlank(v.Get("before"))),
		IfEmpty:    strings.ToLower(readUnlessBlank(v.Get("ifEmpty"))),
	}
	if passes := v.Get("passes"); passes.Written() && check.Passes == 0 {
		passes.Errorf(`"passes" must be at least 1`)
	}
	return check
}

func readKubernetesCheck(v *yamldoc.Value) *KubernetesCheck {
	if !v.Written() {
		return nil
	}
	v.Fields("apiVersion", "kind", "namespace", "names", "labels", "expect")
	if labels := v.Get("labels"); labels.IsMapping() {
		labels.Errorf(`write "labels" as a selector, such as "app=db,tier!=test"`)
	}
	return &KubernetesCheck{
		APIVersion: readUnlessBlank(v.Get("apiVersion")),
		Kind:       v.Require("kind").Text(),
		Namespace:  readUnlessBlank(v.Get("namespace")),
		Names:      readFilter(v.Get("names")),
		Labels:     readNegatable(v.Get("labels")),
		Expect:     readNegatable(v.Get("expect")),
	}
}

func readPrometheusCheck(v *yamldoc.Value) *PrometheusCheck {
	if !v.Written() {
		return nil
	}
	v.Fields("source", "query", "min", "max")
	return &PrometheusCheck{
		Source: v.Require("source").Text(),
		Query:  strings.TrimSpace(v.Require("query").Text()),
		Min:    readBound(v.Get("min")),
		Max:    readBound(v.Get("max")),
	}
}

// readUnlessBlank refuses a key with nothing after it, which once stored would mean the default.
func readUnlessBlank(v *yamldoc.Value) string {
	text := strings.TrimSpace(v.Text())
	if v.Written() && text == "" {
		v.Errorf("%q is empty; give it a value, or leave the key out", v.Key())
	}
	return text
}

// readNegatable refuses text that YAML would turn into its opposite.
func readNegatable(v *yamldoc.Value) string {
	if v.LostBang() {
		v.Errorf("YAML drops the ! at the start of %q; put the whole value in quotes", v.Key())
	}
	return readUnlessBlank(v)
}

func readBound(v *yamldoc.Value) *float64 {
	if !v.Written() {
		return nil
	}
	bound, err := strconv.ParseFloat(v.Text(), 64)
	if err != nil || !isFinite(bound) {
		v.Errorf("%q must be a number, such as 0.5 or 1e6, not %s", v.Key(), quote(v.Text()))
		return nil
	}
	return &bound
}

func isFinite(number float64) bool { return !math.IsNaN(number) && !math.IsInf(number, 0) }
