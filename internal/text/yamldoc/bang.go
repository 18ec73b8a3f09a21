package yamldoc

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

type position struct{ line, column int }

// bangs finds each "!" in the file, at its position as the parser counts it.
func bangs(data []byte) map[position]bool {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the parser reports what is malformed
	found, at := map[position]bool{}, position{line: 1}
	for _, r := range strings.ReplaceAll(string(decoded), "\r\n", "\n") {
		at.column++
		switch r {
		case '\n', '\r', '\u0085', '\u2028', '\u2029':
			at = position{line: at.line + 1}
		case '!':
			found[at] = true
		}
	}
	return found
}

// LostBang reports whether the value was typed after a lone "!", which YAML takes for a tag and drops.
func (v *Value) LostBang() bool {
	return v.Written() && v.doc.bangs[position{v.node.Line, v.node.Column}]
}
