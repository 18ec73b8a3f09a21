package fleet

import "go.yaml.in/yaml/v3"

func (c Check) node() *yaml.Node {
	return mappingNode(
		entry{"name", textNode(c.Name)},
		entry{"kubernetes", c.Kubernetes.node()},
		entry{"prometheus", c.Prometheus.node()},
		entry{"interval", c.Interval.node()},
		entry{"passes", Amount{Value: c.Passes}.node()},
		entry{"delay", c.Delay.node()},
		entry{"timeout", c.Timeout.node()},
		entry{"before", optionalText(c.Before)},
		entry{"ifEmpty", optionalText(c.IfEmpty)},
	)
}

func (k *KubernetesCheck) node() *yaml.Node {
	if k == nil {
		return nil
	}
	return oneLine(mappingNode(
		entry{"apiVersion", optionalText(k.APIVersion)},
		entry{"kind", textNode(k.Kind)},
		entry{"namespace", optionalText(k.Namespace)},
		entry{"names", optionalTexts(k.Names)},
		entry{"labels", optionalText(k.Labels)},
		entry{"expect", optionalText(k.Expect)},
	))
}

func (p *PrometheusCheck) node() *yaml.Node {
	if p == nil {
		return nil
	}
	return oneLine(mappingNode(
		entry{"source", textNode(p.Source)},
		entry{"query", textNode(p.Query)},
		entry{"min", optionalBound(p.Min)},
		entry{"max", optionalBound(p.Max)},
	))
}

func optionalBound(bound *float64) *yaml.Node {
	if bound == nil {
		return nil
	}
	return dataNode(*bound)
}
