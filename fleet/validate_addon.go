package fleet

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit/refit/internal/text/versionrange"
	"github.com/refit/refit/internal/text/yamldoc"
)

var (
	versionWords = []string{Latest, Present, Absent}
	permissions  = []string{string(Allow), string(Never)}
	exactVersion = regexp.MustCompile(`^[vV]?[0-9][A-Za-z0-9._+-]{0,127}$`)
)

// providerOptions lists the add-on options that each provider can honour.
var providerOptions = map[string][]string{
	"ibm":     {"after", "ifInstalled", "timeout", "reinstall", "downgrade", "settings"},
	"civo":    {"after", "ifInstalled", "timeout", "plan"},
	"rancher": {"after", "ifInstalled", "timeout", "downgrade", "settings", "repo", "namespace", "release"},
}

var providerNames = slices.Sorted(maps.Keys(providerOptions))

// The options that mean something for Every add-on, and for an Absent one.
var (
	everyOptions  = []string{"after", "ifInstalled", "timeout", "reinstall"}
	absentOptions = []string{"after", "timeout", "repo", "namespace", "release"}
)

// options names the options that are set.
func (a Addon) options() []string {
	set := map[string]bool{
		"after": len(a.After) > 0, "ifInstalled": a.IfInstalled, "timeout": a.Timeout != 0,
		"reinstall": a.Reinstall != "", "downgrade": a.Downgrade != "", "settings": len(a.Settings) > 0,
		"plan": a.Plan != "", "repo": a.Repo != "", "namespace": a.Namespace != "", "release": a.Release != "",
	}
	maps.DeleteFunc(set, func(_ string, isSet bool) bool { return !isSet })
	return slices.Sorted(maps.Keys(set))
}

func (v *validator) addon(at path, provider string, a Addon) {
	v.text(at, "an add-on's name", a.Name)
	// Civo reads "-a,b:c" as a removal, a second application and a plan.
	if a.Name != Every && (strings.ContainsAny(a.Name, "*?/,:") || strings.HasPrefix(a.Name, "-")) {
		v.fail(at, `%s is not an add-on's name; write the exact name, or "*" for all that are installed`, quote(a.Name))
	}
	v.version(at.key("version"), a)
	for _, option := range a.options() {
		honoured, known := providerOptions[provider]
		switch {
		case known && !slices.Contains(honoured, option):
			v.fail(at.key(option), "%s cannot honour %q; its add-ons take %s", provider, option, strings.Join(honoured, ", "))
		case a.Name == Every && !slices.Contains(everyOptions, option):
			v.fail(at.key(option), `%q cannot apply to "*"; list the add-on that needs it by name`, option)
		case a.Version == Absent && !slices.Contains(absentOptions, option):
			v.fail(at.key(option), "%q means nothing for an add-on that is absent; remove the key", option)
		default:
			v.option(at.key(option), provider, a)
		}
	}
}

func (v *validator) version(at path, a Addon) {
	switch {
	case a.Name == Every && a.Version != Latest:
		v.fail(at, `the version of "*" can only be latest`)
	case slices.Contains(versionWords, a.Version), exactVersion.MatchString(a.Version):
	case versionrange.Is(a.Version):
		if _, err := versionrange.Parse(a.Version); err != nil {
			v.fail(at, "%s %v", quote(a.Version), err)
		}
	default:
		v.fail(at, "%s is not an exact version of %s, nor a range; %s", quote(a.Version), quote(a.Name), yamldoc.Suggest(a.Version, versionWords))
	}
}

// option checks the value of the option that the path ends in.
func (v *validator) option(at path, provider string, a Addon) {
	const maxHelmRelease = 53
	switch at.last() {
	case "timeout":
		v.duration(at, a.Timeout)
	case "reinstall":
		v.oneOf(at, `"reinstall"`, string(a.Reinstall), permissions)
	case "downgrade":
		v.oneOf(at, `"downgrade"`, string(a.Downgrade), permissions)
	case "settings":
		v.settings(at, provider, a.Settings)
	case "plan":
		v.text(at, "the plan", a.Plan)
		if strings.Contains(a.Plan, ",") {
			v.fail(at, "the plan %s cannot hold a comma", quote(a.Plan))
		}
	case "repo":
		v.resourceName(at, a.Repo, validation.IsDNS1123Subdomain, validation.DNS1123SubdomainMaxLength)
	case "namespace":
		v.resourceName(at, a.Namespace, validation.IsDNS1123Label, validation.DNS1123LabelMaxLength)
	case "release":
		v.resourceName(at, a.Release, validation.IsDNS1123Subdomain, maxHelmRelease)
	}
}

func (v *validator) resourceName(at path, name string, check func(string) []string, longest int) {
	if len(check(name)) > 0 || len(name) > longest {
		v.fail(at, `%s %s is not a Kubernetes name: lower-case letters, digits and "-", %d at most`, at.last(), quote(name), longest)
	}
}

// settings never repeats a value, which may be secret.
func (v *validator) settings(at path, provider string, settings map[string]json.RawMessage) {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		v.text(at.key(key), "a setting's key", key)
		switch value := bytes.TrimSpace(settings[key]); {
		case !json.Valid(value):
			v.fail(at.key(key), "setting %s is not valid JSON", quote(key))
		case provider == "ibm" && bytes.ContainsAny(value[:1], "{[n"):
			v.fail(at.key(key), "setting %s must be text, a number, true or false, because ibm keeps settings as text", quote(key))
		}
	}
}
