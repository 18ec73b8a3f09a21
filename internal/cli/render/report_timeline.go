package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
)

// mostLanes is how many of a wave's clusters get a named lane. A larger wave is drawn as one thin line for each.
const mostLanes = 20

// timeline has its places as percentages of the run's length.
type timeline struct {
	Ticks    []mark
	Controls []lane
	Waves    []waveLanes
}

type mark struct {
	At    float64
	Label string
}

type lane struct {
	Name, State, Label string
	Left, Width        float64
}

type waveLanes struct {
	lane
	Lanes []lane
	// Strokes draws a large wave, in a box that is 100 wide and Lines high.
	Strokes []stroke
	Lines   int
}

// stroke is an SVG path through the clusters of one state.
type stroke struct{ State, Path string }

type timeAxis struct{ start, end time.Time }

func (a timeAxis) at(t time.Time) float64 {
	return min(max(100*float64(t.Sub(a.start))/float64(a.end.Sub(a.start)), 0), 100)
}

func (a timeAxis) lane(name, state string, began, ended time.Time) lane {
	return lane{Name: name, State: state, Label: span(ended.Sub(began)), Left: a.at(began), Width: a.at(ended) - a.at(began)}
}

// ticks stand at round times, at most seven of them.
func (a timeAxis) ticks() (ticks []mark) {
	const most, day = 7, 24 * time.Hour
	length := a.end.Sub(a.start)
	step := (length/most + day).Truncate(day)
	steps := []time.Duration{
		time.Second, 2 * time.Second, 5 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute,
		5 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	}
	if i := slices.IndexFunc(steps, func(s time.Duration) bool { return length < most*s }); i >= 0 {
		step = steps[i]
	}
	layout := "15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	} else if length > day {
		layout = "Jan 2 15:04"
	}
	for t := a.start.Truncate(step).Add(step); t.Before(a.end); t = t.Add(step) {
		ticks = append(ticks, mark{a.at(t), t.UTC().Format(layout)})
	}
	return ticks
}

func inWave(clusters []*reported, wave string) []*reported {
	return slices.DeleteFunc(slices.Clone(clusters), func(c *reported) bool { return c.Wave != wave })
}

func writtenTo(clusters []*reported) []*reported {
	return slices.DeleteFunc(slices.Clone(clusters), func(c *reported) bool { return c.began.IsZero() })
}

func spanOf(clusters []*reported) (began, ended time.Time) {
	if clusters = writtenTo(clusters); len(clusters) == 0 {
		return began, ended
	}
	return slices.MinFunc(clusters, func(a, b *reported) int { return a.began.Compare(b.began) }).began,
		slices.MaxFunc(clusters, func(a, b *reported) int { return a.ended.Compare(b.ended) }).ended
}

func (r Report) timeline(clusters []*reported) timeline {
	// Changes can outlive a run that was terminated.
	_, lastChange := spanOf(clusters)
	axis := timeAxis{r.StartedAt, slices.MaxFunc([]time.Time{cmp.Or(r.ClosedAt, r.Now), lastChange, r.StartedAt.Add(time.Second)}, time.Time.Compare)}
	t := timeline{Ticks: axis.ticks()}
	for _, c := range r.Controls[max(0, len(r.Controls)-mostLanes):] {
		t.Controls = append(t.Controls, lane{Name: joined(" ", c.Action, c.Target), Label: "by " + c.By, Left: axis.at(c.At)})
	}
	waves := r.Waves
	if len(inWave(clusters, "")) > 0 {
		waves = append(slices.Clone(waves), model.WaveProgress{}) // an earlier release's changes do not name theirs
	}
	for _, wave := range waves {
		if members := inWave(clusters, wave.Name); len(members)+wave.Counts.Total > 0 {
			t.Waves = append(t.Waves, axis.wave(wave, writtenTo(members), r.Open))
		}
	}
	return t
}

func (a timeAxis) wave(wave model.WaveProgress, written []*reported, open bool) waveLanes {
	w := waveLanes{lane: lane{Name: cmp.Or(wave.Name, "wave not recorded"), Label: waveState(wave, open)}}
	if len(written) > mostLanes {
		w.Strokes, w.Lines = a.strokes(written), len(written)
		written = slices.DeleteFunc(worstClustersFirst(written), func(c *reported) bool { return c.State == model.Changed })
	}
	for _, c := range written[:min(len(written), mostLanes)] {
		l := a.lane(c.Name, stateWord(c.State), c.began, c.ended)
		l.Label = joined(", ", onlyIf(c.State != model.Changed, l.State), l.Label)
		w.Lanes = append(w.Lanes, l)
	}
	return w
}

// strokes has the gravest state last, so that it is drawn on top.
func (a timeAxis) strokes(clusters []*reported) (strokes []stroke) {
	for _, state := range slices.Backward(worstFirst) {
		var path strings.Builder
		for line, c := range clusters {
			if c.State == state {
				fmt.Fprintf(&path, "M%.2f %dH%.2f", a.at(c.began), line, a.at(c.ended))
			}
		}
		if path.Len() > 0 {
			strokes = append(strokes, stroke{stateWord(state), path.String()})
		}
	}
	return strokes
}
