package glob

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzMatchAgreesWithARegularExpression(f *testing.F) {
	for _, seed := range [][2]string{{"shop-*", "shop-eu"}, {"*a*b", "aab"}, {"?", "東"}, {"a*", "*a"}, {"**?", ""}, {"[a]", "a"}, {"*/?", "x/\n"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, name string) {
		got := Match(pattern, name)
		expression, err := regexp.Compile(`(?s)^` + strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `\?`, `.`).Replace(regexp.QuoteMeta(pattern)) + `$`)
		if err == nil && utf8.ValidString(name) {
			require.Equal(t, expression.MatchString(name), got)
		}
	})
}
