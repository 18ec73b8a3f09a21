package model

import "strings"

// HaltNote begins the note of a schedule that a halt has paused.
const HaltNote = "Paused because the rollout halted: "

// runMark comes before the run's ID. A note is never encrypted, so it holds that and not the reason.
const runMark = "see run "

// NoteOfHalt is the note for a run that halted.
func NoteOfHalt(runID string) string { return HaltNote + runMark + runID }

// HaltedRun undoes NoteOfHalt.
func HaltedRun(note string) (runID string, found bool) {
	return strings.CutPrefix(note, HaltNote+runMark)
}
