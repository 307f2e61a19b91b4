package manifest

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

// parser turns one tree into a document. It goes on after a fault, to find them all in one run.
type parser struct {
	document Document
	faults   Faults
}

func parseDocument(file string, node *yamltree.Node) (Document, Faults) {
	return parseWith(file, node, (*parser).parse)
}

// parseWith bounds a document, and then has one of the parser's methods read it.
func parseWith(file string, node *yamltree.Node, parse func(*parser, *yamltree.Node)) (Document, Faults) {
	p := parser{document: Document{Kind: AppService, Resource: AppService.empty(), Position: Position{file, node.Line}, lines: map[string]int{}}}
	if node.Size() > spec.MaxRequestBytes {
		p.failf(node.Line, "", "is too large; an app may take 1 MiB, with any aliases expanded")
	} else if err := node.Check(true); err != nil {
		p.failf(err.Line, err.Field(), "%s", err.Message)
	} else {
		parse(&p, node)
	}
	slices.SortStableFunc(p.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return p.document, p.faults
}

func (p *parser) parse(node *yamltree.Node) {
	fields := p.resourceFields(node)
	resource := p.document.Resource
	data, err := protojson.Marshal(p.message(fields, resource.ProtoReflect().Descriptor(), ""))
	if len(p.faults) > 0 {
		return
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
}

func (p *parser) failf(line int, field, format string, args ...any) {
	fault := p.document.Fault(field, fmt.Sprintf(format, args...))
	fault.Line = line
	p.faults = append(p.faults, fault)
}
