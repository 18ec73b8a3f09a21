package codec

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzARefusedKeyIsNotRepeated(f *testing.F) {
	const secret = "c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0LXNlYyE"
	f.Add("key1:", "=")
	f.Add("", ",key1:AAAA")
	f.Add("a b:", " ,\r\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + secret + after
		if ring, err := parseKeys(text); err != nil {
			assert.NotContains(t, err.Error(), secret)
		} else {
			assert.Len(t, ring, strings.Count(text, ":"))
		}
	})
}
