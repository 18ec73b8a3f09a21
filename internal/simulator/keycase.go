package simulator

import (
	"encoding/json"
	"fmt"
	"strings"
)

// checkKeyCase refuses a key in the wrong letter case, which encoding/json accepts and a cloud may not.
func checkKeyCase(body []byte, decoded any) error {
	var sent any
	if err := json.Unmarshal(body, &sent); err != nil {
		return err
	}
	return compareKeys(sent, plain(decoded))
}

func compareKeys(sent, known any) error {
	switch known := known.(type) {
	case []any:
		items, _ := sent.([]any)
		for i := range min(len(items), len(known)) {
			if err := compareKeys(items[i], known[i]); err != nil {
				return err
			}
		}
	case object:
		fields, _ := sent.(object)
		for key, value := range fields {
			if err := compareKey(key, value, known); err != nil {
				return err
			}
		}
	}
	return nil
}

func compareKey(key string, value any, known object) error {
	if exact, found := known[key]; found {
		return compareKeys(value, exact)
	}
	for name := range known {
		if strings.EqualFold(name, key) {
			return fmt.Errorf("the key %q is spelt %q", key, name)
		}
	}
	return nil
}

// plain is a deep copy in JSON's own types, or nil for what JSON cannot hold.
func plain(value any) any {
	var copied any
	if text, err := json.Marshal(value); err == nil {
		_ = json.Unmarshal(text, &copied) // it was just marshalled
	}
	return copied
}
