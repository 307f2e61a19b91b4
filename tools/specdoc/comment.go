package main

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// What a comment in proto/ can say besides its description.
const (
	defaultMark   = "Default:"
	requiredMark  = "Required."
	noRestartMark = "Restarts no pods."
)

// comment is a proto comment, taken apart.
type comment struct {
	description  string
	defaultValue string
	required     bool
	noRestart    bool
}

func commentOn(d protoreflect.Descriptor) (c comment) {
	var description, defaultValue []string
	// A default may wrap, so it takes every line after its mark.
	part := &description
	for line := range strings.Lines(d.ParentFile().SourceLocations().ByDescriptor(d).LeadingComments) {
		line = strings.TrimSpace(line)
		if line == noRestartMark {
			c.noRestart = true
			continue
		}
		if rest, ok := strings.CutPrefix(line, defaultMark); ok {
			part, line = &defaultValue, rest
		}
		for word := range strings.FieldsSeq(line) {
			if word == requiredMark {
				c.required = true
				continue
			}
			*part = append(*part, word)
		}
	}
	c.description = strings.Join(description, " ")
	c.defaultValue = strings.TrimSuffix(strings.Join(defaultValue, " "), ".")
	return c
}
