package manifest

import (
	"cmp"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/encoding/protojson"

	"berth.dev/berth/internal/spec"
)

// parser turns one file into documents. It goes on after a fault, to find them all in one run.
type parser struct {
	file   string
	faults Faults
	budget budget
	// document is the one being read.
	document Document
}

func (p *parser) parse(content []byte) (documents []Document) {
	p.budget.fileBytes = len(content)
	text, flaw := decodeText(content)
	var roots []*yaml.Node
	if flaw == nil {
		roots, flaw = parseSyntax(text)
	}
	if flaw != nil {
		p.failf(flaw.line, "", "%s", flaw.message)
	}
	var nodes []*yaml.Node
	for _, root := range roots {
		nodes = append(nodes, unwrapList(root)...)
	}
	if len(nodes) > maxDocuments {
		p.failf(0, "", "holds more than %d resources; split it into several files", maxDocuments)
		return nil
	}
	for _, node := range nodes {
		if node = follow(node); !isNull(node) && p.parseDocument(node) {
			documents = append(documents, p.document)
		}
		if p.budget.exceeded {
			p.failf(node.Line, "", "is too large or too deeply nested; an app may take 1 MiB, with any aliases expanded")
			break
		}
	}
	slices.SortStableFunc(p.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return documents
}

// parseDocument fills p.document, and reports whether it is sound.
func (p *parser) parseDocument(node *yaml.Node) bool {
	p.document = Document{Kind: AppService, Resource: AppService.empty(), Position: Position{p.file, node.Line}, lines: map[string]int{}}
	p.budget.startDocument()
	before := len(p.faults)
	sound := func() bool { return len(p.faults) == before && !p.budget.exceeded }

	members := p.resourceMembers(node)
	resource := p.document.Resource
	data, err := protojson.Marshal(p.message(members, resource.ProtoReflect().Descriptor(), "", 0))
	if !sound() {
		return false
	}
	if err == nil {
		err = spec.ParseJSON(data, resource)
	}
	if err == nil {
		if p.document.customResource {
			dropReservedKeys(p.document.App())
		}
		if p.document.Name = resource.GetName(); p.document.Name == "" {
			p.faults = append(p.faults, p.document.Fault("name", "is required"))
		}
		SetField(resource, "name", "")
		err = spec.Validate(resource)
	}
	p.faults = append(p.faults, p.document.Faults(err)...)
	return sound()
}

func (p *parser) failf(line int, field, format string, args ...any) {
	fault := p.document.Fault(field, fmt.Sprintf(format, args...))
	fault.Position = Position{p.file, line}
	p.faults = append(p.faults, fault)
}
