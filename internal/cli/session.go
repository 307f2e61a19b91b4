package cli

import (
	"context"
	"io"
	"strings"
	"time"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/cli/output"
	"berth.dev/berth/internal/spec"
)

// firstAnswerTimeout is how long a server gets to show that it is there.
const firstAnswerTimeout = 4 * time.Second

// session is what all commands share: the global flags, the terminal and the server.
type session struct {
	config      client.Config
	environment string
	stdin       io.Reader
	print       output.Printer
	// api is set by connect.
	api *client.Client
}

// connect makes s.api ready, unless it is already.
//
// The client retries for long enough to ride out a restart, which is too long
// to learn of a mistyped address. So one cheap call goes first, with a short deadline.
func (s *session) connect(ctx context.Context) (err error) {
	if s.api != nil {
		return nil
	}
	if strings.Contains(s.config.Server, "://") || s.config.Server == "" {
		return usagef("--server takes the host and port of the gRPC API, such as 127.0.0.1:9090, not %q", s.config.Server)
	}
	// A token that came from a file often brings its line end along.
	if s.config.Token = strings.TrimSpace(s.config.Token); !spec.IsPrintableASCII(s.config.Token) {
		return usagef("--token must be printable ASCII")
	}
	if s.api, err = client.New(s.config); err != nil {
		return exitError{ExitUsage, err}
	}
	ctx, cancel := context.WithTimeout(ctx, firstAnswerTimeout)
	defer cancel()
	if _, err := s.api.ListEnvironments(ctx, &pb.ListEnvironmentsRequest{PageSize: 1}); isUnanswered(err) {
		return err
	}
	return nil
}

func (s *session) close() {
	if s.api != nil {
		_ = s.api.Close()
	}
}
