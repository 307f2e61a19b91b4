package yamltree

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/spec"
)

var (
	yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

	unknownAnchor = regexp.MustCompile(`unknown anchor '([^']*)`)
	// unprintable is what YAML takes only as an escape.
	unprintable = regexp.MustCompile(`[\x01-\x08\x0B\x0C\x0E-\x1F\x7F-\x84\x86-\x9F]`)
)

// commonMistakes come from editors and pasting. The library's messages do not name them.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile(`^ *\t`), "is indented with a tab, which YAML forbids; use spaces"},
	{regexp.MustCompile(`(^ *|[:-])\x{A0}`), "has a no-break space where YAML needs a plain one; type it again"},
	{regexp.MustCompile("^```"), "is a Markdown code fence; remove it"},
}

type yamlParser struct {
	budget
	meter
	decoder *yaml.Decoder
}

func newYAMLParser(text string) *yamlParser {
	p := &yamlParser{meter: meter{text: text}}
	p.decoder = yaml.NewDecoder(&p.meter)
	return p
}

// next returns the next document, or nil at the end.
func (p *yamlParser) next() (*Node, *Error) {
	var document yaml.Node
	p.marks = 0
	switch err := p.decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, nil
	case p.marks > maxValues:
		return nil, tooLarge(strings.Count(p.text[:p.offset], "\n") + 1)
	case err != nil:
		return nil, explainYAML(p.text, err)
	}
	return p.endDocument(p.convert(document.Content[0], "", 0))
}

func (p *yamlParser) convert(source *yaml.Node, key string, depth int) *Node {
	line, source := source.Line, cmp.Or(source.Alias, source)
	node := &Node{Kind: source.Kind, Key: key, Line: line, Value: source.Value}
	p.bytes += len(key)
	switch {
	case !p.spend(source.Value, depth):
	case source.Kind == yaml.MappingNode:
		node.Children = p.fields(source, depth+1)
	case source.Kind == yaml.SequenceNode:
		for _, item := range source.Content {
			if node.Children = append(node.Children, p.convert(item, "", depth+1)); p.exceeded {
				break
			}
		}
	default:
		node.Tag = source.ShortTag()
	}
	return node
}

// fields returns what a mapping holds. Its own keys win over merged ones, and an earlier merge over a later.
func (p *yamlParser) fields(mapping *yaml.Node, depth int) (fields []*Node) {
	var merge *Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := cmp.Or(pair[0].Alias, pair[0])
		field := p.convert(pair[1], key.Value, depth)
		switch field.Line = pair[0].Line; {
		case p.exceeded:
			return nil
		case key.Kind != yaml.ScalarNode:
			return unusableField(field.Line, "has a key that is not text; fill in any {{ template }}, or put it in quotes")
		case key.Tag != "!!merge":
			fields = append(fields, field)
		case merge != nil:
			return unusableField(field.Line, "has << twice; give it once, with a list of objects")
		default:
			merge = field
		}
	}
	if fields = keepLast(fields); merge == nil {
		return fields
	}
	sources, taken := []*Node{merge}, map[string]bool{}
	if merge.Kind == yaml.SequenceNode {
		sources = merge.Children
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return unusableField(source.Line, "<< takes an object or a list of objects")
		}
		fields = append(fields, source.Children...)
	}
	return slices.DeleteFunc(fields, func(field *Node) bool {
		overridden := taken[field.Key] && field.Kind != unusable
		taken[field.Key] = true
		return overridden
	})
}

func unusableField(line int, why string) []*Node {
	return []*Node{{Kind: unusable, Line: line, Value: why}}
}

// explainYAML takes the line out of the library's message, which is the only place it has one.
func explainYAML(text string, err error) *Error {
	parts := yamlError.FindStringSubmatch(err.Error())
	lineAt := func(offset int) int { return strings.Count(text[:offset], "\n") + 1 }
	// Neither of these comes with a line, and the first quotes a value, which may be a Secret's.
	if anchor := unknownAnchor.FindStringSubmatch(parts[2]); anchor != nil {
		at := regexp.MustCompile(`\*` + regexp.QuoteMeta(anchor[1]) + `([^\w-]|$)`).FindStringIndex(text)
		return &Error{Line: lineAt(append(at, 0)[0]), Message: "has an alias with no anchor before it; if it is text that starts with *, put it in quotes"}
	}
	if at := unprintable.FindStringIndex(text); at != nil && strings.Contains(parts[2], "control characters") {
		return &Error{Line: lineAt(at[0]), Message: "has a control character; remove it, or write it as an escape in double quotes"}
	}
	line, _ := strconv.Atoi(cmp.Or(parts[1], "1")) // The library names every line but the first.
	// The library may blame a line next to the mistake, or the start of the value before a tab.
	anyLater, number := strings.Contains(parts[2], "tab character"), 0
	for content := range strings.Lines(text) {
		number++
		for _, mistake := range commonMistakes {
			if number >= line-1 && (number <= line+1 || anyLater) && mistake.pattern.MatchString(content) {
				return &Error{Line: number, Message: mistake.message}
			}
		}
	}
	return &Error{Line: line, Message: "is not valid YAML: " + spec.Clip(parts[2])}
}
