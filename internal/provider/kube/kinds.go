package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/transport"
)

// Resource is where a cluster serves a kind.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
}

func builtIn(group, kind string, namespaced bool) Resource {
	return Resource{schema.GroupVersionResource{Group: group, Version: "v1", Resource: strings.ToLower(kind) + "s"}, kind, namespaced}
}

// Nodes is the resource of a cluster's nodes.
var Nodes = builtIn("", "Node", false)

// commonKinds need no discovery. Without an apiVersion they mean Kubernetes' own, though an add-on may reuse the name.
var commonKinds = []Resource{
	Nodes, builtIn("", "Pod", true), builtIn("", "Service", true), builtIn("", "PersistentVolumeClaim", true),
	builtIn("apps", "Deployment", true), builtIn("apps", "DaemonSet", true), builtIn("apps", "StatefulSet", true), builtIn("apps", "ReplicaSet", true),
	builtIn("batch", "Job", true),
}

// Resolve finds a kind, in any letter case. apiVersion may be empty if only one group has the kind.
func (c *Client) Resolve(ctx context.Context, apiVersion, kind string) (Resource, error) {
	for _, common := range commonKinds {
		if strings.EqualFold(common.Kind, kind) && (apiVersion == "" || apiVersion == common.GroupVersion().String()) {
			return common, nil
		}
	}
	key := apiVersion + " " + kind
	if known, ok := c.discovered.Load(key); ok {
		return known.(Resource), nil
	}
	found, err := c.discover(ctx, apiVersion, kind)
	switch {
	case err != nil:
		return Resource{}, err
	case len(found) == 0:
		message := strings.TrimSuffix("the cluster has no kind "+kind+" in "+apiVersion, " in ")
		return Resource{}, &Error{Code: model.CodeNoSuchKind, Message: message + "; see the KIND column of `kubectl api-resources`"}
	case len(found) > 1:
		message := fmt.Sprintf("the kind %s is in both %s and %s; name one in apiVersion", kind, found[0].GroupVersion(), found[1].GroupVersion())
		return Resource{}, &Error{Code: model.CodeAmbiguousKind, Message: transport.Text(message)}
	case found[0].Resource == "secrets":
		return Resource{}, &Error{Code: model.CodeBadCheck, Message: "a check cannot read Secrets"}
	}
	c.discovered.Store(key, found[0])
	return found[0], nil
}

// discover returns one resource for each group that has the kind. The core group wins outright.
func (c *Client) discover(ctx context.Context, apiVersion, kind string) ([]Resource, error) {
	if apiVersion != "" {
		return c.lookIn(ctx, kind, apiVersion)
	}
	if found, err := c.lookIn(ctx, kind, "v1"); err != nil || len(found) > 0 {
		return found, err
	}
	var list metav1.APIGroupList
	if err := decode(c.get("apis").Do(ctx), &list); err != nil {
		return nil, c.failure(err)
	}
	var all []Resource
	for _, group := range list.Groups {
		var versions []string // a server lists the preferred one first
		for _, version := range group.Versions {
			versions = append(versions, version.GroupVersion)
		}
		found, err := c.lookIn(ctx, kind, versions...)
		if failure, ok := errors.AsType[*Error](err); ok && failure.Code == model.CodeUnreachable {
			// The group that does not answer may have the kind too.
			return nil, &Error{Code: model.CodePartial, Message: transport.Text("the group " + group.Name + " could not be searched for the kind, so name the check's apiVersion: " + failure.Message)}
		} else if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// lookIn returns the kind in the first of the versions that has it.
func (c *Client) lookIn(ctx context.Context, kind string, apiVersions ...string) ([]Resource, error) {
	for _, apiVersion := range apiVersions {
		version, err := schema.ParseGroupVersion(apiVersion)
		if err != nil {
			return nil, unreadable()
		}
		var list metav1.APIResourceList
		if err := decode(c.inVersion(version).Do(ctx), &list); err != nil && !apierrors.IsNotFound(err) {
			return nil, c.failure(err)
		}
		for _, listed := range list.APIResources {
			// A name with a slash is a subresource, such as pods/exec.
			if strings.EqualFold(listed.Kind, kind) && !strings.Contains(listed.Name, "/") {
				return []Resource{{version.WithResource(listed.Name), listed.Kind, listed.Namespaced}}, nil
			}
		}
	}
	return nil, nil
}
