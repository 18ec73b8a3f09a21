package checks

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/prometheus"
	"github.com/refit/refit/internal/text/promql"
)

func readQuery(ctx context.Context, sources accounts.Sources, cluster model.Cluster, check fleet.PrometheusCheck) model.Reading {
	source, err := sources.Get(check.Source)
	if err != nil {
		return unknown(model.CodeNoAccess, "%v", err)
	}
	query, err := promql.Fill(check.Query, promql.Cluster{Name: cluster.Name, ID: cluster.ID, Region: cluster.Region})
	if err != nil {
		return unknown(model.CodeBadCheck, "%v", err)
	}
	all, err := source.Query(ctx, query)
	switch {
	case err != nil:
		return unanswered(err)
	case len(all) == 0:
		return unknown(model.CodeEmpty, "%s has no series for %s", source.Name(), query)
	}
	return judgeSeries(all, check)
}

// judgeSeries names the series that is furthest out of bounds, or else nearest to them.
func judgeSeries(all []prometheus.Series, check fleet.PrometheusCheck) model.Reading {
	low, high := *cmp.Or(check.Min, new(math.Inf(-1))), *cmp.Or(check.Max, new(math.Inf(1)))
	excess := func(s prometheus.Series) float64 { return max(low-s.Value, s.Value-high) }
	// NaN breaks no bound, so it is set apart first.
	notFinite := func(s prometheus.Series) bool { return math.IsNaN(s.Value) || math.IsInf(s.Value, 0) }
	var worst prometheus.Series
	finite := slices.DeleteFunc(slices.Clone(all), notFinite)
	if len(finite) > 0 {
		worst = slices.MaxFunc(finite, func(a, b prometheus.Series) int { return cmp.Compare(excess(a), excess(b)) })
	}

	var reading model.Reading
	switch {
	case len(finite) > 0 && worst.Value < low:
		reading = fail(model.CodeOutOfBounds, "below the min of %s", number(low))
	case len(finite) > 0 && worst.Value > high:
		reading = fail(model.CodeOutOfBounds, "above the max of %s", number(high))
	case len(finite) < len(all):
		worst = all[slices.IndexFunc(all, notFinite)]
		reading = unknown(model.CodeNotFinite, "which cannot be judged; look for a division by zero in `query`")
	default:
		reading = pass("within bounds")
	}
	reading.Value = number(worst.Value)
	reading.Reason = fmt.Sprintf("%s is %s, %s", cmp.Or(worst.Labels, "the value"), reading.Value, reading.Reason)
	if worst.Labels != "" {
		reading.Objects = []string{worst.Labels}
	}
	if len(all) > 1 {
		reading.Reason += fmt.Sprintf(" (the worst of %d series)", len(all))
	}
	return reading
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
