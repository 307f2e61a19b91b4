package provider

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

// explain words an error for someone who reads it beside their configuration.
func explain(err error) string {
	failure, ok := errors.AsType[*client.Error](err)
	if !ok {
		return printable(err.Error())
	}
	lines := []string{failure.Error()}
	if len(failure.Violations) > 0 {
		lines = []string{failure.Reason.String()}
		for _, violation := range failure.Violations {
			lines = append(lines, attributePath(violation.GetField())+": "+violation.GetDescription())
		}
	}
	switch failure.Reason {
	case pb.Failure_ALREADY_EXISTS:
		lines = append(lines, "To manage a resource that exists, import it.")
	case pb.Failure_UNAUTHENTICATED:
		lines = append(lines, "Set the provider's token, or BERTH_TOKEN.")
	case pb.Failure_REASON_UNSPECIFIED:
		lines = append(lines, "Check that the provider's server, or BERTH_SERVER, is the host and port of Berth's gRPC API.")
	}
	return printable(strings.Join(lines, "\n"))
}

// capitalOrKey finds what differs between the API's spelling of a path and Terraform's, and the keys of maps, which do not.
var capitalOrKey = regexp.MustCompile(`\[".*?"\]|[A-Z]`)

func attributePath(field string) string {
	return capitalOrKey.ReplaceAllStringFunc(field, func(match string) string {
		if len(match) > 1 {
			return match
		}
		return "_" + strings.ToLower(match)
	})
}

// unfinished reports a write that is stored, and has not taken effect.
func unfinished(name string, err error) diag.Diagnostic {
	rollout, ok := errors.AsType[*client.RolloutError](err)
	if !ok {
		return diag.NewErrorDiagnostic(name+" is stored, but not in effect", explain(err))
	}
	var detail strings.Builder
	for _, problem := range rollout.Problems {
		fmt.Fprintf(&detail, "%s: %s\n%s\n", problem.GetReason(), problem.GetMessage(), problem.GetHint())
		for line := range strings.Lines(problem.GetLogTail()) {
			// Terraform does not rewrap a line that is indented.
			detail.WriteString("  | " + strings.TrimRight(line, "\r\n") + "\n")
		}
		detail.WriteString("\n")
	}
	if rollout.RolledBack {
		detail.WriteString("Berth has rolled the app back.\n")
	}
	if rollout.Outcome == pb.WaitAppServiceResponse_TIMEOUT {
		detail.WriteString("The rollout goes on. To wait longer, raise timeout.\n")
	}
	summary := fmt.Sprintf("The rollout of %s ended as %s", name, rollout.Outcome)
	if rollout.Outcome == pb.WaitAppServiceResponse_PAUSED {
		return diag.NewWarningDiagnostic(summary, "The change is stored, and rolls out when the app is resumed.")
	}
	return diag.NewErrorDiagnostic(summary, printable(detail.String()))
}

// printable keeps a container's output from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(text))
}
