// Package expect compiles and evaluates a check's CEL expression.
package expect

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
)

const (
	maxLength  = 2000
	maxNesting = 32
	// costLimit is what Kubernetes allows one expression.
	costLimit = 1_000_000
)

// The errors of Holds that callers tell apart.
var (
	ErrMissingField = errors.New("the object has no such field")
	ErrTooCostly    = errors.New("the expression takes more than the limit of 1,000,000 steps")
	ErrNotBoolean   = errors.New("the expression gives neither true nor false")
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(
		cel.Variable("self", cel.DynType),
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.ExtendedValidations(),
		cel.ParserRecursionLimit(maxNesting),
	)
})

// Expression is compiled, and safe for concurrent use.
type Expression struct {
	source  string
	program cel.Program
}

// Compile reads an expression in which the object is self.
func Compile(source string) (*Expression, error) {
	if len(source) > maxLength {
		return nil, fmt.Errorf("it is longer than %d bytes", maxLength)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(source)
	if problems := issues.Errors(); len(problems) > 0 {
		return nil, describe(problems[0])
	}
	if result := tree.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it gives a value of type %s, and must give true or false", result)
	}
	program, err := env.Program(tree, cel.CostLimit(costLimit))
	if err != nil {
		return nil, err
	}
	return &Expression{source, program}, nil
}

func describe(problem *cel.Error) error {
	message := strings.TrimSuffix(problem.Message, " (in container '')")
	if strings.HasPrefix(message, "undeclared reference") {
		message += "; start a field with self, as in self.status.phase"
	}
	if column := problem.Location.Column(); column >= 0 {
		return fmt.Errorf("%s (column %d)", message, column+1)
	}
	return errors.New(message)
}

func (e *Expression) String() string { return e.source }

// Mentions reports whether the word is in the expression's text.
func (e *Expression) Mentions(word string) bool { return strings.Contains(e.source, word) }

// Holds evaluates the expression. Its error never repeats a value of the object.
func (e *Expression) Holds(object map[string]any) (bool, error) {
	result, _, err := e.program.Eval(map[string]any{"self": object})
	if err != nil {
		return false, e.explain(err)
	}
	holds, ok := result.(types.Bool)
	if !ok {
		return false, ErrNotBoolean
	}
	return bool(holds), nil
}

// explain rewords CEL's errors, which can quote the data that they met.
func (e *Expression) explain(err error) error {
	if _, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		return ErrTooCostly
	}
	message := err.Error()
	field, missing := strings.CutPrefix(message, "no such key: ")
	switch {
	case missing && e.Mentions(field):
		return fmt.Errorf("%w: %s; Kubernetes leaves out what is zero or empty, so write .?%[2]s.orValue(…)", ErrMissingField, field)
	case missing:
		return ErrMissingField
	case strings.HasPrefix(message, "no such overload"):
		return errors.New("the expression mixes values of different types; to mix whole numbers with fractions, use double()")
	case strings.HasPrefix(message, "index out of bounds"):
		return errors.New("an index is past the end of a list")
	case strings.HasSuffix(message, "by zero"):
		return errors.New("the expression divides by zero")
	}
	return errors.New("a function or conversion in the expression failed on the object's value")
}
