package text

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Escaping returns a writer that spells control and invisible formatting characters,
// other than line feeds and tabs, as \uXXXX. JSON that passes through it keeps its meaning,
// and cannot steer a terminal. Each write must hold whole characters.
func Escaping(w io.Writer) io.Writer { return escaper{w} }

type escaper struct{ w io.Writer }

func (e escaper) Write(data []byte) (int, error) {
	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		if r == '\n' || r == '\t' || !unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			escaped = utf8.AppendRune(escaped, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	if _, err := e.w.Write(escaped); err != nil {
		return 0, err
	}
	return len(data), nil
}
