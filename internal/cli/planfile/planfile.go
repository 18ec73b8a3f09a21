// Package planfile reads and writes saved plans.
package planfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

const (
	// MaxBytes is the limit on a plan file.
	MaxBytes = 32 << 20
	version  = 1
	kind     = "savedPlan"
)

// File is a saved plan. Its JSON names are kept for good.
type File struct {
	Version int       `json:"version"`
	Kind    string    `json:"kind"`
	SavedAt time.Time `json:"savedAt"`
	SavedBy string    `json:"savedBy"`
	// Checksum covers all else, whatever the spacing and the order of keys. It catches accidental edits, and is not a signature.
	Checksum string          `json:"checksum,omitempty"`
	Fleet    fleet.Fleet     `json:"fleet"`
	Plan     model.SavedPlan `json:"plan"`
}

// Input starts the plan's run.
func (f File) Input() model.RolloutInput {
	f.Plan.ID = f.Checksum
	return model.RolloutInput{Fleet: f.Fleet, Saved: &f.Plan}
}

// Marshal fills in the version, the kind and the checksum.
func Marshal(f File) ([]byte, error) {
	f.Version, f.Kind, f.Checksum = version, kind, ""
	unsealed, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	fields, err := decode(unsealed)
	if err != nil {
		return nil, err
	}
	_, f.Checksum = canonical(fields)

	var content bytes.Buffer
	encoder := json.NewEncoder(text.Escaping(&content))
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(f); err != nil {
		return nil, err
	}
	if content.Len() > MaxBytes {
		return nil, fmt.Errorf("the plan would be larger than the limit of %d MiB; split the fleet file", MaxBytes>>20)
	}
	return content.Bytes(), nil
}

// Read reads a saved plan. The name is used in messages only.
func Read(name string, r io.Reader) (File, error) {
	content, err := io.ReadAll(io.LimitReader(asUTF8(r), MaxBytes+1))
	var f File
	if err == nil {
		f, err = parse(name, content)
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

func asUTF8(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

const saveAgain = "save it again with `starter plan -f FILE --out PLAN`"

func parse(name string, content []byte) (f File, err error) {
	if len(content) > MaxBytes {
		return f, fmt.Errorf("the file is larger than the limit of %d MiB for a saved plan", MaxBytes>>20)
	}
	fields, err := decode(content)
	if err != nil || fields["kind"] != kind {
		return f, notAPlan(name, content, fields, err)
	}
	written, _ := fields["version"].(json.Number)
	if number, _ := written.Int64(); number > version {
		return f, fmt.Errorf("the plan has version %d, and this starter reads only version %d: upgrade starter, or %s", number, version, saveAgain)
	}
	claimed := fields["checksum"]
	delete(fields, "checksum")
	body, checksum := canonical(fields)
	if claimed != checksum {
		return f, errors.New("the plan was edited or damaged after it was saved, as its checksum does not match: " + saveAgain)
	}
	// A key that this release does not know may restrict the run, so it cannot be passed over.
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return f, fmt.Errorf("a newer starter saved the plan (%w): upgrade starter, or %s", err, saveAgain)
	}
	f.Checksum = checksum
	return f, f.Fleet.Validate()
}

// notAPlan says what the content is instead.
func notAPlan(name string, content []byte, fields map[string]any, syntax error) error {
	const howToSave = "`starter plan -f FILE --out PLAN` saves one"
	opensObject := bytes.HasPrefix(bytes.TrimSpace(content), []byte("{"))
	switch {
	case len(bytes.TrimSpace(content)) == 0:
		return errors.New("the file is empty, and not a saved plan; " + howToSave)
	case !Resembles(content) && fleetKey.Match(content):
		return fmt.Errorf("this is a fleet file, and not a saved plan; to roll it out, run `starter apply -f %s`", text.ShellWord(name))
	case fields["kind"] == "plan":
		return errors.New("this is the output of `plan --output json`, and not a saved plan; " + howToSave)
	case opensObject && errors.Is(syntax, io.ErrUnexpectedEOF):
		return errors.New("the plan is damaged, as it is cut short: " + saveAgain)
	case syntax != nil && Resembles(content):
		return fmt.Errorf("the plan is damaged (%w): %s", syntax, saveAgain)
	}
	return errors.New("this is not a saved plan; " + howToSave)
}

var (
	planKind = regexp.MustCompile(`"kind"\s*:\s*"` + kind + `"`)
	fleetKey = regexp.MustCompile(`\btargets["']?\s*:`)
)

// Resembles reports whether the content, or the start of it, is that of a saved plan, sound or not.
func Resembles(content []byte) bool {
	content, _ = io.ReadAll(asUTF8(bytes.NewReader(content))) // what could be decoded will do
	return planKind.Match(content)
}

// decode keeps each number's digits.
func decode(content []byte) (fields map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows its end")
	}
	return fields, nil
}

// canonical is the fields with sorted keys and no spacing, and the checksum of that.
func canonical(fields map[string]any) (body []byte, checksum string) {
	body, _ = json.Marshal(fields) // they came from JSON
	sum := sha256.Sum256(body)
	return body, hex.EncodeToString(sum[:])
}
