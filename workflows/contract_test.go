package workflows

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Rules and words are outside the replay contract. This builds the replay test
// again with a planner that panics and with every sentence made the same, and runs it.
func TestRecordedRunsOutliveThePlannerAndTheWording(t *testing.T) {
	t.Parallel()
	o := overlay{t: t, dir: t.TempDir(), Replace: map[string]string{}}
	require.Greater(t, o.rewrite(breakFunctions, "../internal/plan", "../internal/plan/calendar"), 50)
	require.Greater(t, o.rewrite(flattenSentences, "internal/change", "internal/rollout", "internal/flow", "internal/drift", "../internal/model"), 100)

	listing, err := json.Marshal(o)
	require.NoError(t, err)
	path := filepath.Join(o.dir, "overlay.json")
	require.NoError(t, os.WriteFile(path, listing, 0o600))
	output, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", path, "-vet=off", "-count=1", "-run", "^TestReleasedHistories$", ".").CombinedOutput()
	require.NoError(t, err, "%.5000s", output)
	require.NotContains(t, string(output), "no tests to run")
}

// overlay is the go command's file of sources to use in place of others.
type overlay struct {
	t       *testing.T
	dir     string
	Replace map[string]string
}

// rewrite applies edit to each node of the packages' sources, and counts the nodes that it changed.
func (o overlay) rewrite(edit func(ast.Node) bool, packages ...string) (edits int) {
	for _, dir := range packages {
		sources, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(o.t, err)
		for _, source := range sources {
			if strings.HasSuffix(source, "_test.go") {
				continue
			}
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, source, nil, parser.ParseComments)
			require.NoError(o.t, err)
			for node := range ast.Preorder(file) {
				if edit(node) {
					edits++
				}
			}
			var rewritten bytes.Buffer
			require.NoError(o.t, format.Node(&rewritten, positions, file))
			original, err := filepath.Abs(source)
			require.NoError(o.t, err)
			o.Replace[original] = filepath.Join(o.dir, strconv.Itoa(len(o.Replace))+".go")
			require.NoError(o.t, os.WriteFile(o.Replace[original], rewritten.Bytes(), 0o600))
		}
	}
	return edits
}

func breakFunctions(node ast.Node) bool {
	function, ok := node.(*ast.FuncDecl)
	if ok {
		call := &ast.CallExpr{Fun: ast.NewIdent("panic"), Args: []ast.Expr{&ast.BasicLit{Kind: token.STRING, Value: `"a replay asked the planner"`}}}
		function.Body.List = append([]ast.Stmt{&ast.ExprStmt{X: call}}, function.Body.List...)
	}
	return ok
}

// flattenSentences takes any text with two spaces for a sentence. The format verb leaves out the arguments too.
func flattenSentences(node ast.Node) bool {
	literal, ok := node.(*ast.BasicLit)
	if ok = ok && literal.Kind == token.STRING && strings.Count(literal.Value, " ") > 1; ok {
		literal.Value = `"words%.0[1]s"`
	}
	return ok
}
