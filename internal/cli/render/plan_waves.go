package render

import (
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/plan/calendar"
	"github.com/refit/refit/internal/text"
)

func (p *page) plannedWaves(planned preview.Plan) {
	waves := slices.DeleteFunc(slices.Clone(planned.Waves), func(w preview.Wave) bool { return len(w.Changing) == 0 })
	if len(waves) > 1 || len(waves) == 1 && (waves[0].Approval || len(waves[0].Hours) > 0) {
		p.line(0, strong, "Waves")
		starts := planned.Starts()
		for i, wave := range waves {
			p.line(2, plain, "%d. %s: %s", i+1, strings.Join(append([]string{wave.Name}, gatesOf(wave, i == len(waves)-1)...), ", "), text.List(wave.Changing, 3))
			p.waveDetails(wave)
			if start := starts[wave.Name]; i > 0 && (len(wave.Hours) > 0 || start.HeldBy != "") {
				p.line(5, plain, "starts no sooner than: %s", startText(start, planned.At))
			}
		}
	}
	if start := planned.EarliestStart(); start != (preview.Start{}) {
		p.line(0, plain, "Earliest start: %s", startText(start, planned.At))
	}
}

func gatesOf(wave preview.Wave, last bool) (gates []string) {
	switch {
	case wave.SecondPerson:
		gates = append(gates, "needs approval by a second person")
	case wave.Approval:
		gates = append(gates, "needs approval")
	}
	if wave.Soak > 0 && !last {
		gates = append(gates, "soaks for "+span(time.Duration(wave.Soak)))
	}
	return gates
}

func (p *page) waveDetails(wave preview.Wave) {
	if len(wave.First) > 0 {
		p.line(5, caution, "first, with a change that no earlier wave tries: %s", text.List(wave.First, 3))
	}
	for _, window := range wave.Hours {
		p.line(5, plain, "window: %s", calendar.Describe(window))
	}
}

func startText(start preview.Start, now time.Time) string {
	switch {
	case start.HeldBy != "":
		return "when freeze " + start.HeldBy + " is ended"
	case !start.At.After(now):
		return "now"
	}
	return start.At.UTC().Format(dayAndTime) + " (in " + span(start.At.Sub(now)) + ")"
}

type startJSON struct {
	EarliestStart time.Time `json:"earliestStart,omitzero"`
	HeldBy        string    `json:"heldBy,omitempty"`
}

func startOf(start preview.Start) startJSON { return startJSON{start.At.UTC(), start.HeldBy} }

type plannedWaveJSON struct {
	Name         string         `json:"name"`
	Changing     int            `json:"changing"`
	Approval     bool           `json:"approval"`
	SecondPerson bool           `json:"secondPerson,omitempty"`
	SoakSeconds  int            `json:"soakSeconds"`
	First        []string       `json:"first,omitempty"`
	Windows      []fleet.Window `json:"windows,omitempty"`
	startJSON
}

func plannedWavesOf(planned preview.Plan) []plannedWaveJSON {
	starts := planned.Starts()
	return each(planned.Waves, func(w preview.Wave) plannedWaveJSON {
		return plannedWaveJSON{w.Name, len(w.Changing), w.Approval, w.SecondPerson, int(time.Duration(w.Soak).Seconds()), w.First, w.Hours, startOf(starts[w.Name])}
	})
}
