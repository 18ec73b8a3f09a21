package kube

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/transport"
	"github.com/refit/refit/internal/version"
)

const (
	// pageSize bounds memory: a page is all that is held of a listing.
	pageSize       = 200
	connectTimeout = 10 * time.Second
	// doubtAfter is the age at which an address or a certificate that fails is fetched again.
	doubtAfter = 5 * time.Minute
)

// Client reads one cluster. It sends the dynamic client's requests through the REST client under that,
// since the dynamic client retries by itself and decodes every object of a list twice.
type Client struct {
	rest *rest.RESTClient
	made time.Time

	token       string
	secrets     []string
	ifForbidden string

	// discovered holds each Resource that took requests to find.
	discovered sync.Map
}

// silenceLibrary stops client-go's own log, which can quote a credential plugin's output.
var silenceLibrary = sync.OnceFunc(func() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) })

func newClient(w way) (*Client, error) {
	silenceLibrary()
	config := dynamic.ConfigFor(w.config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, "refit/"+version.String(), rest.NoWarnings{}
	config.ContentType, config.AcceptContentTypes = "application/json", "application/json"
	if config.Transport == nil {
		config.Dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
		if config.Proxy == nil {
			// Naming the default keeps the credential out of client-go's own cache, which has no bound.
			config.Proxy = http.ProxyFromEnvironment
		}
	}
	_, tokenTail, _ := strings.Cut(config.BearerToken, ":")
	c := &Client{made: time.Now(), token: config.BearerToken, secrets: []string{config.BearerToken, tokenTail, config.Password}, ifForbidden: w.ifForbidden}
	next, err := rest.TransportFor(config)
	if err == nil {
		c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{
			Transport: bounded{next},
			// A redirect would take the credential with it.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		})
	}
	if err != nil {
		return nil, noAccess("the cluster's address or credential cannot be used: %s", transport.Text(err.Error(), c.secrets...))
	}
	return c, nil
}

func (c *Client) outdated() bool { return time.Since(c.made) > doubtAfter }

// Get returns nil if the cluster itself says that it has no such object.
func (c *Client) Get(ctx context.Context, resource Resource, namespace, name string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	err := decode(c.objects(resource, namespace).Name(name).Do(ctx), &object.Object)
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		// An unknown kind, or a proxy that does not know the cluster, gives a 404 too, but names no object.
		if details := refusal.ErrStatus.Details; details != nil && details.Name == name {
			return nil, nil
		}
	}
	if err != nil {
		return nil, c.failureAt(resource, err)
	}
	if object.GetName() != name {
		return nil, unreadable()
	}
	return object, nil
}

// Each visits the objects that a label selector picks, a page at a time. An empty namespace is all of them.
func (c *Client) Each(ctx context.Context, resource Resource, namespace, selector string, visit func(*unstructured.Unstructured)) error {
	for token := ""; ; {
		page, err := c.page(ctx, resource, namespace, selector, token)
		switch {
		case apierrors.IsResourceExpired(err):
			return &Error{Code: model.CodePartial, Message: "the listing expired before its last page"}
		case err != nil:
			return c.failureAt(resource, err)
		case !strings.HasSuffix(page.Kind, "List"):
			return unreadable()
		}
		for _, fields := range page.Items {
			object := &unstructured.Unstructured{Object: fields}
			object.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind)) // a list's items may leave it out
			visit(object)
		}
		switch page.Metadata.Continue {
		case "":
			return nil
		case token:
			return &Error{Code: model.CodePartial, Message: "the cluster returned the same page of a listing twice"}
		}
		token = page.Metadata.Continue
	}
}

type page struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta  `json:"metadata"`
	Items    []map[string]any `json:"items"`
}

func (c *Client) page(ctx context.Context, resource Resource, namespace, selector, token string) (got page, err error) {
	request := c.objects(resource, namespace).Param("limit", strconv.Itoa(pageSize))
	for name, value := range map[string]string{"labelSelector": selector, "continue": token} {
		if value != "" {
			request.Param(name, value)
		}
	}
	err = decode(request.Do(ctx), &got)
	return got, err
}

func (c *Client) objects(resource Resource, namespace string) *rest.Request {
	return c.inVersion(resource.GroupVersion()).NamespaceIfScoped(namespace, resource.Namespaced && namespace != "").Resource(resource.Resource)
}

func (c *Client) inVersion(version schema.GroupVersion) *rest.Request {
	if version.Group == "" {
		return c.get("api", version.Version)
	}
	return c.get("apis", version.Group, version.Version)
}

// get starts every request, so none can write.
func (c *Client) get(path ...string) *rest.Request {
	return c.rest.Get().AbsPath(path...).MaxRetries(0)
}

// decode keeps whole numbers whole, as kstatus and CEL need them.
func decode(result rest.Result, into any) error {
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}
