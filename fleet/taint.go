package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/internal/text/yamldoc"
)

var taintEffects = []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}

// ParseTaint reads a taint as kubectl takes it: "key=value:Effect" or
// "key:Effect" to set one, and either of those or a bare key, followed by "-",
// to remove it. The effect may be in any letter case.
func ParseTaint(text string) (t Taint, remove bool, err error) {
	spec, remove := strings.CutSuffix(text, "-")
	pair, effect, hasEffect := strings.Cut(spec, ":")
	t.Key, t.Value, _ = strings.Cut(pair, "=")
	t.Effect = effect
	for _, known := range taintEffects {
		if strings.EqualFold(known, effect) {
			t.Effect = known
		}
	}
	// Only a bare key stands for every effect: "key:-" is a slip, not a wider removal.
	if err := checkTaint(t, remove && !hasEffect && t.Value == ""); err != nil {
		return Taint{}, false, fmt.Errorf("taint %s: %w", quote(text), err)
	}
	if remove {
		t.Value = "" // as in kubectl, the value does not narrow a removal
	}
	return t, remove, nil
}

func checkTaint(t Taint, effectOptional bool) error {
	switch {
	case t.Effect == "" && !effectOptional:
		return errors.New("it needs an effect, as in key=value:NoSchedule; to remove a taint, write key-")
	case t.Effect != "" && !slices.Contains(taintEffects, t.Effect):
		return fmt.Errorf("the effect cannot be %s; %s", quote(t.Effect), yamldoc.Suggest(t.Effect, taintEffects))
	}
	return checkKeyAndValue(t.Key, t.Value)
}
