package simulator

import (
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// PrometheusPath leads from the simulator's base URL to a Prometheus that has every cluster's Metrics.
const PrometheusPath = "/prometheus"

func (s *Simulator) routePrometheus() {
	prometheus := &api{cloud: ServicePrometheus, locate: s.prometheusLocate, failure: prometheusError, served: s.logRead, downFormat: Cut}
	s.read(prometheus, "GET "+PrometheusPath+"/api/v1/query", OpQuery, s.instantQuery)
}

func prometheusError(status int, _, message string) reply {
	kind := "internal"
	switch status {
	case http.StatusBadRequest:
		kind = "bad_data"
	case http.StatusUnprocessableEntity:
		kind = "execution"
	}
	return jsonReply(status, object{"status": "error", "errorType": kind, "error": message})
}

// query is the little PromQL that is understood: a selector, perhaps with a range, in rate, in sum.
// A metric's value stands for its rate too.
type query struct {
	sum, ranged bool
	metric      string
	matchers    []matcher
}

type matcher struct {
	label, exactly string
	pattern        *regexp.Regexp
	negated        bool
}

var (
	selectorSyntax = regexp.MustCompile(`(?s)^([a-zA-Z_:][\w:]*)(?:\{(.*)\})?(\[\d+[smh]\])?$`)
	matcherSyntax  = regexp.MustCompile(`^\s*(\w+)\s*(=~|!~|!=|=)\s*("(?:[^"\\]|\\.)*")\s*(?:,|$)`)
	errQuery       = errors.New(`parse error: the simulator takes only name{label="value"}, rate(…[2m]) and sum(…)`)
)

func unwrap(text, function string) (string, bool) {
	if inner, ok := strings.CutPrefix(text, function+"("); ok && strings.HasSuffix(inner, ")") {
		return strings.TrimSpace(inner[:len(inner)-1]), true
	}
	return text, false
}

func parseQuery(text string) (query, error) {
	text, sum := unwrap(strings.TrimSpace(text), "sum")
	text, rate := unwrap(text, "rate")
	parts := selectorSyntax.FindStringSubmatch(text)
	if parts == nil || rate && parts[3] == "" {
		return query{}, errQuery
	}
	q := query{sum: sum, ranged: parts[3] != "" && !rate, metric: parts[1]}
	for rest := parts[2]; strings.TrimSpace(rest) != ""; {
		found := matcherSyntax.FindStringSubmatch(rest)
		if found == nil {
			return query{}, errQuery
		}
		m := matcher{label: found[1], negated: found[2][0] == '!'}
		value, err := strconv.Unquote(found[3])
		if err == nil && strings.HasSuffix(found[2], "~") {
			m.pattern, err = regexp.Compile("^(?:" + value + ")$")
		} else {
			m.exactly = value
		}
		if err != nil {
			return query{}, errQuery
		}
		q.matchers, rest = append(q.matchers, m), rest[len(found[0]):]
	}
	return q, nil
}

func (m matcher) matches(value string) bool {
	if m.pattern != nil {
		return m.pattern.MatchString(value) != m.negated
	}
	return (value == m.exactly) != m.negated
}

// prometheusLocate finds the cluster that a query names exactly, so that faults and the log can tell clusters apart.
func (s *Simulator) prometheusLocate(c *call) *cluster {
	q, _ := parseQuery(c.query("query"))
	for _, m := range q.matchers {
		if (m.label == "cluster" || m.label == "cluster_id") && m.pattern == nil && !m.negated {
			return s.find("", m.exactly)
		}
	}
	return nil
}

type sample struct {
	labels map[string]string
	value  float64
	broken bool
}

func (s *Simulator) samples(c *call, q query) []sample {
	clusters := []*cluster{c.cluster}
	if c.cluster == nil {
		clusters = slices.Concat(s.clouds[CloudIBM].clusters, s.clouds[CloudCivo].clusters, s.clouds[CloudRancher].clusters)
	}
	var found []sample
	unready := s.looksUnready(c)
	for _, cl := range clusters {
		for _, metric := range cl.Metrics {
			one := sample{value: metric.Value, labels: withLabels(metric.Labels, map[string]string{"__name__": metric.Name, "cluster": cl.Name, "cluster_id": cl.ID})}
			if metric.Name != q.metric || slices.ContainsFunc(q.matchers, func(m matcher) bool { return !m.matches(one.labels[m.label]) }) {
				continue
			}
			if unready || slices.ContainsFunc(cl.Workloads, func(w Workload) bool { return w.Name == metric.Workload && cl.healthOf(w, c.now) != Normal }) {
				one.value, one.broken = metric.Broken, true
			}
			found = append(found, one)
		}
	}
	return found
}

func (s *Simulator) instantQuery(c *call) reply {
	q, err := parseQuery(c.query("query"))
	if err != nil || q.sum && q.ranged {
		return prometheusError(http.StatusBadRequest, "", errQuery.Error())
	}
	found := s.samples(c, q)
	c.failing = slices.ContainsFunc(found, func(one sample) bool { return one.broken })
	c.healthy = len(found) > 0 && !c.failing
	if q.sum && len(found) > 0 {
		total := sample{labels: map[string]string{}}
		for _, one := range found {
			total.value += one.value
		}
		found = []sample{total}
	}
	data := object{"resultType": "vector", "result": mapped(found, func(one sample) object {
		point := []any{c.now.Unix(), strconv.FormatFloat(one.value, 'f', -1, 64)}
		if q.ranged {
			return object{"metric": one.labels, "values": []any{point}}
		}
		return object{"metric": one.labels, "value": point}
	})}
	if q.ranged {
		data["resultType"] = "matrix"
	}
	answer := object{"status": "success", "data": data}
	if s.strikeRead(c, PartialAnswer) {
		answer["warnings"], c.healthy, c.failing = []string{"a store did not answer"}, false, false
	}
	return ok(answer)
}
