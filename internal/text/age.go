package text

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const day = 24 * time.Hour

var ageSyntax = regexp.MustCompile(`^(?:(\d{1,5})d)?((?:\d{1,5}[hms])*)$`)

// ParseAge reads a span in whole days, hours, minutes and seconds, such as 400d or 1d12h.
func ParseAge(s string) (time.Duration, error) {
	parts := ageSyntax.FindStringSubmatch(s)
	if s == "" || parts == nil {
		return 0, fmt.Errorf("%q is not a duration; write one like 30d or 12h", s)
	}
	days, _ := strconv.Atoi(parts[1]) // none is zero
	rest, err := time.ParseDuration("0s" + parts[2])
	if age := time.Duration(days)*day + rest; err == nil && age >= rest {
		return age, nil
	}
	return 0, fmt.Errorf("%q is too long a time", s)
}
