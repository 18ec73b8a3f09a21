package ibm

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/refit/refit/internal/provider"
)

// identity keeps the ID token that all of an account's Kubernetes clusters take.
type identity struct {
	config Config
	lock   *semaphore.Weighted // a mutex that a context can give up on

	token            string
	renewAt, expires time.Time
}

func newIdentity(config Config) *identity {
	return &identity{config: config, lock: semaphore.NewWeighted(1)}
}

func (i *identity) get(ctx context.Context, refused string) (token string, expires time.Time, err error) {
	if i.lock.Acquire(ctx, 1) != nil {
		return "", time.Time{}, &provider.Error{Kind: provider.Unavailable, Message: "IBM Cloud IAM gave no token in time"}
	}
	defer i.lock.Release(1)
	if i.token != refused && time.Now().Before(i.renewAt) {
		return i.token, i.expires, nil
	}

	via, config := &kubeClient{iam: service{http: i.config.IAMHTTP}}, i.config
	config.IAMHTTP = &http.Client{Transport: via}
	if _, failure := newTokens(config).fetch(ctx); failure != nil {
		return "", time.Time{}, failure
	}
	if via.idToken == "" {
		return "", time.Time{}, rejected("IBM Cloud IAM gives this identity no token for clusters; give the account a kubeconfig in the accounts file")
	}
	i.token, i.expires = via.idToken, expiryOf(via.idToken)
	i.renewAt = time.Now().Add(time.Until(i.expires) / 2)
	return i.token, i.expires, nil
}

// kubeClient makes the account's usual sign-in as IAM's client "kube", and keeps the ID token, which the SDK drops.
type kubeClient struct {
	iam     service
	idToken string
}

func (k *kubeClient) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.SetBasicAuth("kube", "kube")
	got, err := k.iam.do(r)
	if err != nil {
		return nil, err
	}
	var granted struct {
		IDToken string `json:"id_token"`
	}
	_ = json.Unmarshal(got.body, &granted) // the caller reports a refusal
	k.idToken = granted.IDToken
	return got.forSDK(), nil
}

// expiryOf reads a JWT's exp. Without one, the token is taken to last as long as IBM's shortest.
func expiryOf(token string) time.Time {
	const shortest = 20 * time.Minute
	var claims struct {
		Expires int64 `json:"exp"`
	}
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Expires == 0 {
		return time.Now().Add(shortest)
	}
	return time.Unix(claims.Expires, 0)
}
