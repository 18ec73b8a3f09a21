// Package promql puts a cluster's name, ID and region into a query, where they stay text.
package promql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Cluster holds what a query can ask for.
type Cluster struct{ Name, ID, Region string }

var (
	// placeholder also matches near misses, such as ${cluster_name}, $cluster and {{cluster}}: sent as they are, they would match no series.
	placeholder = regexp.MustCompile(`\$\{[^}"'` + "`" + `]*\}?|\$\(?(?:cluster|CLUSTER)[\w.]*\)?|(?i:\{\{[\s.]*cluster[\w.\s]*\}\}|\{cluster\.\w+\})`)
	number      = regexp.MustCompile(`^\d+$`)
	// token is a comment, a string in any of the three quotes, a regular expression's operator, or one other character.
	token = regexp.MustCompile(`(?s)#[^\n]*|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|[=!]~|\S|\s+`)
)

// Check says what is wrong with the placeholders of a query. The rest is for the server to parse.
func Check(query string) error {
	_, err := Fill(query, Cluster{"name", "id", "region"})
	return err
}

// Uses reports whether the query has the placeholder, such as ${cluster.id}, outside its comments.
func Uses(query, placeholder string) bool {
	return slices.ContainsFunc(token.FindAllString(query, -1), func(part string) bool {
		return part[0] != '#' && strings.Contains(part, placeholder)
	})
}

// Fill replaces each placeholder, escaped for the string that it stands in.
func Fill(query string, cluster Cluster) (string, error) {
	var filled, bare strings.Builder
	var previous string
	for _, part := range token.FindAllString(query, -1) {
		switch {
		case part[0] == '#' || strings.TrimSpace(part) == "":
			filled.WriteString(part)
			continue
		case !strings.ContainsAny(part[:1], "\"'`"):
			bare.WriteString(part)
		case len(part) == 1:
			return "", fmt.Errorf("a string that starts with %s has no closing quote", part)
		case placeholder.MatchString(part):
			var err error
			if part, err = cluster.fillString(part, previous, query); err != nil {
				return "", err
			}
		}
		filled.WriteString(part)
		previous = part
	}
	if found := placeholder.FindString(bare.String()); found != "" {
		return "", errors.New(`a placeholder must stand inside a string, as in {cluster="${cluster.name}"}`)
	}
	return filled.String(), nil
}

// fillString writes the string anew in double quotes, which can hold any text. previous is the token before it.
func (c Cluster) fillString(literal, previous, query string) (string, error) {
	isPattern := previous == "=~" || previous == "!~"
	isMatched := isPattern || previous == "="
	content, err := unquote(literal)
	if err != nil {
		return "", err
	}
	values := map[string]string{"${cluster.name}": c.Name, "${cluster.id}": c.ID, "${cluster.region}": c.Region}
	content = placeholder.ReplaceAllStringFunc(content, func(found string) string {
		value, known := values[found]
		switch {
		case !known && !isMatched && isGroup(found, query):
			return found
		case !known:
			err = fmt.Errorf("%.40q is not ${cluster.name}, ${cluster.id} or ${cluster.region}%s", found, hint(found))
		case value == "":
			// It would match the series of every cluster that lacks the label.
			err = fmt.Errorf("this cluster has no value for %s; take it out of the query", found)
		case isPattern:
			return regexp.QuoteMeta(value)
		}
		return value
	})
	return strconv.Quote(content), err
}

// isGroup reports whether a reference is label_replace's own: a number, or the name of a group in the query.
func isGroup(reference, query string) bool {
	name := strings.Trim(reference, "${}")
	return number.MatchString(name) || strings.Contains(query, "(?P<"+name+">") || strings.Contains(query, "(?<"+name+">")
}

func hint(found string) string {
	found = strings.ToLower(found)
	for _, field := range []string{"name", "id", "region"} {
		if strings.HasSuffix(strings.TrimRight(found, "}) "), field) {
			return "; did you mean ${cluster." + field + "}?"
		}
	}
	return ""
}

// unquote differs from Go's in that single quotes hold a whole string.
func unquote(literal string) (string, error) {
	quote, rest := literal[0], literal[1:len(literal)-1]
	if quote == '`' {
		return rest, nil
	}
	var content []byte
	for rest != "" {
		r, multibyte, tail, err := strconv.UnquoteChar(rest, quote)
		switch {
		case err != nil:
			return "", fmt.Errorf(`a string has an escape that PromQL does not know, at %.10q; write \\ for a backslash`, rest)
		case multibyte:
			content = append(content, string(r)...)
		default:
			content = append(content, byte(r))
		}
		rest = tail
	}
	return string(content), nil
}
