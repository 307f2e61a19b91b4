package output

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// Side is one side of a comparison. Resource is nil where there is none.
type Side struct {
	Title    string
	Resource proto.Message
	// Extra, if set, has fields to show after those of Resource.
	Extra proto.Message
}

var diffStyles = map[byte]Style{'-': Red, '+': Green, '@': Cyan}

// Diff prints how two resources differ, as a unified diff of their YAML.
func (p *Printer) Diff(from, to Side) error {
	before, err := from.yaml()
	if err != nil {
		return err
	}
	after, err := to.yaml()
	if err != nil {
		return err
	}
	// The first line only repeats the titles.
	_, changes, _ := strings.Cut(string(diff.Diff(Line(from.Title), before, Line(to.Title), after)), "\n")
	for line := range strings.Lines(changes) {
		p.Styledf(diffStyles[line[0]], "%s", strings.TrimSuffix(line, "\n"))
	}
	return nil
}

func (s Side) yaml() (all []byte, _ error) {
	for _, message := range []proto.Message{s.Resource, s.Extra} {
		if message == nil {
			continue
		}
		object, err := protojson.Marshal(message)
		if err != nil {
			return nil, err
		}
		text, err := reformat(YAML, string(object))
		if err != nil {
			return nil, err
		}
		all = append(all, text...)
	}
	return all, nil
}
