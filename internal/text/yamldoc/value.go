package yamldoc

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Value is one value of a document, or the lack of one. A missing or null
// value reads as the zero value of whatever is asked of it.
type Value struct {
	doc      *Document
	node     *yaml.Node // nil when missing
	key      string
	name     string // what messages call it
	line     int
	children []*Value
	byKey    map[string]*Value
	faulty   bool
}

// Key returns the key that the value stands under in its mapping.
func (v *Value) Key() string { return v.key }

// Written reports whether the value's key is in the file, even with nothing after it.
func (v *Value) Written() bool { return v.node != nil }

// IsNull reports whether the value is missing, blank, or written as null.
func (v *Value) IsNull() bool { return v.node == nil || v.node.ShortTag() == nullTag }

// IsBlank reports whether nothing at all follows the value's key.
func (v *Value) IsBlank() bool { return v.Written() && v.IsNull() && v.node.Value == "" }

// IsEmptyBlock reports whether the value is a ">" with no text under it, which is how YAML reads an unquoted >5.
func (v *Value) IsEmptyBlock() bool {
	return v.Written() && v.node.Style&yaml.FoldedStyle != 0 && v.node.Value == ""
}

// IsMapping reports whether the value holds keys.
func (v *Value) IsMapping() bool { return v.is(yaml.MappingNode) }

func (v *Value) is(kind yaml.Kind) bool { return v.node != nil && v.node.Kind == kind }

// Errorf records a problem at the value's line. A value that already has one
// gets no second, which would only follow from the first.
func (v *Value) Errorf(format string, args ...any) {
	if !v.faulty {
		v.doc.report(v.line, format, args...)
	}
	v.faulty = true
}

// Blame records the cause at the value that the path of keys and list indexes
// leads to, or as near to it as the file goes. It records nothing where Errorf
// has been called on the way.
func (v *Value) Blame(path []string, cause string) {
	if v.faulty {
		return
	}
	if len(path) > 0 {
		next := v.byKey[path[0]]
		if i, err := strconv.Atoi(path[0]); err == nil && v.is(yaml.SequenceNode) && i >= 0 && i < len(v.children) {
			next = v.children[i]
		}
		if next != nil {
			next.Blame(path[1:], cause)
			return
		}
	}
	v.doc.report(v.line, "%s", cause)
}

// expect reports whether there is a value of the kind to read.
func (v *Value) expect(kind yaml.Kind) bool {
	if v.IsNull() {
		return false
	}
	kinds := map[yaml.Kind]string{yaml.ScalarNode: "a single value", yaml.SequenceNode: "a list", yaml.MappingNode: "keys with values"}
	if !v.is(kind) {
		v.Errorf("%s must be %s, not %s", v.name, kinds[kind], kinds[v.node.Kind])
	}
	return v.is(kind)
}

// Entries returns a mapping's values in the order written, merged ones last.
func (v *Value) Entries() []*Value {
	if !v.expect(yaml.MappingNode) {
		return nil
	}
	return v.children
}

// Fields checks that the value is a mapping of no keys but these.
func (v *Value) Fields(keys ...string) {
	for _, entry := range v.Entries() {
		if !slices.Contains(keys, entry.key) {
			entry.Errorf("unknown key %s; %s", entry.name, Suggest(entry.key, keys))
		}
	}
}

// Get returns a mapping's value for the key, which may be a missing one.
func (v *Value) Get(key string) *Value {
	if entry := v.byKey[key]; entry != nil {
		return entry
	}
	return &Value{doc: v.doc, key: key, name: Quote(key), line: v.line, faulty: v.faulty}
}

// Require is Get for a key that must have a value.
func (v *Value) Require(key string) *Value {
	v.expect(yaml.MappingNode)
	entry := v.Get(key)
	if entry.IsNull() || entry.is(yaml.ScalarNode) && entry.node.Value == "" {
		entry.Errorf("%s is required", entry.name)
		if v.byKey == nil {
			v.byKey = map[string]*Value{}
		}
		v.byKey[key] = entry // so that Blame knows it has been reported
	}
	return entry
}

// List returns a list's values. A lone scalar is a list of one, unless a comma
// suggests that several were meant.
func (v *Value) List() []*Value {
	if v.is(yaml.ScalarNode) && !v.IsNull() {
		if strings.Contains(v.node.Value, ",") {
			v.Errorf("%s must be a list; put its entries in brackets, as in [a, b]", v.name)
			return nil
		}
		return []*Value{v}
	}
	if !v.expect(yaml.SequenceNode) {
		return nil
	}
	return v.children
}

// Text returns a scalar as it was typed, so 1.10 stays "1.10".
func (v *Value) Text() string {
	if !v.expect(yaml.ScalarNode) {
		return ""
	}
	return v.node.Value
}

// Texts returns the Text of each value in List.
func (v *Value) Texts() []string {
	var texts []string
	for _, item := range v.List() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Word returns the one of words that the value is, in any letter case.
func (v *Value) Word(words ...string) string {
	if !v.expect(yaml.ScalarNode) {
		return ""
	}
	for _, word := range words {
		if strings.EqualFold(word, v.node.Value) {
			return word
		}
	}
	v.Errorf("%s cannot be %s; %s", v.name, Quote(v.node.Value), Suggest(v.node.Value, words))
	return ""
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// Bool reads true or false, or YAML's older words for them. A key with nothing
// after it could mean either, and is a problem.
func (v *Value) Bool() bool {
	truth, ok := booleans[strings.ToLower(v.Text())]
	if !ok && v.Written() {
		v.Errorf("%s must be true or false", v.name)
	}
	return truth
}

// Int reads a whole decimal number.
func (v *Value) Int() int {
	number, err := strconv.Atoi(v.Text())
	if err != nil {
		if !v.IsNull() {
			v.Errorf("%s must be a whole number, not %s", v.name, Quote(v.Text()))
		}
		return 0
	}
	return number
}
