package accounts

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/refit/refit/fleet"
)

// environment reads variables, and collects what is wrong with them.
type environment struct {
	getenv   func(string) string
	problems []error
}

// fromEnv returns a provider's default account, which may have no credential.
func fromEnv(provider string, getenv func(string) string) (config, error) {
	env, c := &environment{getenv: getenv}, newConfig(provider, fleet.DefaultAccount)
	clouds[provider].fromEnv(env, &c)
	return c, errors.Join(env.problems...)
}

func (e *environment) text(name string) string { return trim(e.getenv(name)) }

func (e *environment) check(name string, err error) {
	if err != nil {
		e.problems = append(e.problems, fmt.Errorf("%s %w", name, err))
	}
}

func (e *environment) url(name string, into *string) {
	if text := e.text(name); text != "" {
		var err error
		*into, err = parseURL(text)
		e.check(name, err)
	}
}

func (e *environment) secret(name string) string {
	secret := e.text(name)
	e.check(name, checkSecret(secret))
	return secret
}

func (e *environment) certificates(name string) *x509.CertPool {
	text := e.text(name)
	if text == "" {
		return nil
	}
	pool, err := parseCertificates(text)
	e.check(name, err)
	return pool
}

// The errors below finish a sentence that starts with where the value came
// from. None repeats the value, which may be a secret in the wrong place.

func trim(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

func parseURL(text string) (string, error) {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return "", errors.New("must be a URL that starts with https://")
	case address.User != nil || strings.ContainsAny(text, "?#"):
		return "", errors.New("must be a URL with no user, password, query or fragment")
	}
	return strings.TrimRight(address.String(), "/"), nil
}

func checkSecret(secret string) error {
	if strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }) {
		return errors.New("must hold the key or token alone, as plain text on one line, without quotes or spaces")
	}
	return nil
}

func parseCertificates(pem string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(pem)) {
		return nil, errors.New("must hold certificates as PEM text, starting with -----BEGIN CERTIFICATE-----")
	}
	return pool, nil
}
