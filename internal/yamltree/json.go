package yamltree

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

var (
	// jsonError leaves out a quoted literal, which may be a Secret's value.
	jsonError = regexp.MustCompile(`line (\d+), column \d+: (invalid literal|.*)`)
	// jsonGap may stand between two documents.
	jsonGap  = regexp.MustCompile(`^\s*(?:---\s+)*`)
	jsonTags = map[hujson.Kind]string{'"': "!!str", '0': "!!float", 't': "!!bool", 'f': "!!bool", 'n': "!!null"}
)

// jsonParser reads a series of JSON values, which may have comments and trailing
// commas. A YAML parser will not do: it refuses some of JSON's tabs and escapes.
type jsonParser struct {
	budget
	text []byte
	// start is where the next document begins.
	start int
	// line is that of offset, which only moves forward.
	offset, line int
}

func newJSONParser(text string) *jsonParser {
	// The library wants a line feed after a last comment.
	return &jsonParser{text: append([]byte(strings.TrimRight(text, " \t\n")), '\n'), line: 1}
}

// next returns the next document, or nil at the end.
func (p *jsonParser) next() (*Node, *Error) {
	if p.start += len(jsonGap.Find(p.text[p.start:])); p.start == len(p.text) {
		return nil, nil
	}
	// The library complains of whatever follows a whole value, but that is the next document.
	value, err := hujson.Parse(p.text[p.start:])
	if value.EndOffset == 0 {
		return nil, p.explain(err)
	}
	root := p.convert(value, "", 0)
	p.start += value.EndOffset + len(value.AfterExtra)
	return p.endDocument(root)
}

func (p *jsonParser) convert(value hujson.Value, key string, depth int) *Node {
	node := &Node{Kind: yaml.ScalarNode, Key: key, Line: p.lineAt(p.start + value.StartOffset)}
	if literal, ok := value.Value.(hujson.Literal); ok {
		node.Tag, node.Value = jsonTags[literal.Kind()], literal.String()
	}
	if !p.spend(key+node.Value, depth) {
		return node
	}
	switch value := value.Value.(type) {
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, item := range value.Elements {
			node.Children = append(node.Children, p.convert(item, "", depth+1))
		}
	case *hujson.Object:
		for _, member := range value.Members {
			member.Value.StartOffset = member.Name.StartOffset
			node.Children = append(node.Children, p.convert(member.Value, member.Name.Value.(hujson.Literal).String(), depth+1))
		}
		node.Kind, node.Children = yaml.MappingNode, keepLast(node.Children)
	}
	return node
}

func (p *jsonParser) lineAt(offset int) int {
	p.line += bytes.Count(p.text[p.offset:offset], []byte("\n"))
	p.offset = offset
	return p.line
}

func (p *jsonParser) explain(err error) *Error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{Line: p.lineAt(len(p.text) - 1), Message: "is not valid JSON: unexpected EOF"}
	}
	parts := jsonError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	return &Error{Line: p.lineAt(p.start) + line - 1, Message: "is not valid JSON: " + parts[2] + `; if the file is YAML, begin it with a line "---"`}
}
