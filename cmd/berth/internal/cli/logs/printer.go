// Package logs prints what containers have written.
package logs

import (
	"context"
	"fmt"
	"strings"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	pb "berth.dev/berth/gen/berth/v1"
)

// Style says what stands before each line.
type Style struct {
	// Bare leaves out the pod and the container.
	Bare       bool
	Timestamps bool
	// Main is the container that needs no mention.
	Main string
}

// palette has no red, which would look like an error.
var palette = []output.Style{output.Cyan, output.Green, output.Yellow, output.Magenta, output.Blue}

// Printer prints the lines of one stream.
type Printer struct {
	print  *output.Printer
	style  Style
	colors map[string]output.Style
	// Lines is how many have been printed.
	Lines int
}

// NewPrinter returns a printer that writes in the format of another.
func NewPrinter(printer *output.Printer, style Style) *Printer {
	return &Printer{print: printer, style: style, colors: map[string]output.Style{}}
}

// Follow prints a stream to its end.
func Follow(ctx context.Context, api *client.Client, request *pb.StreamLogsRequest, p *Printer) error {
	for line, err := range api.Logs(ctx, request) {
		if err == nil {
			err = p.Print(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Print prints a line, with anything escaped that could control the terminal.
// A notice goes to standard error, where no container can imitate it.
func (p *Printer) Print(line *pb.LogLine) error {
	if line.Text != nil {
		p.Lines++
	}
	switch {
	case p.print.Format != output.Table:
		return p.print.Streamed(line)
	case line.GetNotice() != "":
		p.print.Warnf("%s", strings.TrimPrefix(p.source(line)+": "+line.GetNotice(), ": "))
		return nil
	}
	var row []output.Span
	if p.style.Timestamps {
		row = append(row, output.Span{Style: output.Faint, Text: line.GetTime().AsTime().Format("2006-01-02T15:04:05.000Z ")})
	}
	if !p.style.Bare {
		row = append(row, output.Span{Style: p.colorOf(line.GetInstance()), Text: p.source(line) + " | "})
	}
	row = append(row, output.Span{Text: strings.ReplaceAll(line.GetText(), "\t", "    ")})
	if line.GetTruncated() {
		row = append(row, output.Span{Style: output.Faint, Text: " [cut at 16 KiB]"})
	}
	return p.print.Row(row...)
}

func (p *Printer) source(line *pb.LogLine) string {
	source := line.GetInstance()
	if source == "" && line.GetRevision() != 0 {
		source = fmt.Sprintf("revision %d", line.GetRevision())
	}
	if container := line.GetContainer(); container != "" && container != p.style.Main {
		source += "/" + container
	}
	return source
}

// colorOf hands the colours out in turn, so that the first few pods never share one.
func (p *Printer) colorOf(instance string) output.Style {
	if _, ok := p.colors[instance]; !ok {
		p.colors[instance] = palette[len(p.colors)%len(palette)]
	}
	return p.colors[instance]
}
