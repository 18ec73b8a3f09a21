package plan

import (
	"slices"
	"strings"
)

// objections are all the reasons against one change, so that an operator can mend them in one go.
type objections []error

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
	return strings.Join(texts, ". Also: ")
}

func (o objections) Unwrap() []error { return o }

// advice picks the words for whoever wrote the wish: in a file, or as a command's flags.
func (f Facts) advice(inFile, asFlags string) string {
	if f.oneOff {
		return asFlags
	}
	return inFile
}

// option names an add-on's option as its writer knows it.
func (f Facts) option(key string) string {
	if key == "reinstall" || key == "downgrade" {
		return f.advice("`"+key+": allow`", "--allow-"+key)
	}
	return f.advice("`"+key+"`", "--"+key)
}

// give says how to write an option.
func (f Facts) give(key string) string { return f.advice("set ", "pass ") + f.option(key) }
