package ibm

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"
	"golang.org/x/sync/semaphore"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

// renewalPause spaces out attempts to renew a token that is still good.
const renewalPause = 30 * time.Second

// tokens keeps one account's IAM token. The SDK's own cache is not used: it
// ignores contexts, survives a 401, and has one lock for all accounts.
type tokens struct {
	config Config
	iam    service
	lock   *semaphore.Weighted // a mutex that a context can give up on

	token            string
	renewAt, expires time.Time
	failure          *provider.Error
	failedAt         time.Time
}

func newTokens(config Config) *tokens {
	return &tokens{
		config: config,
		iam:    service{"IBM Cloud IAM", config.IAMURL, config.IAMHTTP},
		lock:   semaphore.NewWeighted(1),
	}
}

func (t *tokens) secrets() []string { return []string{t.config.APIKey, t.config.CRToken} }

// get returns a token, and a new one if the cached one is the one just refused.
func (t *tokens) get(ctx context.Context, refused string) (string, error) {
	asked := time.Now()
	if t.lock.Acquire(ctx, 1) != nil {
		return "", t.late()
	}
	defer t.lock.Release(1)
	if t.token == refused || !time.Now().Before(t.expires) {
		t.token = ""
	}
	if t.token != "" && time.Now().Before(t.renewAt) {
		return t.token, nil
	}
	// Callers that queued behind a failed exchange share its answer.
	if t.failedAt.After(asked) {
		return "", t.failure
	}

	granted, failure := t.fetch(transport.WithoutConfirm(ctx))
	now := time.Now()
	switch {
	case failure == nil:
		life := time.Duration(granted.ExpiresIn) * time.Second
		t.token, t.renewAt, t.expires = granted.AccessToken, now.Add(life*8/10), now.Add(life)
	case t.token != "":
		t.renewAt = now.Add(renewalPause)
	default:
		if ctx.Err() == nil {
			t.failure, t.failedAt = failure, now
		}
		return "", failure
	}
	return t.token, nil
}

func (t *tokens) late() *provider.Error {
	return &provider.Error{Kind: provider.Unavailable, Message: t.iam.name + " gave no token in time"}
}

// fetch runs a new authenticator, whose requests end with ctx.
func (t *tokens) fetch(ctx context.Context) (*core.IamTokenServerResponse, *provider.Error) {
	via := &exchange{ctx: ctx, tokens: t}
	var granted *core.IamTokenServerResponse
	done := make(chan error, 1)
	go func() { // assuming a profile can wait on the SDK's lock
		var err error
		granted, err = t.grant(ctx, &http.Client{Transport: via})
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, t.late()
	case err := <-done:
		switch {
		case via.failure != nil:
			return nil, via.failure
		case err != nil:
			return nil, &provider.Error{Kind: provider.Denied, Message: "cannot sign in to IBM Cloud: " + transport.Text(err.Error(), t.secrets()...)}
		}
		return granted, nil
	}
}

func (t *tokens) grant(ctx context.Context, client *http.Client) (*core.IamTokenServerResponse, error) {
	var authenticator interface {
		RequestToken() (*core.IamTokenServerResponse, error)
	}
	var err error
	switch c := t.config; {
	case c.ProfileID == "":
		authenticator, err = core.NewIamAuthenticatorBuilder().
			SetApiKey(c.APIKey).SetURL(c.IAMURL).SetClient(client).Build()
	case c.CRToken != "":
		return t.grantByToken(ctx, client)
	case c.APIKey != "" && c.CRTokenFile == "":
		authenticator, err = core.NewIamAssumeAuthenticatorBuilder().
			SetApiKey(c.APIKey).SetIAMProfileID(c.ProfileID).SetURL(c.IAMURL).SetClient(client).Build()
	default:
		authenticator, err = core.NewContainerAuthenticatorBuilder().
			SetCRTokenFilename(c.CRTokenFile).SetIAMProfileID(c.ProfileID).SetURL(c.IAMURL).SetClient(client).Build()
	}
	if err != nil {
		return nil, err
	}
	return authenticator.RequestToken()
}

// grantByToken exists because the SDK takes a compute resource token only from a file.
func (t *tokens) grantByToken(ctx context.Context, client *http.Client) (*core.IamTokenServerResponse, error) {
	form := url.Values{
		"grant_type": {"urn:ibm:params:oauth:grant-type:cr-token"},
		"cr_token":   {t.config.CRToken},
		"profile_id": {t.config.ProfileID},
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, t.iam.url+"/identity/token", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", core.FORM_URL_ENCODED_HEADER)
	r.Header.Set("Accept", core.APPLICATION_JSON)
	got, err := service{http: client}.do(r)
	if err != nil {
		return nil, err
	}
	var granted core.IamTokenServerResponse
	return &granted, json.Unmarshal(got.body, &granted)
}

// exchange carries an authenticator's requests. It binds them to the caller's
// context, and classifies a failure before the SDK flattens it into text.
type exchange struct {
	ctx     context.Context
	tokens  *tokens
	failure *provider.Error
}

func (e *exchange) RoundTrip(r *http.Request) (*http.Response, error) {
	iam := e.tokens.iam
	got, err := iam.do(r.WithContext(e.ctx))
	var granted core.IamTokenServerResponse
	switch {
	case err != nil:
		e.failure = transport.Failure(err, e.tokens.secrets()...)
	case !got.ok():
		e.failure = e.tokens.refusal(r, got)
	case json.Unmarshal(got.body, &granted) != nil || granted.AccessToken == "":
		e.failure = iam.unreadable()
	default:
		return got.forSDK(), nil
	}
	return nil, e.failure
}

func (t *tokens) refusal(sent *http.Request, got response) *provider.Error {
	failure := got.describe(t.iam, append(t.secrets(), sentSecrets(sent)...))
	if failure.Kind.Transient() {
		return failure
	}
	failure.Kind = provider.Denied
	switch {
	case got.status == http.StatusNotFound:
		failure.Message += "; check the account's IAM endpoint"
	case t.config.ProfileID == "":
		failure.Message += "; check the account's API key (IBMCLOUD_API_KEY), or make a new one with `ibmcloud iam api-key-create`"
	default:
		failure.Message += "; check the trusted profile's ID, and that it trusts this API key or compute resource"
	}
	return failure
}

// sentSecrets finds the credentials that only the SDK has seen.
func sentSecrets(sent *http.Request) []string {
	if sent.GetBody == nil {
		return nil
	}
	body, _ := sent.GetBody() // a copy of bytes in memory
	encoded, _ := io.ReadAll(body)
	form, _ := url.ParseQuery(string(encoded))
	return []string{strings.TrimSpace(form.Get("cr_token")), form.Get("access_token")}
}
