package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	pb "berth.dev/berth/gen/berth/v1"
)

func (t *tools) addLogTool() {
	add(t, "read_logs", reads, "Return the last lines that an app's containers wrote, oldest first. It needs the role deployer.", t.readLogs)
}

type readLogsInput struct {
	onApp
	Tail      uint16 `json:"tail,omitempty" jsonschema:"how many of each container's last lines: 100 by default, and at most 1000"`
	Since     string `json:"since,omitempty" jsonschema:"an age such as 15m, or a time such as 2026-01-31T12:00:00Z"`
	Contains  string `json:"contains,omitempty" jsonschema:"only the lines that have this text"`
	Instance  string `json:"instance,omitempty" jsonschema:"only this pod"`
	Container string `json:"container,omitempty" jsonschema:"only this container"`
	Revision  int32  `json:"revision,omitempty" jsonschema:"only the pods of this revision"`
	Task      string `json:"task,omitempty" jsonschema:"only the task or migration with this id"`
	Previous  bool   `json:"previous,omitempty" jsonschema:"read the run before the last restart, as after a crash"`
}

func (t *tools) readLogs(ctx context.Context, input readLogsInput) (string, error) {
	name, err := t.nameOf(input.App)
	if err != nil {
		return "", err
	}
	scrub, err := t.scrubber(ctx, name)
	if err != nil {
		return "", err
	}
	var newest lastLines
	for line, err := range t.API.Logs(ctx, &pb.StreamLogsRequest{
		AppServiceId: name, Tail: new(int32(min(cmp.Or(input.Tail, 100), 1000))), Since: input.Since, Contains: input.Contains,
		Instance: input.Instance, Container: input.Container, Revision: input.Revision, Task: input.Task, Previous: input.Previous,
	}) {
		switch {
		case err != nil:
			return "", err
		case line.GetNotice() != "":
			newest.add("[" + output.Line(line.GetNotice()) + "]")
		case !strings.Contains(scrub(line.GetText()), input.Contains):
			// It matched in a hidden value, and showing it would confirm a guess.
		case line.Text != nil:
			at := line.GetTime().AsTime().Format(time.RFC3339)
			newest.add(fmt.Sprintf("%s %s/%s %s", at, line.GetInstance(), line.GetContainer(), output.Line(shortened(scrub(line.GetText()), line.GetTruncated()))))
		}
	}
	return newest.String(), nil
}

// shortened keeps one line from filling a reply.
func shortened(text string, truncated bool) string {
	const longest = 2 << 10
	if len(text) <= longest && !truncated {
		return text
	}
	return strings.ToValidUTF8(text[:min(len(text), longest)], "") + " [cut off]"
}

// lastLines keeps as many of the newest lines as fit a reply.
type lastLines struct {
	lines         []string
	size, dropped int
}

func (l *lastLines) add(line string) {
	const roomForNote = 200
	l.lines, l.size = append(l.lines, line), l.size+len(line)+1
	for l.size > maxReply-roomForNote {
		l.lines, l.size, l.dropped = l.lines[1:], l.size-len(l.lines[0])-1, l.dropped+1
	}
}

func (l *lastLines) String() string {
	text := cmp.Or(strings.Join(l.lines, "\n"), "[There are no such lines.]")
	if l.dropped == 0 {
		return text
	}
	return fmt.Sprintf("[%d earlier lines do not fit. Narrow the call with contains, instance or container.]\n%s", l.dropped, text)
}
