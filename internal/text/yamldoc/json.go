package yamldoc

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// JSON returns the value as compact JSON with sorted keys. A number keeps the
// digits that were typed.
func (v *Value) JSON() json.RawMessage {
	encoded, err := json.Marshal(v.data())
	if err != nil {
		v.Errorf("%s cannot be written as JSON: %v", v.name, err)
	}
	return encoded
}

func (v *Value) data() any {
	switch {
	case v.IsNull():
		return nil
	case v.is(yaml.MappingNode):
		object := make(map[string]any, len(v.children))
		for _, entry := range v.children {
			object[entry.key] = entry.data()
		}
		return object
	case v.is(yaml.SequenceNode):
		list := make([]any, len(v.children))
		for i, item := range v.children {
			list[i] = item.data()
		}
		return list
	default:
		return v.scalar()
	}
}

// scalar refuses the spellings that YAML's versions disagree on, such as 0644
// and no. It does not repeat them, because free-form data may be secret.
func (v *Value) scalar() any {
	text := v.node.Value
	truth, boolean := booleans[strings.ToLower(text)]
	switch tag := v.node.ShortTag(); {
	case tag == boolTag && boolean:
		return truth
	case tag == intTag || tag == floatTag:
		if json.Valid([]byte(text)) {
			return json.Number(text)
		}
		v.Errorf("%s could be a number or text; write it as a plain decimal number, or put it in quotes", v.name)
	case boolean && v.node.Style == 0:
		v.Errorf("%s could be a boolean or text; write %t, or put it in quotes", v.name, truth)
	}
	return text
}
