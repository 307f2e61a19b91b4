package output

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	// plainText starts with a letter, so no YAML version takes it for a number or a date.
	plainText = regexp.MustCompile(`^[A-Za-z/][^\n]*$`)
	// oldBoolean is text to the YAML library, but not to kubectl and others on YAML 1.1.
	oldBoolean = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off)$`)
	// blockText has several lines and no white space in front for a parser to mistake for indentation.
	blockText = regexp.MustCompile(`^\S.*\n`)
)

func (p *Printer) writeData(format Format, document string) error {
	text, err := reformat(format, document)
	if err == nil {
		_, err = io.WriteString(p.Out, text)
	}
	return err
}

// reformat returns a JSON document in a format, and harmless.
func reformat(format Format, document string) (string, error) {
	encode := indentJSON
	if format == YAML {
		encode = toYAML
	}
	// A control character can only be inside double quotes, where both formats
	// read its escape as the character itself.
	text, err := encode([]byte(lines(document)))
	return lines(text), err
}

// indentJSON also evens out the spacing, which protojson varies on purpose.
func indentJSON(document []byte) (string, error) {
	var text bytes.Buffer
	err := json.Indent(&text, document, "", "  ")
	return text.String() + "\n", err
}

// toYAML goes through a tree, not a map, to keep the fields in the API's order.
func toYAML(document []byte) (string, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return "", err
	}
	restyle(&root)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}

// restyle drops JSON's brackets, and its quotes wherever that is safe.
func restyle(node *yaml.Node) {
	switch text := node.Value; {
	case node.Kind != yaml.ScalarNode:
		node.Style = 0
	case lines(text) != text:
	case plainText.MatchString(text) && !oldBoolean.MatchString(text):
		node.Style = 0
	case blockText.MatchString(text):
		node.Style = yaml.LiteralStyle
	}
	for _, child := range node.Content {
		restyle(child)
	}
}
