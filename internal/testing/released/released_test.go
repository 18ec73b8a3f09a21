package released

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLosses(t *testing.T) {
	const earlier = `{"labels": {"a": "1"}, "waves": [1], "url": "x"}`
	for later, want := range map[string][]string{
		`{"labels": {"a": "1", "b": "2"}, "waves": [1], "url": "y", "new": true}`: nil,
		`{"labels": "a=1", "waves": [1]}`:                                         {".labels was map[a:1], and is a=1"},
		`{"labels": {"a": 1}, "waves": [1]}`:                                      {".labels.a was 1, and is 1"},
		`{"labels": {"a": "1"}}`:                                                  {".waves was [1], and is <nil>"},
		`{"labels": {"a": "1"}, "waves": [2]}`:                                    {".waves[0] was 1, and is 2"},
	} {
		assert.Equal(t, want, Losses([]byte(earlier), []byte(later), "url"), later)
	}
}
