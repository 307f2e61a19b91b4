package output

import (
	"io"
	"strings"
)

// Row prints spans to Out as one line. Unlike a note it reports a failure, so that a stream can stop when its reader has gone.
func (p *Printer) Row(spans ...Span) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseLive()
	var row strings.Builder
	color := hasColor(p.Out)
	for _, span := range spans {
		row.WriteString(span.render(color))
	}
	_, err := io.WriteString(p.Out, row.String()+"\n")
	return err
}
