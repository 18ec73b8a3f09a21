package transport

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzTextIsOneShortLineWithoutTheSecret(f *testing.F) {
	f.Add("refused\r\n\x1b[31m", " and more")
	f.Add(strings.Repeat("é", maxText-3), "<html>")
	const secret = "planted+4711"
	f.Fuzz(func(t *testing.T, before, after string) {
		line := Text(before+secret+after, secret)
		require.NotContains(t, line, secret)
		require.LessOrEqual(t, utf8.RuneCountInString(line), maxText)
		require.False(t, strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }))
	})
}
