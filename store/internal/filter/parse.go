package filter

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.einride.tech/aip/filtering"
	expr "google.golang.org/genproto/googleapis/api/expr/v1alpha1"

	pb "berth.dev/berth/gen/berth/v1"
)

var errSyntax = errors.New(`write comparisons such as labels.team = "shop", state != READY or image:"nginx", ` +
	`joined by AND, OR and NOT, and quote every key and value that has more than letters in it`)

// Parse reads a filter. An empty one matches everything.
func Parse(text string) (Filter, error) {
	if strings.TrimSpace(text) == "" {
		return everything{}, nil
	}
	// The parser backtracks, at a cost that grows with nesting.
	if strings.Count(text, "(") > 32 {
		return nil, errors.New("use at most 32 pairs of parentheses")
	}
	var parser filtering.Parser
	parser.Init(text)
	parsed, err := parser.Parse()
	if err != nil {
		return nil, errSyntax
	}
	return build(parsed.GetExpr())
}

func build(e *expr.Expr) (Filter, error) {
	args := e.GetCallExpr().GetArgs()
	switch function := e.GetCallExpr().GetFunction(); {
	case function == filtering.FunctionNot && len(args) == 1:
		inner, err := build(args[0])
		return not{inner}, err
	case len(args) != 2:
		return nil, errSyntax
	case function == filtering.FunctionAnd, function == filtering.FunctionFuzzyAnd, function == filtering.FunctionOr:
		left, err := build(args[0])
		if err != nil {
			return nil, err
		}
		right, err := build(args[1])
		if function == filtering.FunctionOr {
			return or{left, right}, err
		}
		return and{left, right}, err
	case function == filtering.FunctionNotEquals:
		equal, err := comparison(args[0], args[1], false)
		return not{equal}, err
	case function == filtering.FunctionEquals, function == filtering.FunctionHas:
		return comparison(args[0], args[1], function == filtering.FunctionHas)
	default:
		return nil, errors.New("only =, != and : compare things")
	}
}

func comparison(left, right *expr.Expr, has bool) (Filter, error) {
	field, ok := text(left)
	value, valid := text(right)
	if !ok || !valid {
		return nil, errSyntax
	}
	key, isLabel := strings.CutPrefix(field, "labels.")
	switch {
	case isLabel:
		return labelIs{key, newPattern(value)}, nil
	case field == "labels" && has:
		return labelIs{value, newPattern("*")}, nil
	case field == "image", field == "spec.image":
		if has {
			value = "*" + value + "*"
		}
		return imageIs{newPattern(value)}, nil
	case field == "state", field == "status.state":
		if pb.AppServiceStatus_State_value[value] == 0 {
			return nil, fmt.Errorf("%q is not a state; use PENDING, PROGRESSING, READY, DEGRADED, FAILED, DELETING or UNKNOWN", value)
		}
		return stateIs(value), nil
	default:
		return nil, fmt.Errorf("%q is not a field; use labels.KEY, state or image", field)
	}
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
