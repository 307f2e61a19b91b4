// Package yamltree reads YAML and JSON files into trees that know their lines,
// and in which aliases and merge keys are already expanded.
package yamltree

import (
	"fmt"
	"io"
	"iter"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a mistake in a file.
type Error struct {
	// Line counts from 1. It is 0 for the file as a whole.
	Line    int
	Message string
	path    string
}

// Field is the path of the field at fault, if there is one.
func (e *Error) Field() string { return strings.TrimPrefix(e.path, ".") }

func (e *Error) Error() string {
	if e.path != "" {
		return e.Field() + ": " + e.Message
	}
	return fmt.Sprintf("line %d: %s", max(e.Line, 1), e.Message)
}

var jsonStart = regexp.MustCompile(`^\s*(//|/\*|[\[\s]*\{\s*["/])`)

// Read yields the root of each document in a file. An error is the last thing
// yielded. The first characters decide between JSON and YAML, since standard
// input has no extension.
func Read(file io.Reader) iter.Seq2[*Node, *Error] {
	return func(yield func(*Node, *Error) bool) {
		next, err := newParser(file)
		if err != nil {
			yield(nil, err)
			return
		}
		for {
			if root, err := next(); root == nil && err == nil || !yield(root, err) || err != nil {
				return
			}
		}
	}
}

func newParser(file io.Reader) (next func() (*Node, *Error), _ *Error) {
	switch text, err := readText(file); {
	case err != nil:
		return nil, err
	case !jsonStart.MatchString(text):
		return newYAMLParser(text).next, nil
	case !jsonFits(text):
		return nil, tooLarge(0)
	default:
		return newJSONParser(text).next, nil
	}
}

// readText returns a file as UTF-8, with plain line feeds and no byte order marks.
func readText(file io.Reader) (string, *Error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return "", &Error{Message: err.Error()}
	}
	if len(content) > maxFileBytes {
		return "", &Error{Message: "is larger than 32 MiB; split it into several files"}
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(content), "\r\n", "\n"), "\r", "\n")
	// Files that were joined with cat keep a mark at the start of each.
	text = strings.ReplaceAll(strings.TrimLeft(text, "\ufeff"), "\n\ufeff", "\n")
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", &Error{Line: number, Message: "is not UTF-8 text, nor UTF-16 with a byte order mark; save the file as UTF-8"}
		}
	}
	return text, nil
}
