// Package yamldoc reads a YAML or JSON file strictly, and reports everything
// that is wrong with it at once, each problem as "file:line: cause".
//
// A Value's accessors never fail. They record a problem on the document and
// return a zero value, so a reader walks the whole file and then calls Err.
package yamldoc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a document.
const (
	MaxBytes = 1 << 20
	maxDepth = 32
	// maxShown keeps a file that is wrong throughout from flooding the terminal.
	maxShown = 100
)

// Document is a parsed file and the problems found in it so far.
type Document struct {
	name     string
	root     *Value
	problems []problem
	bangs    map[position]bool
}

type problem struct {
	line  int
	cause string
}

// Read parses the one document in r. The name is used in messages only.
func Read(name string, r io.Reader) (*Document, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s: the file is larger than the limit of 1 MiB", name)
	}
	doc := &Document{name: name, bangs: bangs(data)}
	node := doc.parse(data)
	if node == nil {
		return nil, doc.Err()
	}
	tree := builder{doc: doc, aliasBudget: MaxBytes}
	doc.root = tree.build(node, "the file", 0, false)
	if tree.stopped {
		return nil, doc.Err()
	}
	return doc, nil
}

// Root returns the document's top value.
func (d *Document) Root() *Value { return d.root }

// Err returns every problem recorded, one a line in the file's order, or nil.
func (d *Document) Err() error {
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	seen := map[problem]bool{} // an anchor's fault is met once for each alias
	for _, p := range d.problems {
		if !seen[p] && len(errs) < maxShown {
			errs = append(errs, errors.New(d.describe(p)))
		}
		seen[p] = true
	}
	if more := len(seen) - len(errs); more > 0 {
		errs = append(errs, fmt.Errorf("%s: and %d more problems", d.name, more))
	}
	return errors.Join(errs...)
}

func (d *Document) describe(p problem) string {
	if p.line == 0 {
		return d.name + ": " + p.cause
	}
	return fmt.Sprintf("%s:%d: %s", d.name, p.line, p.cause)
}

func (d *Document) report(line int, format string, args ...any) {
	d.problems = append(d.problems, problem{line, fmt.Sprintf(format, args...)})
}

// parse returns the only document's content, or nil after reporting why there
// is none. A stray "---" with nothing under it is not a document.
func (d *Document) parse(data []byte) *yaml.Node {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var content *yaml.Node
	for {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			if content == nil {
				d.report(0, "the file is empty")
			}
			return content
		case err != nil:
			d.reportSyntax(err, data)
			return nil
		case node.Content[0].Tag == nullTag && node.Content[0].Value == "":
		case content != nil:
			d.report(node.Line, "a second YAML document starts here; a file holds only one")
			return nil
		default:
			content = node.Content[0]
		}
	}
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// syntaxHints puts the parser's commonest complaints in a writer's terms.
var syntaxHints = map[string]string{
	"did not find expected alphabetic or numeric character": "put text that starts with * or & in quotes",
	"found character that cannot start any token":           "indent with spaces, not tabs, and put text that starts with @, % or > in quotes",
	"mapping values are not allowed in this context":        `check the indentation, and put text that holds ": " in quotes`,
	"did not find expected comment or line break":           "put text that starts with > or | in quotes",
	"found an indentation indicator equal to 0":             "put text that starts with > or | in quotes",
	"did not find expected ',' or '}'":                      "inside { }, put text that holds a comma, a bracket or a brace in quotes",
	"did not find expected ',' or ']'":                      "inside [ ], put text that holds a comma, a bracket or a brace in quotes",
	"found unknown escape character":                        "put text that holds a backslash in single quotes",
	"did not find expected key":                             "check the indentation and the quotes from here on",
	"invalid leading UTF-8 octet":                           "save the file as UTF-8",
	"invalid trailing UTF-8 octet":                          "save the file as UTF-8",
	"incomplete UTF-8 octet sequence":                       "save the file as UTF-8",
	"control characters are not allowed":                    "save the file as UTF-8 text",
}

// pastedMarks come along with text from a web page, and the parser's complaint does not name them.
var pastedMarks = map[string]string{
	"\u00a0": "a no-break space; replace each with a plain space",
	"```":    "a Markdown code fence; remove it",
}

func (d *Document) reportSyntax(err error, data []byte) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // zero where the parser names none
	cause := strings.TrimSpace(parts[2])
	if hint, ok := syntaxHints[cause]; ok {
		cause += "; " + hint
	}
	d.report(line, "not valid YAML: %s", cause)
	for pasted, what := range pastedMarks {
		if before, _, found := bytes.Cut(data, []byte(pasted)); found {
			d.report(1+bytes.Count(before, []byte("\n")), "this line has %s", what)
		}
	}
}
