package plan

import (
	"slices"
	"strings"
)

// objections are all the reasons against one change, so that an operator can mend them in one go.
type objections []error

const also = ". Also: "

// allOf is nil if there is no objection. It drops those that repeat.
func allOf(errs ...error) error {
	var all objections
	for _, err := range errs {
		if err != nil && !slices.ContainsFunc(all, func(other error) bool { return other.Error() == err.Error() }) {
			all = append(all, err)
		}
	}
	if all == nil {
		return nil
	}
	return all
}

func (o objections) Error() string {
	texts := make([]string, len(o))
	for i, err := range o {
		texts[i] = err.Error()
	}
	return strings.Join(texts, also)
}

func (o objections) Unwrap() []error { return o }
