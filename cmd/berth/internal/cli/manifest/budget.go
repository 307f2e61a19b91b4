package manifest

import (
	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/spec"
)

const (
	// These two leave room for the export of a large installation.
	maxFileBytes = 32 << 20
	maxDocuments = 50_000
	maxDepth     = 48
	// nodeBytes is charged on top of a node's text, so that empty ones count too.
	nodeBytes = 8
)

// budget bounds the work on one file. A few lines of aliases can expand to
// gigabytes, or refer to themselves.
type budget struct {
	fileBytes    int
	spent, limit int
	exceeded     bool
}

func (b *budget) startDocument() {
	b.limit = min(b.spent+spec.MaxRequestBytes, 4*b.fileBytes+16<<20)
}

// spend charges for a visit to node, and reports whether the work may go on.
func (b *budget) spend(node *yaml.Node, depth int) bool {
	b.spent += len(node.Value) + nodeBytes
	b.exceeded = b.exceeded || b.spent > b.limit || depth > maxDepth
	return !b.exceeded
}
