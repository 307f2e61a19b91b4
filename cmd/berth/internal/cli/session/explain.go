package session

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	pb "berth.dev/berth/gen/berth/v1"
)

// Explain words a failed call for people and gives it its exit code. Other
// errors, and nil, pass through.
func (s *Session) Explain(err error) error {
	failure, ok := errors.AsType[*client.Error](err)
	if !ok {
		return err
	}
	code, words := exit.Error, failure.Message
	switch failure.Reason {
	case pb.Failure_INVALID_FIELD, pb.Failure_POLICY_VIOLATION, pb.Failure_TOO_LARGE:
		code = exit.Usage
	case pb.Failure_UNAUTHENTICATED:
		words += "\n" + s.tokenAdvice()
	case pb.Failure_PERMISSION_DENIED:
		words += "\nberth whoami shows what you may do"
	case pb.Failure_INTERNAL:
		if failure.RequestID != "" {
			words += " (request " + failure.RequestID + ")"
		}
	}
	if isUnanswered(failure) {
		words = fmt.Sprintf("cannot reach a Berth server at %s: %s\n%s", s.target.Server, words, connectionAdvice(words))
	}
	return exit.With(code, errors.New(strings.Replace(err.Error(), failure.Error(), words, 1)))
}

func (s *Session) tokenAdvice() string {
	if s.Flags.Token != "" || s.Flags.TokenFile != "" {
		return "Check the token of --token, --token-file or their variables; it wins over berth login"
	}
	if s.Flags.GitHubAudience != "" {
		return "Check that the server trusts GitHub as an issuer, with the audience of --github-audience"
	}
	return fmt.Sprintf("Run berth login --server %s, or set BERTH_TOKEN", s.target.Server)
}

// connectionAdvice goes by the text, which is all that gRPC keeps of a failed handshake.
func connectionAdvice(failure string) string {
	switch {
	case strings.Contains(failure, "x509:"):
		return "If the server's certificate is from a private CA, name that with --ca-file"
	case strings.Contains(failure, "does not look like a TLS handshake"):
		return "The server has no TLS. Leave out --ca-file and, beyond loopback, add --allow-plaintext"
	default:
		return "Check that it runs, and that --server or BERTH_SERVER names its gRPC port. On loopback, a server with TLS needs --ca-file"
	}
}

// isUnanswered reports whether a call failed with no word from a Berth server,
// whose own errors all have a reason.
func isUnanswered(err error) bool {
	code := status.Code(err)
	return (code == codes.Unavailable || code == codes.DeadlineExceeded) && client.Reason(err) == pb.Failure_REASON_UNSPECIFIED
}
