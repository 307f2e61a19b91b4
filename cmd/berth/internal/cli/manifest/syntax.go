package manifest

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/spec"
)

var (
	jsonStart = regexp.MustCompile(`^\s*(//|/\*|[\[\s]*\{\s*["/])`)
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

	unknownAnchor = regexp.MustCompile(`unknown anchor '([^']*)`)
	// unprintable is what YAML takes only as an escape.
	unprintable = regexp.MustCompile(`[\x01-\x08\x0B\x0C\x0E-\x1F\x7F-\x84\x86-\x9F]`)
)

// slips are what editors and pasting leave in a file, and the library's messages do not name.
var slips = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^ *\t`), "is indented with a tab, which YAML forbids; use spaces"},
	{regexp.MustCompile(`(^ *|[:-])\x{A0}`), "has a no-break space where YAML needs a plain one; type it again"},
	{regexp.MustCompile("^```"), "is a Markdown code fence; remove it"},
}

// parseSyntax returns the root of each document. The content decides between
// JSON and YAML, since stdin has no extension.
func parseSyntax(text string) ([]*yaml.Node, *flaw) {
	if !jsonStart.MatchString(text) {
		return parseYAML(text)
	}
	roots, notJSON := parseJSON(text)
	if notJSON == nil {
		return roots, nil
	}
	// YAML in flow style, or with JSON between its "---", starts the same way.
	if roots, notYAML := parseYAML(text); notYAML == nil {
		return roots, nil
	}
	return nil, notJSON
}

func parseYAML(text string) (roots []*yaml.Node, _ *flaw) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return nil, explainYAML(text, err)
		}
		roots = append(roots, document.Content...)
	}
}

// explainYAML takes the line out of the library's message, which is the only place it has one.
func explainYAML(text string, err error) *flaw {
	parts := yamlError.FindStringSubmatch(err.Error())
	lineAt := func(offset int) int { return strings.Count(text[:offset], "\n") + 1 }
	// Neither of these comes with a line, and the first quotes a value, which may be a Secret's.
	if anchor := unknownAnchor.FindStringSubmatch(parts[2]); anchor != nil {
		at := regexp.MustCompile(`\*` + regexp.QuoteMeta(anchor[1]) + `([^\w-]|$)`).FindStringIndex(text)
		return &flaw{lineAt(append(at, 0)[0]), "has an alias with no anchor before it; if it is text that starts with *, put it in quotes"}
	}
	if at := unprintable.FindStringIndex(text); at != nil && strings.Contains(parts[2], "control characters") {
		return &flaw{lineAt(at[0]), "has a control character; remove it, or write it as an escape in double quotes"}
	}
	line, _ := strconv.Atoi(cmp.Or(parts[1], "1")) // The library names every line but the first.
	// The library may blame a line next to the slip, or the start of the value before a tab.
	lines := strings.Split(text, "\n")
	last := min(line+1, len(lines))
	if strings.Contains(parts[2], "tab character") {
		last = len(lines)
	}
	for i := max(line-1, 1); i <= last; i++ {
		for _, slip := range slips {
			if slip.pattern.MatchString(lines[i-1]) {
				return &flaw{i, slip.message}
			}
		}
	}
	return &flaw{line, "is not valid YAML: " + spec.Clip(parts[2])}
}
