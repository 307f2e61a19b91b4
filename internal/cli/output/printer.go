// Package output prints resources and messages. Everything goes through it, so
// that no text from a server or a file can send escape codes to a terminal.
package output

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Format is how resources are printed. It can be the value of a flag.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	YAML  Format = "yaml"
)

// Set chooses a format by its name.
func (f *Format) Set(name string) error {
	switch format := Format(strings.ToLower(name)); format {
	case Table, JSON, YAML:
		*f = format
		return nil
	default:
		return errors.New("use table, json or yaml")
	}
}

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (*Format) Type() string { return "format" }

// Printer writes a command's output.
type Printer struct {
	Out, Err io.Writer
	Format   Format

	noting sync.Mutex
}

// Notef prints a line for people. Beside JSON or YAML it goes to Err, which
// leaves Out fit for a parser. It is safe for concurrent use.
func (p *Printer) Notef(format string, args ...any) {
	p.noting.Lock()
	defer p.noting.Unlock()
	w := p.Err
	if p.Format == Table {
		w = p.Out
	}
	_, _ = fmt.Fprintln(w, Line(fmt.Sprintf(format, args...)))
}

// Error prints why a command failed.
func (p *Printer) Error(err error) {
	_, _ = fmt.Fprintln(p.Err, lines(strings.ReplaceAll(err.Error(), "\t", "  ")))
}

// One prints a resource: as an object, or as a table of one row. With no
// columns there is no table, for commands whose notes have said it all.
func One[T proto.Message](p *Printer, resource T, columns []Column[T]) error {
	if p.Format == Table {
		return writeTable(p.Out, []T{resource}, columns)
	}
	object, err := protojson.Marshal(resource)
	if err != nil {
		return err
	}
	return p.writeData(string(object))
}

// List is [One] for any number of resources, which make an array.
func List[T proto.Message](p *Printer, resources []T, columns []Column[T]) error {
	if p.Format == Table {
		return writeTable(p.Out, resources, columns)
	}
	objects := make([]string, len(resources))
	for i, resource := range resources {
		object, err := protojson.Marshal(resource)
		if err != nil {
			return err
		}
		objects[i] = string(object)
	}
	return p.writeData("[" + strings.Join(objects, ",") + "]")
}
