package fleet

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/expect"
	"github.com/refit/refit/internal/text/promql"
)

const (
	maxChecks      = 50
	maxPasses      = 1000
	maxObjectNames = 100
	maxQueryLength = 4000
	maxCauseLength = 300
)

// Each of these goes into a request's path, and so can hold nothing that addresses something else.
var (
	kindSyntax       = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
	apiVersionSyntax = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*/)?v[0-9][a-z0-9]*$`)
	objectNameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:@+-]*$`)
)

func fits(syntax *regexp.Regexp, name string) bool {
	return len(name) <= validation.DNS1123SubdomainMaxLength && syntax.MatchString(name)
}

func (v *validator) checks(at path, checks []Check) {
	if len(checks) > maxChecks {
		v.fail(at, "a target takes at most %d checks, not %d", maxChecks, len(checks))
		return
	}
	seen := map[string]bool{}
	for i, check := range checks {
		v.once(at.index(i).key("name"), "check", check.Name, seen)
		v.check(at.index(i), check)
	}
}

func (v *validator) check(at path, c Check) {
	v.name(at.key("name"), c.Name)
	switch {
	case (c.Kubernetes == nil) == (c.Prometheus == nil):
		v.fail(at, `a check needs either "kubernetes" or "prometheus", and not both`)
	case c.Kubernetes != nil:
		v.kubernetesCheck(at.key("kubernetes"), *c.Kubernetes)
	default:
		v.prometheusCheck(at.key("prometheus"), *c.Prometheus)
	}
	v.duration(at.key("interval"), c.Interval)
	v.duration(at.key("delay"), c.Delay)
	v.duration(at.key("timeout"), c.Timeout)
	if c.Passes < 0 || c.Passes > maxPasses {
		v.fail(at.key("passes"), `"passes" must be from 1 to %d`, maxPasses)
	}
	if c.Before != "" {
		v.oneOf(at.key("before"), `"before"`, c.Before, []string{"require", "skip"})
	}
	if c.IfEmpty != "" {
		v.oneOf(at.key("ifEmpty"), `"ifEmpty"`, c.IfEmpty, []string{"pass", "fail", "unknown"})
	}
}

func (v *validator) kubernetesCheck(at path, k KubernetesCheck) {
	switch kind := strings.ToLower(k.Kind); {
	case kind == "secret" || kind == "secrets":
		v.fail(at.key("kind"), "a check cannot read Secrets, since its result could reveal their data; check what uses the Secret instead")
	case !fits(kindSyntax, k.Kind):
		v.fail(at.key("kind"), `the kind %s must be one word, such as Deployment; a group goes in "apiVersion"`, quote(k.Kind))
	}
	if k.APIVersion != "" && !fits(apiVersionSyntax, k.APIVersion) {
		v.fail(at.key("apiVersion"), `"apiVersion" must look like v1 or apps/v1, not %s`, quote(k.APIVersion))
	}
	if k.Namespace != "" && len(validation.IsDNS1123Label(k.Namespace)) > 0 {
		v.fail(at.key("namespace"), `the namespace %s must be lower-case letters, digits and "-", 63 at most; leave the key out for all namespaces`, quote(k.Namespace))
	}
	v.objects(at, k)
	if k.Expect != "" {
		if _, err := expect.Compile(k.Expect); err != nil {
			v.fail(at.key("expect"), `"expect" does not compile: %s`, cause(err))
		}
	}
}

func (v *validator) objects(at path, k KubernetesCheck) {
	if len(k.Names) > maxObjectNames {
		v.fail(at.key("names"), `a check takes at most %d names; select more with "labels"`, maxObjectNames)
	}
	for i, name := range k.Names {
		if !fits(objectNameSyntax, name) {
			v.fail(at.key("names").index(i), `%s is not the name of an object; to match several, use "labels"`, quote(name))
		}
	}
	switch {
	case k.Labels == "":
	case len(k.Names) > 0:
		v.fail(at.key("labels"), `a check takes "names" or "labels", not both`)
	case len(k.Labels) > maxTextLength:
		v.fail(at.key("labels"), `"labels" is longer than %d bytes`, maxTextLength)
	default:
		if _, err := labels.Parse(k.Labels); err != nil {
			v.fail(at.key("labels"), `"labels" must be a selector, such as "app=db,tier!=test": %s`, cause(err))
		}
	}
}

func (v *validator) prometheusCheck(at path, p PrometheusCheck) {
	if !isName(p.Source) {
		v.fail(at.key("source"), `"source" must be the name of an entry under "prometheus" in the accounts file, never a URL`)
	}
	if p.Query == "" || len(p.Query) > maxQueryLength {
		v.fail(at.key("query"), `"query" must be from 1 to %d bytes long`, maxQueryLength)
	} else if err := promql.Check(p.Query); err != nil {
		v.fail(at.key("query"), `"query" cannot be used: %s`, cause(err))
	}
	switch {
	case p.Min == nil && p.Max == nil:
		v.fail(at.key("max"), `a query needs "min", "max" or both, or no value could fail it`)
	case p.Min != nil && !isFinite(*p.Min) || p.Max != nil && !isFinite(*p.Max):
		v.fail(at, `"min" and "max" must be finite numbers`)
	case p.Min != nil && p.Max != nil && *p.Min > *p.Max:
		v.fail(at.key("min"), `"min" is %v, which is above "max", %v`, *p.Min, *p.Max)
	}
}

// cause shortens a parser's error to one line, as it can quote the file.
func cause(err error) string { return text.Clip(text.Line(err.Error()), maxCauseLength) }
