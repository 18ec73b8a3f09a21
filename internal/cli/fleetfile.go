package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/planfile"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/yamldoc"
)

// fleetFile is the file that the command read, kept to give a later error its line.
type fleetFile struct {
	label   string
	content bytes.Buffer
}

func (a *app) readFleet(path string) (fleet.Fleet, error) {
	file, label, err := a.open(path)
	if err != nil {
		return fleet.Fleet{}, err
	}
	defer file.Close()
	a.file = fleetFile{label: label}
	f, err := fleet.Read(label, io.TeeReader(file, &a.file.content))
	if err != nil && planfile.Resembles(a.file.content.Bytes()) {
		return f, fmt.Errorf("%s: this is a saved plan, and not a fleet file; to run it, leave out -f: `starter apply %s`", label, text.ShellWord(path))
	}
	if err != nil {
		return f, err
	}
	return f, checkSize(f)
}

// locate rewrites an error about places in the file as "name:line: cause".
func (f *fleetFile) locate(err error) error {
	misfits, ok := errors.AsType[observe.Misfits](err)
	if !ok {
		return err
	}
	doc, unreadable := yamldoc.Read(f.label, bytes.NewReader(f.content.Bytes()))
	if unreadable != nil {
		return err
	}
	for _, misfit := range misfits {
		doc.Root().Blame(misfit.Path, misfit.Cause)
	}
	return doc.Err()
}

// writeFleet writes a fleet file, which is as valid in JSON as in YAML.
func (a *app) writeFleet(f fleet.Fleet) error {
	file, err := fleet.Marshal(f)
	if err != nil {
		return err
	}
	if !a.wants("json") {
		_, err = text.Escaping(a.console.Out).Write(file) // such characters stand in double quotes, where YAML reads the escapes
		return err
	}
	var object map[string]any
	if err := yaml.Unmarshal(file, &object); err != nil {
		return err
	}
	return a.console.JSON(object)
}
