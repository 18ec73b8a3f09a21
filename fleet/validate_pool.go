package fleet

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

func (v *validator) pool(at path, p Pool) {
	v.text(at, "a pool's name", p.Name)
	v.texts(at.key("keep"), p.Keep)
	v.texts(at.key("keepLabels"), p.KeepLabels)
	v.texts(at.key("keepTaints"), p.KeepTaints)
	v.duration(at.key("timeout"), p.Timeout)
	v.labels(at.key("labels"), p.Labels, p.RemoveLabels)
	v.taints(at.key("taints"), p.Taints, p.RemoveTaints)
	if p.Verify != "" {
		v.oneOf(at.key("verify"), `"verify"`, p.Verify, []string{VerifyNodes})
	}
}

func (v *validator) labels(at path, set map[string]string, remove []string) {
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(set)), remove) {
		if err := checkKeyAndValue(key, set[key]); err != nil {
			v.fail(at.key(key), "label %s: %v", quote(key), err)
		}
	}
	for _, key := range remove {
		if _, both := set[key]; both {
			v.fail(at.key(key), "label %s is both set and removed", quote(key))
		}
	}
}

func (v *validator) taints(at path, set, remove []Taint) {
	removed := map[Taint]bool{}
	for _, taint := range remove {
		if err := checkTaint(taint, true); err != nil {
			v.fail(at, "taint %s: %v", quote(taint.String()+"-"), err)
		}
		removed[Taint{Key: taint.Key, Effect: taint.Effect}] = true
	}
	seen := map[string]bool{}
	for _, taint := range set {
		if err := checkTaint(taint, false); err != nil {
			v.fail(at, "taint %s: %v", quote(taint.String()), err)
		}
		identity := Taint{Key: taint.Key, Effect: taint.Effect}
		v.once(at, "taint", identity.String(), seen)
		if removed[identity] || removed[Taint{Key: taint.Key}] {
			v.fail(at, "taint %s is both set and removed", quote(taint.Key))
		}
	}
}

// checkKeyAndValue applies the syntax that Kubernetes gives both labels and taints.
func checkKeyAndValue(key, value string) error {
	const syntax = `letters, digits, ".", "_" and "-", 63 at most, with a letter or digit at each end`
	if len(validation.IsQualifiedName(key)) > 0 {
		return fmt.Errorf(`a key must be %s, after an optional lower-case domain and "/"`, syntax)
	}
	if len(validation.IsValidLabelValue(value)) > 0 {
		return fmt.Errorf("the value %s must be empty, or %s", quote(value), syntax)
	}
	return nil
}
