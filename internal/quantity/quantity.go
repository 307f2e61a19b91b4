// Package quantity finds Kubernetes quantities that must not be parsed. The
// parser computes every digit, so "1e-999999999" keeps a core busy for hours.
package quantity

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var costly = regexp.MustCompile(`^[-+]?([0-9.]*[eE][-+]?[0-9]{4}|[0-9.]{100})`)

// IsCostly reports whether text is a number with so many digits, or so large an
// exponent, that parsing it would take long. No real amount is.
func IsCostly(text string) bool { return costly.MatchString(strings.TrimSpace(text)) }

// The names that fields of a pod or an AppService have when they hold quantities.
var (
	listFields   = []string{"limits", "requests", "overhead"}
	singleFields = []string{"sizelimit", "divisor", "size"}
)

// FindCostly returns the path of the first costly quantity in decoded JSON, such as
// ".spec.overhead.cpu", or "". It ignores the case of names, as some decoders do.
func FindCostly(document any) string { return find(document, false) }

func find(node any, inList bool) string {
	switch node := node.(type) {
	case []any:
		for i, item := range node {
			if rest := find(item, false); rest != "" {
				return fmt.Sprintf("[%d]%s", i, rest)
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			name := strings.ToLower(key)
			if text, ok := node[key].(string); ok && (inList || slices.Contains(singleFields, name)) && IsCostly(text) {
				return "." + key
			}
			if rest := find(node[key], slices.Contains(listFields, name)); rest != "" {
				return "." + key + rest
			}
		}
	}
	return ""
}
