package render

import (
	"encoding/csv"
	"strings"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/text"
)

// Sheet is rows under a heading, which is the first of them.
type Sheet [][]string

// CSV escapes the cells that a spreadsheet would take for formulas.
func (s Sheet) CSV() console.Page {
	var out strings.Builder
	rows := each(s, func(row []string) []string { return each(row, text.CSVCell) })
	_ = csv.NewWriter(&out).WriteAll(rows) // a Builder takes every write
	return verbatim(out.String())
}

// Markdown is a table whose cells render as they are.
func (s Sheet) Markdown() console.Page {
	var out strings.Builder
	for i, row := range s {
		out.WriteString("| " + strings.Join(each(row, text.Markdown), " | ") + " |\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return verbatim(out.String())
}

// withoutEmptyEnd drops the last column if no row has anything in it.
func (s Sheet) withoutEmptyEnd() Sheet {
	last := len(s[0]) - 1
	for _, row := range s[1:] {
		if row[last] != "" {
			return s
		}
	}
	return each(s, func(row []string) []string { return row[:last] })
}
