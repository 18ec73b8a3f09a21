package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
)

const maxPoolSize = 1000

// pool replaces its maps and slices and never changes them, so snapshots can share them.
type pool struct {
	Pool     // without Nodes
	id       string
	previous Pool // what lagging reads show until settles
	settles  time.Time
	nodes    []*node
	arriving bool // the pool's labels and taints reach its nodes when it settles
}

type node struct {
	Node
	version int
	restart
}

type machine struct {
	cluster *cluster
	pool    *pool
	node    *node
}

func (p Pool) check() error {
	if p.Name == "" || p.Size < 0 || p.Size > maxPoolSize {
		return fmt.Errorf("a pool needs a name, and a size of at most %d", maxPoolSize)
	}
	if err := checkMarks(p.Labels, p.Taints); err != nil {
		return fmt.Errorf("pool %q: %w", p.Name, err)
	}
	return nil
}

func (s *Simulator) addPool(cl *cluster, spec Pool) {
	p := &pool{id: spec.Name, Pool: Pool{Name: spec.Name, State: spec.State, Size: cmp.Or(len(spec.Nodes), spec.Size, 2)}}
	p.set(spec.Labels, spec.Taints)
	if cl.Cloud == CloudIBM {
		p.id = fmt.Sprintf("%s-%07x", cl.ID, len(cl.pools)+1)
	}
	cl.pools = append(cl.pools, p)
	if cl.Cloud != CloudRancher {
		return
	}
	for i := range p.Size {
		n := &node{Node: Node{Labels: p.Labels, Taints: p.Taints}, version: 1}
		if len(spec.Nodes) > 0 {
			n.Node = Node{Name: spec.Nodes[i].Name, Labels: copyLabels(spec.Nodes[i].Labels), Taints: sortTaints(spec.Nodes[i].Taints)}
		}
		n.restart = restart{after: p.Pool}
		n.Name = cmp.Or(n.Name, fmt.Sprintf("%s-%s-%d", cl.Name, p.Name, i+1))
		p.nodes = append(p.nodes, n)
		m := machine{cl, p, n}
		s.machines[m.name()] = m
	}
}

func (m machine) name() string { return m.node.Name + "-" + m.cluster.ID }

// set replaces the labels and the taints; nil keeps them.
func (p *pool) set(labels map[string]string, taints []string) {
	if labels != nil || p.Labels == nil {
		p.Labels = copyLabels(labels)
	}
	if taints != nil || p.Taints == nil {
		p.Taints = sortTaints(taints)
	}
}

func (p *pool) at(now time.Time) Pool {
	p.reachNodes(now)
	state := p.Pool
	for _, n := range p.nodes {
		state.Nodes = append(state.Nodes, n.Node)
	}
	return state
}

func (p *pool) lagging(now time.Time) Pool {
	if now.Before(p.settles) {
		return p.previous
	}
	return p.Pool
}

func (p *pool) reachNodes(now time.Time) {
	if !p.arriving || now.Before(p.settles) {
		return
	}
	p.arriving = false
	for _, n := range p.nodes {
		kept := slices.DeleteFunc(slices.Clone(n.Taints), func(old string) bool {
			return slices.ContainsFunc(p.Taints, parseTaint(old).sameSlot)
		})
		n.Labels, n.Taints = withLabels(n.Labels, p.Labels), sortTaints(append(kept, p.Taints...))
		n.version++
	}
}

func (cl *cluster) pool(ref string) *pool {
	for _, p := range cl.pools {
		if p.id == ref || p.Name == ref {
			return p
		}
	}
	return nil
}

// changePool applies a write, unless a fault drops it.
func (s *Simulator) changePool(c *call, w *Write, p *pool, labels map[string]string, taints []string) {
	if s.dropped(c, w) {
		return
	}
	p.reachNodes(c.now)
	p.previous, p.settles = p.lagging(c.now), c.now.Add(s.world.Timings.PoolLag)
	p.set(labels, taints)
	p.arriving = s.world.Rancher.AdditionsReachNodes
	w.Applied, w.Settles = true, p.settles
}

type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

func parseTaint(text string) taint {
	pair, effect, _ := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	return taint{key, value, effect}
}

func (t taint) String() string {
	if t.Value == "" {
		return t.Key + ":" + t.Effect
	}
	return t.Key + "=" + t.Value + ":" + t.Effect
}

func (t taint) sameSlot(text string) bool {
	other := parseTaint(text)
	return t.Key == other.Key && t.Effect == other.Effect
}

func parseTaints(texts []string) []taint {
	return mapped(texts, parseTaint)
}

// taintTexts keeps nil, which means that a request left the taints out.
func taintTexts(taints []taint) []string {
	if taints == nil {
		return nil
	}
	return sortTaints(mapped(taints, taint.String))
}

func sortTaints(texts []string) []string {
	sorted := mapped(parseTaints(texts), taint.String)
	slices.Sort(sorted)
	return sorted
}

func checkMarks(labels map[string]string, taints []string) error {
	for key, value := range labels {
		if len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) > 0 {
			return fmt.Errorf("the label %q is not valid", key+"="+value)
		}
	}
	for i, t := range parseTaints(taints) {
		if len(validation.IsQualifiedName(t.Key))+len(validation.IsValidLabelValue(t.Value)) > 0 ||
			!slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, t.Effect) ||
			slices.ContainsFunc(taints[:i], t.sameSlot) {
			return fmt.Errorf("the taint %q is not valid, or is repeated", taints[i])
		}
	}
	return nil
}

func copyLabels(labels map[string]string) map[string]string { return withLabels(labels, nil) }

func withLabels(labels, more map[string]string) map[string]string {
	all := make(map[string]string, len(labels)+len(more))
	maps.Copy(all, labels)
	maps.Copy(all, more)
	return all
}

// withoutLabels keeps nil, which means that a request left the labels out.
func withoutLabels(labels map[string]string, drop func(key string) bool) map[string]string {
	rest := maps.Clone(labels)
	maps.DeleteFunc(rest, func(key, _ string) bool { return drop(key) })
	return rest
}

// mapped never returns nil, so an empty list is [] on the wire.
func mapped[A, B any](items []A, convert func(A) B) []B {
	converted := make([]B, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
