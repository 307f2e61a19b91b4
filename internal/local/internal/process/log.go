package process

import (
	"fmt"
	"os"
	"strings"
)

// CreateLog opens an empty log, so that its tail never quotes an earlier run.
func CreateLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}

// WithLogTail adds the last lines of a log to err.
func WithLogTail(err error, path string) error {
	const tailLines = 15
	content, readErr := os.ReadFile(path)
	if readErr != nil || len(content) == 0 {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	tail := lines[max(0, len(lines)-tailLines):]
	return fmt.Errorf("%w\n%s ends with:\n\t%s", err, path, strings.Join(tail, "\n\t"))
}
