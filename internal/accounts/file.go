package accounts

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/text/yamldoc"
)

const (
	minRate = 0.01
	maxRate = 1_000_000
)

var (
	commonKeys = []string{"name", "provider", "url", "secretEnv", "secretFile", "caFile", "rate", "settle", "grace", "kubeconfig"}

	secretKey  = regexp.MustCompile(`(?i)^(secret|password|(api|cr|secret|access|bearer)?[-_]?(key|token)([-_]?key)?)$`)
	nameSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)
	// A value is repeated in a message only if it is unlikely to be a pasted secret.
	likeVariable = regexp.MustCompile(`^([A-Z_][A-Z0-9_]*|\w{1,19}|[a-z]+(_[a-z0-9]+)+)$`)
	likePath     = regexp.MustCompile(`[/\\]|\.\w{1,8}$|^.{1,19}$`)
)

// file reads the entries of an accounts file.
type file struct {
	dir    string
	getenv func(string) string
	// envProblems are in the variables that a default entry draws on.
	envProblems []error
}

func readFile(path string, getenv func(string) string) ([]config, Sources, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the accounts file in REFIT_ACCOUNTS: %w", err)
	}
	defer opened.Close()
	doc, err := yamldoc.Read(path, opened)
	if err != nil {
		return nil, nil, err
	}

	root := doc.Root()
	root.Fields("version", "accounts", "prometheus")
	if version := root.Get("version"); version.Written() && version.Int() != 1 {
		version.Errorf("this release reads only version 1 of the accounts file")
	}
	f := &file{dir: filepath.Dir(path), getenv: getenv}
	sources := f.sources(root.Get("prometheus"))
	if len(sources) == 0 {
		root.Require("accounts")
	}
	var configs []config
	seen := map[string]bool{}
	for _, entry := range root.Get("accounts").List() {
		c := f.account(entry)
		key := c.provider + "/" + strings.ToLower(c.name)
		if seen[key] && c.provider != "" {
			entry.Get("name").Errorf("the %s account %s is repeated", c.provider, yamldoc.Quote(c.name))
		}
		seen[key] = true
		configs = append(configs, c)
	}
	return configs, sources, errors.Join(doc.Err(), errors.Join(f.envProblems...))
}

func (f *file) account(entry *yamldoc.Value) config {
	literal := refuseSecrets(entry)
	name := accountName(entry.Require("name"))
	provider := entry.Require("provider").Word(providerNames()...)
	if provider == "" {
		return config{}
	}
	entry.Fields(slices.Concat(commonKeys, clouds[provider].keys)...)

	c := newConfig(provider, name)
	if name == fleet.DefaultAccount {
		var err error
		c, err = fromEnv(provider, f.getenv)
		f.envProblems = append(f.envProblems, err)
	}
	set(entry.Get("url"), &c.url, parseURL)
	set(entry.Get("iamUrl"), &c.iamURL, parseURL)
	set(entry.Get("searchUrl"), &c.searchURL, parseURL)
	set(entry.Get("rate"), &c.rate, parseRate)
	set(entry.Get("settle"), &c.settle, parseDuration)
	set(entry.Get("grace"), &c.grace, parseDuration)
	c.region = cmp.Or(entry.Get("region").Text(), c.region)
	if c.url == "" {
		entry.Require("url")
	}
	c.kubeconfig = f.kubeconfig(entry.Get("kubeconfig"))
	f.authorities(entry, &c)
	if !f.credential(entry, &c) && !c.hasCredential() && !literal {
		entry.Errorf("the account has no secret; name its variable in secretEnv, or its file in secretFile")
	}
	return c
}

func (f *file) authorities(entry *yamldoc.Value, c *config) {
	if caFile := entry.Get("caFile"); caFile.Written() {
		var err error
		if c.rootCAs, err = parseCertificates(f.content(caFile)); err != nil {
			caFile.Errorf("the file %s %v", f.path(caFile), err)
		}
	}
}

func refuseSecrets(entry *yamldoc.Value) (found bool) {
	for _, field := range entry.Entries() {
		if secretKey.MatchString(field.Key()) {
			field.Errorf("a secret cannot be written in this file; replace %s with secretEnv, the name of a variable, or secretFile, a path", yamldoc.Quote(field.Key()))
			found = true
		}
	}
	return found
}

func accountName(v *yamldoc.Value) string {
	name := v.Text()
	if !nameSyntax.MatchString(name) {
		v.Errorf(`the name %s must start with a letter or digit, and hold only those, ".", "_" and "-", 128 at most`, yamldoc.Quote(name))
	}
	if strings.EqualFold(name, fleet.DefaultAccount) {
		return fleet.DefaultAccount
	}
	return name
}

// credential reads the entry's credential, and reports whether it names one.
func (f *file) credential(entry *yamldoc.Value, c *config) bool {
	variable, path, crFile := entry.Get("secretEnv"), entry.Get("secretFile"), entry.Get("crTokenFile")
	c.profileID = cmp.Or(entry.Get("profileId").Text(), c.profileID)
	named := slices.DeleteFunc([]*yamldoc.Value{variable, path, crFile}, func(v *yamldoc.Value) bool { return !v.Written() })
	if len(named) == 0 {
		return false
	}
	c.secret, c.crToken, c.crTokenFile = "", "", ""
	switch {
	case len(named) > 1:
		named[1].Errorf("only one credential is allowed; keep either %s or %s", named[0].Key(), named[1].Key())
	case entry.Require(named[0].Key()).Text() == "":
	case variable.Written():
		c.secret = f.secretIn(variable, "the variable "+variable.Text(), f.variable(variable))
	case path.Written():
		c.secret = f.secretIn(path, "the file "+f.path(path), f.content(path))
	default:
		// It is read again for each sign-in, because the platform rotates it.
		c.crTokenFile = f.path(crFile)
		f.secretIn(crFile, "the file "+c.crTokenFile, f.content(crFile))
		if c.profileID == "" {
			entry.Require("profileId")
		}
	}
	return true
}

func (*file) secretIn(v *yamldoc.Value, source, secret string) string {
	if secret == "" {
		v.Errorf("%s is empty", source)
	} else if err := checkSecret(secret); err != nil {
		v.Errorf("%s %v", source, err)
	}
	return secret
}

func (f *file) variable(v *yamldoc.Value) string {
	value := trim(f.getenv(v.Text()))
	switch {
	case value != "":
	case likeVariable.MatchString(v.Text()):
		v.Errorf("the variable %s is not set", v.Text())
	default:
		v.Errorf("%s must be the name of a variable that is set, with no $, and never the secret itself", v.Key())
	}
	return value
}

// path is relative to the accounts file.
func (f *file) path(v *yamldoc.Value) string {
	if filepath.IsAbs(v.Text()) {
		return v.Text()
	}
	return filepath.Join(f.dir, v.Text())
}

// unexpanded ends the message about a missing file whose path only a shell would find.
func unexpanded(path *yamldoc.Value) string {
	if strings.HasPrefix(path.Text(), "~") || strings.Contains(path.Text(), "$") {
		return "; ~ and $VARIABLES are not expanded, so write the full path"
	}
	return ""
}

func (f *file) content(v *yamldoc.Value) string {
	data, err := readSmall(f.path(v))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	switch {
	case err == nil:
	case likePath.MatchString(v.Text()):
		v.Errorf("cannot read the file %s: %v%s", f.path(v), err, unexpanded(v))
	default:
		v.Errorf("%s must be the path of a file, and never the secret itself: %v", v.Key(), err)
	}
	return trim(string(data))
}

func readSmall(path string) ([]byte, error) {
	opened, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(opened, yamldoc.MaxBytes+1))
	if len(data) > yamldoc.MaxBytes {
		return nil, errors.New("it is larger than the limit of 1 MiB")
	}
	// PowerShell's redirect writes UTF-16.
	text, _, decodeErr := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, cmp.Or(err, decodeErr)
}

// set parses a value that is written, and leaves the default if it is not.
func set[T any](v *yamldoc.Value, into *T, parse func(string) (T, error)) {
	if !v.Written() {
		return
	}
	var err error
	if *into, err = parse(v.Text()); err != nil {
		v.Errorf("%q %v", v.Key(), err)
	}
}

// parseRate refuses 0, which could be read as either no requests or no limit.
func parseRate(text string) (float64, error) {
	if strings.EqualFold(text, "unlimited") {
		return 0, nil
	}
	if rate, err := strconv.ParseFloat(text, 64); err == nil && rate >= minRate && rate <= maxRate {
		return rate, nil
	}
	return 0, fmt.Errorf("must be a number of requests a second, from %v to %d, or unlimited", minRate, maxRate)
}

func parseDuration(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(strings.ToLower(text)); err == nil && d >= 0 {
		return d, nil
	}
	return 0, errors.New("must be a length of time with its unit, such as 30s or 5m")
}
