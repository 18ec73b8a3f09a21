package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/gofrs/flock"
	sqliteschema "go.temporal.io/server/schema/sqlite"
)

const (
	formatFile   = "format.json"
	formatDraft  = formatFile + ".new"
	databaseFile = "temporal.db"
)

// format says which releases can open a data folder.
type format struct {
	Format           int             `json:"format"`
	TemporalSchema   *semver.Version `json:"temporalSchema"`
	VisibilitySchema *semver.Version `json:"visibilitySchema"`
}

var currentFormat = format{
	Format:           1,
	TemporalSchema:   semver.MustParse(sqliteschema.Version),
	VisibilitySchema: semver.MustParse(sqliteschema.VisibilityVersion),
}

func (f format) String() string {
	return fmt.Sprintf("format %d with Temporal schemas %s and %s", f.Format, f.TemporalSchema, f.VisibilitySchema)
}

func (f format) newerThan(other format) bool {
	return f.Format > other.Format ||
		f.TemporalSchema.GreaterThan(other.TemporalSchema) ||
		f.VisibilitySchema.GreaterThan(other.VisibilitySchema)
}

// folder is a data folder that this process holds until it closes it or dies.
type folder struct {
	path string
	lock *flock.Flock
	// used says that a start has finished here before, so the database must be there.
	used bool
}

// openFolder locks the folder and checks its format, changing nothing that is in it.
func openFolder(path string) (*folder, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder: %w", err)
	}
	f := &folder{path: path, lock: flock.New(path, flock.SetFlag(os.O_RDONLY))}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder %s: %w", path, err)
	}
	if !locked {
		return nil, fmt.Errorf("the data folder %s is in use by another standalone: stop that one, or choose another folder with --data", path)
	}
	if err := f.checkFormat(); err != nil {
		return nil, errors.Join(err, f.close())
	}
	return f, nil
}

func (f *folder) close() error { return f.lock.Unlock() }

func (f *folder) file(name string) string { return filepath.Join(f.path, name) }

func (f *folder) checkFormat() error {
	text, err := os.ReadFile(f.file(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return f.checkEmpty()
	}
	if err != nil {
		return err
	}
	found := format{TemporalSchema: &semver.Version{}, VisibilitySchema: &semver.Version{}}
	if err := json.Unmarshal(text, &found); err != nil || found.Format < 1 || found.TemporalSchema == nil || found.VisibilitySchema == nil {
		return fmt.Errorf("%s is damaged, or was written by a newer Refit: restore the folder from a backup, or run that release; nothing was changed", f.file(formatFile))
	}
	if found.newerThan(currentFormat) {
		return fmt.Errorf("the data folder %s was written by a newer Refit (%s; this one reads up to %s): run that release, or choose another folder with --data; nothing was changed", f.path, found, currentFormat)
	}
	f.used = true
	// SQLite would take an empty file for a new database, and delete the journal beside it.
	info, err := os.Stat(f.file(databaseFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return f.lostDatabase("is missing or empty")
	}
	return err
}

func (f *folder) lostDatabase(how string) error {
	return fmt.Errorf("%s %s, though this folder has been used: restore the folder from a backup. "+
		"To start afresh, without its runs, schedules and the saved settings of any disabled add-on, move the folder away; nothing was changed", f.file(databaseFile), how)
}

// checkEmpty refuses a folder with other files in it, as after `--data .`, since claim would change its permissions.
func (f *folder) checkEmpty() error {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	ours := []string{formatDraft, "lost+found", ".DS_Store"}
	if _, err := os.Stat(f.file(formatDraft)); err == nil { // a first start was cut short
		ours = append(ours, databaseFile, databaseFile+"-journal")
	}
	for _, entry := range entries {
		if entry.Name() == databaseFile && !slices.Contains(ours, databaseFile) {
			return fmt.Errorf("%s has %s but no %s: restore that from a backup, or choose another folder with --data", f.path, databaseFile, formatFile)
		}
		if !slices.Contains(ours, entry.Name()) {
			return fmt.Errorf("%s holds %q and no %s, so it is not a Refit data folder: give --data a new or empty one", f.path, entry.Name(), formatFile)
		}
	}
	return nil
}

// prepare brings the folder to this release's format. A used folder is marked before its
// migration, so that an older release never opens a database that has moved on. A new
// one is marked afterwards, so that a marked folder always has a database.
func (f *folder) prepare(ctx context.Context) error {
	mark := func() error { return os.Rename(f.file(formatDraft), f.file(formatFile)) }
	migrate := func() error {
		if err := f.migrate(ctx); err != nil {
			return fmt.Errorf("cannot open %s: %w", f.file(databaseFile), err)
		}
		return nil
	}
	steps := []func() error{f.claim, migrate, mark}
	if f.used {
		steps = []func() error{func() error { return f.checkDatabase(ctx) }, f.claim, mark, migrate}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// claim makes the folder private, and writes the draft of its format file.
func (f *folder) claim() error {
	if err := os.Chmod(f.path, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder private: %w", err)
	}
	text, err := json.MarshalIndent(currentFormat, "", "  ")
	if err != nil {
		return err
	}
	draft, err := os.OpenFile(f.file(formatDraft), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(append(text, '\n'))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	// SQLite gives its journal the permissions of the database.
	database, err := os.OpenFile(f.file(databaseFile), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return database.Close()
}
