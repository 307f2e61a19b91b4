package filter

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.einride.tech/aip/filtering"
	expr "google.golang.org/genproto/googleapis/api/expr/v1alpha1"
)

var errUnordered = errors.New("only =, != and : compare this field")

// grammar turns AIP-160 text into a T.
type grammar[T any] struct {
	// examples are comparisons to show to someone who got the syntax wrong.
	examples   string
	everything T
	and, or    func(a, b T) T
	not        func(T) T
	// compare gets one of =, :, <, <=, > and >=.
	compare func(field, operator, value string) (T, error)
}

func (g grammar[T]) parse(text string) (none T, _ error) {
	if strings.TrimSpace(text) == "" {
		return g.everything, nil
	}
	// The parser backtracks, at a cost that grows with nesting.
	if strings.Count(text, "(") > 32 {
		return none, errors.New("use at most 32 pairs of parentheses")
	}
	var parser filtering.Parser
	parser.Init(text)
	parsed, err := parser.Parse()
	if err != nil {
		return none, g.syntaxError()
	}
	return g.build(parsed.GetExpr())
}

func (g grammar[T]) syntaxError() error {
	return fmt.Errorf("write comparisons such as %s, joined by AND, OR and NOT, "+
		"and quote every key and value that has more than letters in it", g.examples)
}

func (g grammar[T]) build(e *expr.Expr) (none T, _ error) {
	function, args := e.GetCallExpr().GetFunction(), e.GetCallExpr().GetArgs()
	if function == filtering.FunctionNot && len(args) == 1 {
		inner, err := g.build(args[0])
		return g.not(inner), err
	}
	if len(args) != 2 {
		return none, g.syntaxError()
	}
	switch function {
	case filtering.FunctionAnd, filtering.FunctionFuzzyAnd:
		return g.join(g.and, args[0], args[1])
	case filtering.FunctionOr:
		return g.join(g.or, args[0], args[1])
	case filtering.FunctionNotEquals:
		equal, err := g.comparison(args[0], filtering.FunctionEquals, args[1])
		return g.not(equal), err
	case filtering.FunctionEquals, filtering.FunctionHas, filtering.FunctionLessThan, filtering.FunctionLessEquals,
		filtering.FunctionGreaterThan, filtering.FunctionGreaterEquals:
		return g.comparison(args[0], function, args[1])
	default:
		return none, g.syntaxError()
	}
}

func (g grammar[T]) join(by func(a, b T) T, left, right *expr.Expr) (T, error) {
	a, err := g.build(left)
	if err != nil {
		return a, err
	}
	b, err := g.build(right)
	return by(a, b), err
}

func (g grammar[T]) comparison(left *expr.Expr, operator string, right *expr.Expr) (none T, _ error) {
	field, ok := text(left)
	value, valid := text(right)
	if !ok || !valid {
		return none, g.syntaxError()
	}
	return g.compare(field, operator, value)
}

// text returns a name or a literal as text that Postgres can hold.
func text(e *expr.Expr) (s string, ok bool) {
	switch kind := e.GetExprKind().(type) {
	case *expr.Expr_IdentExpr:
		s, ok = kind.IdentExpr.GetName(), true
	case *expr.Expr_SelectExpr:
		s, ok = text(kind.SelectExpr.GetOperand())
		s += "." + kind.SelectExpr.GetField()
	case *expr.Expr_ConstExpr:
		switch constant := kind.ConstExpr.GetConstantKind().(type) {
		case *expr.Constant_StringValue:
			s, ok = constant.StringValue, true
		case *expr.Constant_Int64Value:
			s, ok = strconv.FormatInt(constant.Int64Value, 10), true
		}
	}
	return s, ok && utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}
