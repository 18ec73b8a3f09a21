package text

import "strings"

// CSVCell makes s one line that a spreadsheet shows as text, and never runs as a formula.
func CSVCell(s string) string {
	s = Line(s)
	if start := strings.TrimSpace(s); start != "" && strings.ContainsRune("=+-@＝＋－＠", []rune(start)[0]) {
		return "'" + s
	}
	return s
}
