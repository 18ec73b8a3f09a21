package fleet

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// entry is one key of a mapping. Without a value it is left out.
type entry struct {
	key   string
	value *yaml.Node
}

func mappingNode(entries ...entry) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range entries {
		if e.value != nil {
			node.Content = append(node.Content, textNode(e.key), e.value)
		}
	}
	return node
}

func listNode(items []*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func plainNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func numberNode(number int) *yaml.Node { return plainNode(strconv.Itoa(number)) }

var (
	plainWord    = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)
	reservedWord = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
)

// textNode quotes whatever some YAML reader might take for more than text.
func textNode(text string) *yaml.Node {
	node := plainNode(text)
	if !plainWord.MatchString(text) || reservedWord.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func dataNode(data any) *yaml.Node {
	switch data := data.(type) {
	case map[string]any:
		entries := mapped(slices.Sorted(maps.Keys(data)), func(key string) entry { return entry{key, dataNode(data[key])} })
		return oneLine(mappingNode(entries...))
	case []any:
		return oneLine(listNode(mapped(data, dataNode)))
	case string:
		return textNode(data)
	default:
		return plainNode(string(mustJSON(data)))
	}
}

func (a Amount) node() *yaml.Node {
	switch {
	case a.Percent:
		return plainNode(strconv.Itoa(a.Value) + "%")
	case a.Value != 0:
		return numberNode(a.Value)
	default:
		return nil
	}
}

// node writes 1h rather than 1h0m0s.
func (d Duration) node() *yaml.Node {
	if d == 0 {
		return nil
	}
	return plainNode(strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String()))
}

func optionalText(text string) *yaml.Node {
	if text == "" {
		return nil
	}
	return textNode(text)
}

func optionalTexts(texts []string) *yaml.Node {
	return unlessEmpty(oneLine(listNode(mapped(texts, textNode))))
}

func optionalFlag(set bool) *yaml.Node {
	if !set {
		return nil
	}
	return plainNode("true")
}

func unlessEmpty(node *yaml.Node) *yaml.Node {
	if len(node.Content) == 0 {
		return nil
	}
	return node
}

// oneLine puts a mapping or list on one line if it is short.
func oneLine(node *yaml.Node) *yaml.Node {
	const widest = 80
	if nodeWidth(node) <= widest {
		node.Style = yaml.FlowStyle
	}
	return node
}

func nodeWidth(node *yaml.Node) int {
	const punctuation = 2
	width := len(node.Value) + punctuation
	for _, child := range node.Content {
		width += nodeWidth(child)
	}
	return width
}
