package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text/glob"
)

// ChangeFilter narrows Changes. Its zero value lets all through.
type ChangeFilter struct {
	// Rollout is a name, and RunID one run of it. Repairs of what that run left disabled count as its own.
	Rollout, RunID string
	// Clusters holds names, IDs and globs. Providers, if given, makes an ID quick to find.
	Clusters, Providers []string
	// ClusterKey is one model.Cluster.Key, which is the quickest way to ask for a cluster.
	ClusterKey string
	// Addon also finds the changes that took a CRD chart of this name along.
	Addon string
	// Since is included, and Until is not.
	Since, Until time.Time
}

func (f ChangeFilter) covers(at time.Time) bool {
	return !at.Before(f.Since) && (f.Until.IsZero() || at.Before(f.Until))
}

// fits applies every filter but RunID. The queries are only a first, coarser cut.
func (f ChangeFilter) fits(c model.Change) bool {
	return f.covers(c.At) &&
		(f.Rollout == "" || f.Rollout == c.Rollout) &&
		(f.Addon == "" || c.Touches(f.Addon)) &&
		(f.ClusterKey == "" || f.ClusterKey == c.Cluster.Key()) &&
		(len(f.Clusters) == 0 || slices.Contains(f.Clusters, c.Cluster.ID) || glob.MatchAny(f.Clusters, c.Cluster.Name))
}

// plainWord matches text that needs no escaping in a query. Servers differ on escapes, so other text is filtered after the listing.
var plainWord = regexp.MustCompile(`^[\w.:@/ -]+$`)

// queries together list every run that may fit. They are several because SQLite uses no index for an OR.
func (f ChangeFilter) queries(ctx context.Context, c client.Client) ([]string, error) {
	shared := f.sharedTerms()
	terms, err := f.clusterTerms(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("look for the cluster: %w", err)
	}
	if terms == nil {
		return []string{shared}, nil
	}
	for i, term := range terms {
		terms[i] = term + " AND " + shared
	}
	return terms, nil
}

func (f ChangeFilter) sharedTerms() string {
	terms := []string{fmt.Sprintf("WorkflowType IN ('%s', '%s') AND ExecutionStatus != 'ContinuedAsNew'", model.AddonWorkflow, model.PoolWorkflow)}
	if plainWord.MatchString(f.Rollout) {
		terms = append(terms, fmt.Sprintf("(RootWorkflowId = '%s' OR RootWorkflowId STARTS_WITH '%s-' OR RootWorkflowId STARTS_WITH '%s')",
			model.RolloutID(f.Rollout), model.ScheduleID(f.Rollout), model.ClusterPrefix))
	}
	if !f.Since.IsZero() {
		terms = append(terms, fmt.Sprintf("(CloseTime >= '%s' OR ExecutionStatus = 'Running')", f.Since.UTC().Format(time.RFC3339)))
	}
	if !f.Until.IsZero() {
		terms = append(terms, fmt.Sprintf("StartTime < '%s'", f.Until.Add(time.Second).UTC().Format(time.RFC3339)))
	}
	return strings.Join(terms, " AND ")
}

// clusterTerms returns nil if it takes every row to find the clusters.
func (f ChangeFilter) clusterTerms(ctx context.Context, c client.Client) (terms []string, err error) {
	if plainWord.MatchString(f.ClusterKey) {
		return keyTerms(f.ClusterKey), nil
	}
	for _, cluster := range f.Clusters {
		if !plainWord.MatchString(cluster) {
			return nil, nil
		}
		found, err := f.termsFor(ctx, c, cluster)
		if found == nil {
			return nil, err
		}
		terms = append(terms, found...)
	}
	slices.Sort(terms)
	return slices.Compact(terms), nil
}

// termsFor takes the word for a name if some run has it as one, and else for an ID.
func (f ChangeFilter) termsFor(ctx context.Context, c client.Client, word string) ([]string, error) {
	byName := ClusterAttribute.GetName() + " = '" + word + "'"
	named, err := exists(ctx, c, byName)
	_, unregistered := errors.AsType[*serviceerror.InvalidArgument](err)
	switch {
	case err != nil && !unregistered:
		return nil, err
	case named:
		return []string{byName, unnamed}, nil
	case len(f.Providers) == 0:
		return nil, nil
	}
	for _, terms := range f.idTerms(word) {
		switch isID, err := exists(ctx, c, terms[0]); {
		case err != nil:
			return nil, err
		case isID:
			return terms, nil
		}
	}
	if unregistered {
		return nil, nil
	}
	return []string{unnamed}, nil
}

// unnamed finds the runs that began before the search attributes were registered.
var unnamed = ClusterAttribute.GetName() + " IS NULL"

// idTerms lists the ways to find a cluster by ID. The last is for keys of the form provider/ID@realm, and can use no index.
func (f ChangeFilter) idTerms(id string) (ways [][]string) {
	var inRealms []string
	for _, provider := range f.Providers {
		key := model.Cluster{Provider: provider, ID: id}.Key()
		ways, inRealms = append(ways, keyTerms(key)), append(inRealms, "ParentWorkflowId STARTS_WITH '"+model.ClusterPrefix+key+"@'")
	}
	return append(ways, []string{"(" + strings.Join(inRealms, " OR ") + ")"})
}

func keyTerms(key string) []string {
	lock := model.ClusterPrefix + key
	return []string{"ParentWorkflowId = '" + lock + "'", "ParentWorkflowId = '" + lock + model.GuestSuffix + "'"}
}

func exists(ctx context.Context, c client.Client, query string) (bool, error) {
	page, err := c.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: query, PageSize: 1})
	return len(page.GetExecutions()) > 0, err
}
