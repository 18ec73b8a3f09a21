package yamldoc

import "bytes"

type position struct{ line, column int }

// bangs finds each "!" in UTF-8 text, at its position as the parser counts it.
func bangs(data []byte) map[position]bool {
	found, at := map[position]bool{}, position{line: 1}
	for _, r := range string(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		at.column++
		switch r {
		case '\n':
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
