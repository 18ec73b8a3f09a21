// Package released helps tests hold today's code to what earlier releases stored and printed.
package released

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	// KeysFile holds the REFIT_CODEC_KEYS of the fixtures beside it.
	KeysFile = "codec-keys"
	// PaddingSignal is heard by no workflow. The recorder sends it to make a history long.
	PaddingSignal = "padding"
)

// Folders lists the fixtures of each release.
func Folders(t *testing.T, root string) []string {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(root, "*"))
	if len(folders) == 0 {
		t.Fatalf("%s holds no release", root)
	}
	return folders
}

// Find lists the fixtures that match any of the patterns, in every release's folder.
func Find(t *testing.T, root string, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(root, "*", pattern))
		if len(matches) == 0 {
			t.Fatalf("no release in %s has %s", root, pattern)
		}
		paths = append(paths, matches...)
	}
	return paths
}

// Keys returns the keys that a fixture was recorded with, or nothing if it is not encrypted.
func Keys(t *testing.T, fixture string) string {
	t.Helper()
	keys, err := os.ReadFile(filepath.Join(filepath.Dir(fixture), KeysFile))
	if err != nil && !os.IsNotExist(err) {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(keys))
}

// Losses names each value of the earlier JSON that the later one lacks or has changed.
// Keys may have been added, and those in ignored are not compared.
func Losses(earlier, later []byte, ignored ...string) []string {
	var then, now any
	if err := json.Unmarshal(earlier, &then); err != nil {
		return []string{"the earlier JSON: " + err.Error()}
	}
	if err := json.Unmarshal(later, &now); err != nil {
		return []string{"the later JSON: " + err.Error()}
	}
	return losses("", then, now, ignored)
}

func losses(path string, then, now any, ignored []string) (lost []string) {
	switch then := then.(type) {
	case map[string]any:
		if now, ok := now.(map[string]any); ok {
			for key, value := range then {
				if !slices.Contains(ignored, key) {
					lost = append(lost, losses(path+"."+key, value, now[key], ignored)...)
				}
			}
			return lost
		}
	case []any:
		if now, ok := now.([]any); ok && len(now) == len(then) {
			for i, value := range then {
				lost = append(lost, losses(fmt.Sprintf("%s[%d]", path, i), value, now[i], ignored)...)
			}
			return lost
		}
	default:
		if then == now {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, then, now)}
}
