package session

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// completionTimeout is how long a shell may seem to hang.
const completionTimeout = 3 * time.Second

// Complete has a shell complete the value of one of command's flags.
func Complete(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := command.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // The flag's name is misspelt.
	}
}

// FirstArgument has complete offer nothing for later arguments.
func FirstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, typed)
	}
}

// CompleteIDs offers the ids of what list yields. A failure offers none, and says nothing.
func CompleteIDs[T interface{ GetName() string }](s *Session, list func(context.Context) iter.Seq2[T, error]) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), completionTimeout)
		defer cancel()
		if ReadVariables(command) != nil || s.Connect(ctx) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		for resource, err := range list(ctx) {
			// A shell may expand what it is offered, so that must be nothing but an id.
			if id := names.ID(resource.GetName()); err == nil && strings.HasPrefix(id, typed) && CheckID("id", id) == nil {
				ids = append(ids, id)
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

// CompleteApps offers the apps of the chosen environment.
func (s *Session) CompleteApps(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return CompleteIDs(s, func(ctx context.Context) iter.Seq2[*pb.AppService, error] {
		return s.API.Apps(ctx, &pb.ListAppServicesRequest{Environment: s.target.Environment, PageSize: PageSize})
	})(command, args, typed)
}

// CompleteEnvironments offers the environments.
func (s *Session) CompleteEnvironments(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return CompleteIDs(s, func(ctx context.Context) iter.Seq2[*pb.Environment, error] {
		return s.API.Environments(ctx, &pb.ListEnvironmentsRequest{PageSize: PageSize})
	})(command, args, typed)
}

// CompleteContexts offers the contexts.
func (s *Session) CompleteContexts(command *cobra.Command, _ []string, typed string) (offered []string, _ cobra.ShellCompDirective) {
	_ = ReadVariables(command) // One bad variable does not keep the others from being read.
	if stored, err := s.Flags.Config.Load(); err == nil {
		for _, name := range stored.Names() {
			if strings.HasPrefix(name, typed) {
				offered = append(offered, output.Line(name))
			}
		}
	}
	return offered, cobra.ShellCompDirectiveNoFileComp
}
