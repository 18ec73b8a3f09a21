package fleet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/refit/refit/internal/text/yamldoc"
)

const (
	formatVersion = 1
	maxNameLength = 128
	maxTextLength = 512
)

// Validate applies the fleet file's rules to a Fleet that came from elsewhere.
// Unlike in a file, a target may have no Provider and its Account may be Every.
func (f Fleet) Validate() error {
	var errs []error
	for _, fault := range f.faults() {
		errs = append(errs, fmt.Errorf("%s: %s", fault.at, fault.cause))
	}
	return errors.Join(errs...)
}

// path leads to a value by the keys and list indexes that a file has it under.
type path []string

func (p path) key(key string) path { return append(slices.Clip(p), key) }
func (p path) index(i int) path    { return p.key(strconv.Itoa(i)) }
func (p path) last() string        { return p[len(p)-1] }

func (p path) String() string {
	steps := slices.Clone(p)
	for i, step := range steps {
		if !isPlainText(step) {
			steps[i] = quote(step)
		}
	}
	return strings.Join(steps, ".")
}

type fault struct {
	at    path
	cause string
}

// validator collects every broken rule, so that they can be reported together.
type validator struct{ faults []fault }

func (v *validator) fail(at path, format string, args ...any) {
	v.faults = append(v.faults, fault{at, fmt.Sprintf(format, args...)})
}

func (f Fleet) faults() []fault {
	var v validator
	if f.Version != formatVersion {
		v.fail(path{"version"}, "this release of Refit reads fleet files of version %d, not %d", formatVersion, f.Version)
	}
	if f.Version > formatVersion {
		return v.faults
	}
	v.name(path{"name"}, f.Name)
	if len(f.Targets) == 0 {
		v.fail(path{"targets"}, `"targets" must list at least one target`)
	}
	for i, target := range f.Targets {
		v.target(path{"targets"}.index(i), target)
	}
	v.order(f.Targets)
	v.rollout(path{"rollout"}, f.Rollout)
	v.schedule(path{"schedule"}, f.Schedule)
	return v.faults
}

func (v *validator) target(at path, t Target) {
	if t.Provider != "" {
		v.oneOf(at.key("provider"), "provider", t.Provider, providerNames)
	}
	if t.Account != "" {
		v.text(at.key("account"), "the account", t.Account)
	}
	if len(t.Select.Names)+len(t.Select.Regions)+len(t.Select.Tags) == 0 {
		v.fail(at.key("select"), `a target needs a "select" with names, regions or tags; select: {names: ["*"]} is every cluster`)
	}
	v.selector(at.key("select"), t.Select)
	if len(t.Addons)+len(t.Pools)+len(t.Checks) == 0 {
		v.fail(at.key("addons"), `the target asks for nothing; list "addons", "pools" or "checks"`)
	}
	v.checks(at.key("checks"), t.Checks)
	addons, pools := map[string]bool{}, map[string]bool{}
	for _, addon := range t.Addons {
		v.once(at.key("addons").key(addon.Name), "add-on", strings.ToLower(addon.Name), addons)
		v.addon(at.key("addons").key(addon.Name), t.Provider, addon)
	}
	for _, pool := range t.Pools {
		v.once(at.key("pools").key(pool.Name), "pool", pool.Name, pools)
		v.pool(at.key("pools").key(pool.Name), pool)
	}
}

func (v *validator) selector(at path, s Selector) {
	v.texts(at.key("names"), s.Names)
	v.texts(at.key("regions"), s.Regions)
	v.texts(at.key("tags"), s.Tags)
	v.texts(at.key("exclude"), s.Exclude)
}

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func isName(name string) bool { return nameSyntax.MatchString(name) && len(name) <= maxNameLength }

// name checks a name that goes into workflow IDs and is typed in a shell.
func (v *validator) name(at path, name string) {
	if !isName(name) {
		v.fail(at, `the name %s must start with a letter or digit, and hold only those, ".", "_" and "-", %d at most`, quote(name), maxNameLength)
	}
}

// text catches what would look right and match nothing, such as a pasted no-break space.
func (v *validator) text(at path, what, text string) {
	switch {
	case text == "":
		v.fail(at, "%s is empty", what)
	case len(text) > maxTextLength:
		v.fail(at, "%s is longer than %d bytes", what, maxTextLength)
	case !isPlainText(text):
		v.fail(at, "%s, %s, has a space at one end or an invisible character", what, quote(text))
	}
}

func isPlainText(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func (v *validator) texts(at path, texts []string) {
	for i, text := range texts {
		v.text(at.index(i), "an entry of "+quote(at.last()), text)
	}
}

func (v *validator) oneOf(at path, what, word string, words []string) {
	if !slices.Contains(words, word) {
		v.fail(at, "%s cannot be %s; %s", what, quote(word), yamldoc.Suggest(word, words))
	}
}

func (v *validator) once(at path, what, name string, seen map[string]bool) {
	if seen[name] {
		v.fail(at, "%s %s is repeated", what, quote(name))
	}
	seen[name] = true
}

func (v *validator) duration(at path, d Duration) {
	if d < 0 {
		v.fail(at, "%q cannot be negative", at.last())
	}
}

func quote(text string) string { return yamldoc.Quote(text) }
