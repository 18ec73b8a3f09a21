package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/refit/refit/internal/provider"
)

const (
	maxText       = 600
	maxRetryAfter = 10 * time.Minute
)

// KindOf is the usual meaning of a status that is not a success.
func KindOf(status int) provider.Kind {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return provider.Denied
	case http.StatusNotFound:
		return provider.NotFound
	case http.StatusConflict:
		return provider.Conflict
	case http.StatusTooManyRequests:
		return provider.Throttled
	case http.StatusRequestTimeout:
		return provider.Unavailable
	}
	if status >= http.StatusInternalServerError {
		return provider.Unavailable
	}
	return provider.Rejected
}

// RetryAfter reads that header, as seconds or a date, up to ten minutes.
// It is zero if the header is missing or makes no sense.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	return 0
}

// Failure classifies an error from a client's Do. Of the URL, it names only the host.
func Failure(err error, secrets ...string) *provider.Error {
	if classified, ok := errors.AsType[*provider.Error](err); ok {
		return classified
	}
	host := "the API"
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
		if address, parseErr := url.Parse(failed.URL); parseErr == nil {
			host = address.Host
		}
	}
	kind, message := provider.Unavailable, "no reply from "+host+": "+err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		message = "no reply from " + host + " in time"
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		kind, message = provider.Denied, "the certificate of "+host+" is not trusted; check the account's URL and CA certificates: "+untrusted.Err.Error()
	}
	return &provider.Error{Kind: kind, Message: Text(message, secrets...)}
}

var htmlPage = regexp.MustCompile(`(?i)<(!doctype|html|head|body)[\s>]`)

// Text makes a cloud's words fit for an error: one line of at most 600
// printable characters, without the secrets. An HTML page is named, not quoted.
func Text(text string, secrets ...string) string {
	if htmlPage.MatchString(text) {
		return "an HTML page, probably from a proxy"
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.NewReplacer(secret, "[hidden]", url.QueryEscape(secret), "[hidden]").Replace(text)
		}
	}
	line := make([]rune, 0, min(len(text), maxText))
	for _, r := range strings.TrimSpace(text) {
		if len(line) == maxText {
			line[maxText-1] = '…'
			break
		}
		if unicode.IsPrint(r) && r != ' ' {
			line = append(line, r)
		} else if len(line) > 0 && line[len(line)-1] != ' ' {
			line = append(line, ' ')
		}
	}
	return strings.TrimSpace(string(line))
}
