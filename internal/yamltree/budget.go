package yamltree

import (
	"errors"
	"io"
	"strings"
)

const (
	// maxFileBytes leaves room for the export of a large installation.
	maxFileBytes = 32 << 20
	// maxValues is the most that one document may hold.
	maxValues = 400_000
	// maxTreeBytes is for all of a file's trees. A value counts as its text and valueBytes more.
	maxTreeBytes, valueBytes = 128 << 20, 64
	maxDepth                 = 200
)

// budget bounds the trees of one file. A few lines of aliases can expand to
// gigabytes, or refer to themselves.
type budget struct {
	// values counts those of the present document.
	values, bytes int
	exceeded      bool
}

// spend charges for a value with some text, and reports whether the work may go on.
func (b *budget) spend(text string, depth int) bool {
	b.values++
	b.bytes += len(text) + valueBytes
	b.exceeded = b.exceeded || b.values > maxValues || b.bytes > maxTreeBytes || depth > maxDepth
	return !b.exceeded
}

// endDocument returns a document's root, unless the budget ran out on the way.
func (b *budget) endDocument(root *Node) (*Node, *Error) {
	if b.values = 0; b.exceeded {
		return nil, tooLarge(root.Line)
	}
	return root, nil
}

func tooLarge(line int) *Error {
	return &Error{Line: line, Message: "is too large or too deeply nested, with any aliases expanded; split it into several YAML documents or files"}
}

// meter hands text to the YAML library. That builds a whole document before it
// returns, and a value of two bytes takes it 200. So the meter counts the marks
// that can begin a value or a comment, and stops when a document has too many.
type meter struct {
	text          string
	offset, marks int
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.offset == len(m.text) {
		return 0, io.EOF
	}
	n := copy(buffer, m.text[m.offset:])
	for _, char := range buffer[:n] {
		m.offset++
		beforeSpace := m.offset == len(m.text) || m.text[m.offset] <= ' ' || m.text[m.offset] > '~'
		if strings.IndexByte(",:?[{#", char) >= 0 || char == '-' && beforeSpace {
			m.marks++
		}
	}
	if m.marks > maxValues {
		return 0, errors.New("too many values")
	}
	return n, nil
}

// jsonFits does the meter's job for a JSON file. Brackets weigh more than
// commas, because the library needs stack for each level of them.
func jsonFits(text string) bool {
	return strings.Count(text, ",")+4*(strings.Count(text, "[")+strings.Count(text, "{")) <= maxValues
}
