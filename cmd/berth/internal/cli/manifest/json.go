package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Strings are matched too, so that what looks like a comment inside one is passed
// over. Unclosed ones match as well, or each would cost a scan to the end of the file.
const jsonString = `"(?:[^"\\\n]|\\.)*"?`

var (
	stringOrComment       = regexp.MustCompile(jsonString + `|//.*|/\*(?s:.*?)(?:\*/|$)`)
	stringOrTrailingComma = regexp.MustCompile(jsonString + `|,\s*[\]}]`)
)

// parseJSON reads a series of JSON values into the same tree as YAML. A YAML
// parser will not do: it refuses some of JSON's tabs and escapes.
func parseJSON(text string) (roots []*yaml.Node, _ *flaw) {
	text = withoutEditorExtras(text)
	s := jsonScanner{decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	s.decoder.UseNumber()
	for end := len(strings.TrimRight(text, " \t\n")); s.offset < end; {
		root, err := s.value(0)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, &flaw{s.line, "is not valid JSON: " + err.Error()}
		}
		roots = append(roots, root)
	}
	return roots, nil
}

// withoutEditorExtras drops comments and trailing commas, and keeps every line in its place.
func withoutEditorExtras(text string) string {
	text = stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if unclosed := strings.HasPrefix(match, "/*") && !strings.HasSuffix(match, "*/"); match[0] == '"' || unclosed {
			return match
		}
		return " " + strings.Repeat("\n", strings.Count(match, "\n"))
	})
	return stringOrTrailingComma.ReplaceAllStringFunc(text, func(match string) string {
		return strings.TrimPrefix(match, ",")
	})
}

// jsonScanner is a JSON decoder that knows its line.
type jsonScanner struct {
	decoder      *json.Decoder
	text         string
	offset, line int
}

func (s *jsonScanner) token() (json.Token, error) {
	token, err := s.decoder.Token()
	offset := int(s.decoder.InputOffset())
	s.line += strings.Count(s.text[s.offset:offset], "\n")
	s.offset = offset
	return token, err
}

func (s *jsonScanner) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errors.New("it is nested too deeply")
	}
	token, err := s.token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: s.line}
	switch token := token.(type) {
	case json.Delim:
		return node, s.collection(node, token, depth)
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

func (s *jsonScanner) collection(node *yaml.Node, opening json.Delim, depth int) error {
	node.Kind = yaml.SequenceNode
	if opening == '{' {
		node.Kind = yaml.MappingNode
	}
	for s.decoder.More() {
		child, err := s.value(depth + 1)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := s.token()
	return err
}
