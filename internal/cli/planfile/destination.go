package planfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Clear readies a path for a new plan. It removes an earlier plan there, which would pass
// for the new one if planning failed, and refuses a path that no plan should be written to.
func Clear(path string) (removed bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err := os.Stat(filepath.Dir(path))
		return false, err
	case err != nil:
		return false, err
	case !info.Mode().IsRegular():
		return false, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes))
	if err := errors.Join(err, file.Close()); err != nil {
		return false, err
	}
	if len(content) == 0 {
		return false, nil // as mktemp leaves it
	}
	if !Resembles(content) {
		return false, fmt.Errorf("%s is not a saved plan, and the plan would replace it; name another file, or delete that one", path)
	}
	return true, os.Remove(path)
}

// Write puts the whole content at the path, or nothing. Only its owner can read it, as it holds the fleet's settings.
func Write(path string, content []byte) error {
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, err = partial.Write(content)
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
