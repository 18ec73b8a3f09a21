package observe

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
)

// Misfits is the error for a valid fleet file that names what is not configured here.
type Misfits []Misfit

// Misfit is one such name.
type Misfit struct {
	// Path leads to it by the file's keys and list indexes.
	Path  []string
	Cause string
}

func (m Misfits) Error() string {
	lines := make([]string, len(m))
	for i, misfit := range m {
		lines[i] = fmt.Sprintf("%s: %s", strings.Join(misfit.Path, "."), misfit.Cause)
	}
	return strings.Join(lines, "\n")
}

func unknownSources(f fleet.Fleet, sources accounts.Sources) Misfits {
	var misfits Misfits
	for t, target := range f.Targets {
		for c, check := range target.Checks {
			if check.Prometheus == nil {
				continue
			}
			if _, err := sources.Get(check.Prometheus.Source); err != nil {
				path := []string{"targets", strconv.Itoa(t), "checks", strconv.Itoa(c), "prometheus", "source"}
				misfits = append(misfits, Misfit{path, err.Error()})
			}
		}
	}
	return misfits
}
