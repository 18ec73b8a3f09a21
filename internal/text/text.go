// Package text escapes, shortens and formats words for output, and reads ages such as 7d.
package text

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Line makes s safe to print as one line of a terminal or a log.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, s)
}

// ShellWord quotes s as one word of a shell line.
func ShellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Markdown makes s one line that renders as itself.
func Markdown(s string) string {
	var escaped strings.Builder
	for _, r := range Line(s) {
		if strings.ContainsRune("\\`*_[]<>|~&#", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

// Clip shortens s to at most limit bytes, and marks the cut.
func Clip(s string, limit int) string {
	const mark = "…"
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(mark)], "") + mark
}

// List joins the first few items, and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Count writes "1 cluster" or "2 clusters".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// UTC writes a time to the minute, as in "2026-03-31 22:00 UTC".
func UTC(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }
