package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/planfile"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/yamldoc"
)

// payloadLimit is the most that Temporal takes as a run's input.
const payloadLimit = 2 << 20

// checkSize refuses a fleet that Temporal cannot store, even compressed and with nothing beside it.
func checkSize(f fleet.Fleet) error {
	stored, err := new(codec.Codec).DataConverter().ToPayloads(model.RolloutInput{Fleet: f})
	if err != nil || stored.Size() <= payloadLimit {
		return err
	}
	return fmt.Errorf("the fleet takes %d KiB even when compressed, and Temporal stores at most %d KiB for a run; split the file, or shorten its largest settings: %s",
		(stored.Size()+1023)>>10, payloadLimit>>10, text.List(settingsBySize(f), 3))
}

func settingsBySize(f fleet.Fleet) []string {
	type setting struct {
		place string
		size  int
	}
	var settings []setting
	for i, target := range f.Targets {
		for _, addon := range target.Addons {
			for key, value := range addon.Settings {
				settings = append(settings, setting{fmt.Sprintf("%s of %s in target %d", yamldoc.Quote(key), addon.Name, i+1), len(value)})
			}
		}
	}
	slices.SortFunc(settings, func(a, b setting) int { return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.place, b.place)) })
	described := make([]string, len(settings))
	for i, s := range settings {
		described[i] = fmt.Sprintf("%s (%d KiB)", s.place, s.size>>10)
	}
	return described
}

// checkPlanSize refuses now a plan that Temporal would refuse after its review.
func checkPlanSize(file planfile.File) error {
	const roomForTheRequest = 64 << 10
	stored, err := new(codec.Codec).DataConverter().ToPayloads(file.Input())
	if err != nil || stored.Size() <= payloadLimit-roomForTheRequest {
		return err
	}
	return fmt.Errorf("it takes %d KiB even when compressed, and a run has room for %d KiB; split the fleet file",
		(stored.Size()+1023)>>10, (payloadLimit-roomForTheRequest)>>10)
}
