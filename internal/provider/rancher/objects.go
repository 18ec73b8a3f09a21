package rancher

import (
	"context"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// object is what every Kubernetes object under /v1 has.
type object struct {
	Metadata struct {
		Name            string            `json:"name"`
		Namespace       string            `json:"namespace"`
		Labels          map[string]string `json:"labels"`
		Annotations     map[string]string `json:"annotations"`
		ResourceVersion string            `json:"resourceVersion"`
		Generation      int64             `json:"generation"`
		Created         time.Time         `json:"creationTimestamp"`
		State           struct {
			Error         bool   `json:"error"`
			Transitioning bool   `json:"transitioning"`
			Message       string `json:"message"`
		} `json:"state"`
	} `json:"metadata"`
}

func (o object) id() string { return o.Metadata.Namespace + "/" + o.Metadata.Name }

type condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message"`
	// Updated is text because Rancher leaves it empty at times.
	Updated string `json:"lastUpdateTime"`
}

func findCondition(conditions []condition, kind string) (condition, bool) {
	for _, found := range conditions {
		if found.Type == kind {
			return found, true
		}
	}
	return condition{}, false
}

// list reads a whole collection under /v1.
//
// Rancher pages by token or, with its SQL cache, by number. In the second mode
// it still hands out tokens and then ignores them, so the mode shows only when
// a token brings the same items again.
func list[T interface{ id() string }](ctx context.Context, api rest.Client, path rest.Path, filter url.Values) ([]T, error) {
	var items []T
	seen := map[string]bool{}
	query := url.Values{}
	maps.Copy(query, filter)
	size, number := 0, 0 // both set once paging is by number
	for {
		var page struct {
			Type     string `json:"type"`
			Continue string `json:"continue"`
			Data     []T    `json:"data"`
		}
		if err := api.Get(ctx, path, query, &page); err != nil {
			return nil, err
		}
		if page.Type != "collection" {
			return nil, api.Unreadable("a collection")
		}
		before := len(items)
		for _, item := range page.Data {
			if !seen[item.id()] {
				seen[item.id()] = true
				items = append(items, item)
			}
		}
		stalled := len(items) == before

		switch {
		case page.Continue == "" || len(page.Data) < size:
			return items, nil
		case stalled && (size > 0 || len(page.Data) == 0):
			return nil, errStalled()
		case stalled:
			size, number = len(page.Data), 1
			query.Del("continue")
			query.Set("pagesize", strconv.Itoa(size))
			fallthrough
		case size > 0:
			number++
			query.Set("page", strconv.Itoa(number))
		default:
			query.Set("continue", page.Continue)
		}
	}
}

func errStalled() error {
	return rest.Errorf(provider.Unavailable, "Rancher's listing is incomplete: its next page has nothing new")
}

// document is a whole object. A PUT replaces all of it, so an edit has to
// carry the fields that Refit knows nothing of.
type document = map[string]any

// child returns the object under key, and adds it if it is missing.
func child(parent document, key string) document {
	found, ok := parent[key].(document)
	if !ok {
		found = document{}
		parent[key] = found
	}
	return found
}
