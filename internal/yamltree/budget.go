package yamltree

const (
	// maxFileBytes leaves room for the export of a large installation.
	maxFileBytes = 32 << 20
	// maxValues is the most that one document may hold.
	maxValues = 500_000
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
	return &Error{Line: line, Message: "is too large or too deeply nested, with any aliases expanded; split it into several files"}
}
