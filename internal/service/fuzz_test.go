package service

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzAnOriginIsASchemeAndAHost(f *testing.F) {
	origin := regexp.MustCompile(`^https?://[^/?#@\r\n]+$`)
	for _, seed := range []string{"http://localhost:8233", "HTTPS://ana:secret@UI.example.com/namespaces?x#y", "localhost:8233", "http://[::1]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		if origins, err := parseOrigins([]string{address}); err == nil {
			assert.Regexp(t, origin, origins[0])
		}
	})
}
