// Package scrub takes the values of secrets out of text that a container or the cluster wrote.
package scrub

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
)

// shortest is the length from which text is blanked. Anything shorter, such as
// a port or "true", turns up in too many words that are no secret.
const shortest = 6

// Text blanks each line of some values wherever it occurs, and each value's form in base64.
func Text(text string, values ...[]byte) string {
	var found []string
	for _, value := range values {
		if len(value) < shortest {
			continue
		}
		for _, part := range append(strings.Split(string(value), "\n"), base64.StdEncoding.EncodeToString(value)) {
			if part = strings.TrimSpace(part); len(part) >= shortest && strings.Contains(text, part) {
				found = append(found, part)
			}
		}
	}
	// The longest go first, so that no rest is left of a value that contains another.
	slices.SortFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, part := range found {
		pairs = append(pairs, part, "[redacted]")
	}
	return strings.ToValidUTF8(strings.NewReplacer(pairs...).Replace(text), "")
}
