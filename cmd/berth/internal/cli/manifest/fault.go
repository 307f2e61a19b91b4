package manifest

import (
	"fmt"
	"strings"
)

// Position is a place in a file.
type Position struct {
	File string
	// Line counts from 1. It is 0 for the file as a whole.
	Line int
}

// String returns the position in the form that editors can jump to.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Fault is one mistake in a file.
type Fault struct {
	Position
	// Field is the path of the field at fault, if there is one.
	Field string
	// Message says what is wrong and how to mend it.
	Message string
}

// String returns the fault as "file:line: field: message".
func (f Fault) String() string {
	if f.Field == "" {
		return fmt.Sprintf("%s: %s", f.Position, f.Message)
	}
	return fmt.Sprintf("%s: %s: %s", f.Position, f.Field, f.Message)
}

// Faults is the error for files with mistakes.
type Faults []Fault

// Error lists the first few faults, one on each line.
func (f Faults) Error() string {
	const shown = 20
	var lines []string
	for _, fault := range f[:min(len(f), shown)] {
		lines = append(lines, strings.ReplaceAll(fault.String(), "\n", `\u000a`))
	}
	if len(f) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(f)-shown))
	}
	return strings.Join(lines, "\n")
}
