package yamldoc

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag  = "!!null"
	boolTag  = "!!bool"
	intTag   = "!!int"
	floatTag = "!!float"
	mergeTag = "!!merge"
)

var knownTags = []string{nullTag, boolTag, intTag, floatTag, mergeTag, "!!str", "!!timestamp", "!!map", "!!seq"}

// builder turns the parser's nodes into Values, with aliases and merge keys expanded.
type builder struct {
	doc *Document
	// aliasBudget is roughly how many more bytes aliases may stand for.
	aliasBudget int
	stopped     bool
}

func (b *builder) build(node *yaml.Node, name string, depth int, aliased bool) *Value {
	v := &Value{doc: b.doc, name: name, line: node.Line}
	if node.Kind == yaml.AliasNode {
		node, aliased = node.Alias, true
	}
	if !b.admit(node, depth, aliased) {
		return v
	}
	v.node = node
	if !slices.Contains(knownTags, node.ShortTag()) {
		v.Errorf("the YAML tag %s is not supported; put text that starts with ! in quotes", Quote(node.Tag))
	}
	switch node.Kind {
	case yaml.SequenceNode:
		itemName := "an entry of " + name
		for _, item := range node.Content {
			v.children = append(v.children, b.build(item, itemName, depth+1, aliased))
		}
	case yaml.MappingNode:
		b.fill(v, depth, aliased)
	}
	return v
}

// admit charges the node against the limits.
func (b *builder) admit(node *yaml.Node, depth int, aliased bool) bool {
	const punctuation = 2
	if aliased {
		b.aliasBudget -= len(node.Value) + punctuation
	}
	switch {
	case b.stopped:
	case depth > maxDepth:
		b.doc.report(node.Line, "values are nested deeper than the limit of %d levels", maxDepth)
	case b.aliasBudget < 0:
		b.doc.report(node.Line, "aliases expand to more than the limit of 1 MiB")
	default:
		return true
	}
	b.stopped = true
	return false
}

// fill gives a mapping its entries. Its own keys win over merged ones.
func (b *builder) fill(mapping *Value, depth int, aliased bool) {
	mapping.byKey = map[string]*Value{}
	var merged *Value
	for pair := range slices.Chunk(mapping.node.Content, 2) {
		key := b.build(pair[0], "a key", depth+1, aliased)
		value := b.build(pair[1], Quote(key.Text()), depth+1, aliased)
		if b.stopped {
			return
		}
		value.key, value.line = key.node.Value, key.line
		switch first := mapping.byKey[value.key]; {
		case key.faulty:
		case key.node.Tag == mergeTag && merged != nil:
			key.Errorf(`"<<" is repeated; merge several mappings as <<: [*a, *b]`)
		case key.node.Tag == mergeTag:
			merged = value
		case first != nil:
			key.Errorf("%s is repeated; it is first on line %d", value.name, first.line)
		default:
			mapping.add(value)
		}
	}
	if merged != nil {
		mapping.merge(merged)
	}
}

func (v *Value) add(entry *Value) {
	v.children = append(v.children, entry)
	v.byKey[entry.key] = entry
}

func (v *Value) merge(from *Value) {
	sources := []*Value{from}
	if from.is(yaml.SequenceNode) {
		sources = from.children
	}
	for _, source := range sources {
		for _, entry := range source.Entries() {
			if v.byKey[entry.key] == nil {
				v.add(entry)
			}
		}
	}
}
