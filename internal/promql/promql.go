// Package promql fills in the variables of a canary's query, so that their values stay text.
package promql

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Variables are what a query can say about a canary.
type Variables struct {
	Namespace, App, Service string
	// Pods and StablePods become patterns that match exactly these names.
	Pods, StablePods []string
}

var (
	// token matches a comment, a string in each kind of quotes, or else what may stand only in one of those.
	token = regexp.MustCompile("(?s)#[^\n]*|\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'|`[^`]*`|[\"'`$]")
	// variable leaves alone the $ that ends a pattern, and the $1 of label_replace.
	variable = regexp.MustCompile(`\$(\$|[a-zA-Z_]\w*|\{[a-zA-Z_]\w*\})`)
	// plain text means only itself, in any kind of string and in a pattern. Kubernetes allows nothing else in these names.
	plain = regexp.MustCompile(`^[-a-z0-9]*$`)
)

// Check says why a query cannot be filled in, or returns nil. Whether it is PromQL is for Prometheus to say.
func Check(query string) error {
	_, err := Fill(query, Variables{})
	return err
}

// Fill returns the query with its variables' values. They can stand only inside quotes,
// as a name such as shop-1 would anywhere else be read as a subtraction.
func Fill(query string, v Variables) (filled string, err error) {
	filled = token.ReplaceAllStringFunc(query, func(text string) string {
		switch {
		case text[0] == '#' || err != nil:
		case text == "$":
			err = errors.New(`has a $ outside quotes; write a variable as in pod=~"$pods"`)
		case len(text) == 1:
			err = fmt.Errorf("has a %s that is never closed", text)
		default:
			text, err = v.fill(text)
		}
		return text
	})
	return filled, err
}

func (v Variables) fill(quoted string) (filled string, err error) {
	filled = variable.ReplaceAllStringFunc(quoted, func(use string) string {
		if use == "$$" {
			return "$"
		}
		names, known := map[string][]string{
			"namespace": {v.Namespace}, "app": {v.App}, "service": {v.Service}, "pods": v.Pods, "stablePods": v.StablePods,
		}[strings.Trim(use, "${}")]
		if !known {
			err = fmt.Errorf("has the unknown variable %.40s; use $namespace, $app, $service, $pods or $stablePods, or $$ for a dollar sign", use)
		}
		for _, name := range names {
			if !plain.MatchString(name) {
				err = fmt.Errorf("cannot take the name %q for %s", name, use)
			}
		}
		if len(names) == 0 {
			return "-" // No pod has this name. An empty pattern would match every series that lacks the label.
		}
		return strings.Join(names, "|")
	})
	return filled, err
}
