package session

import (
	"context"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/metadata"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/internal/spec"
)

const (
	keyHeader = "idempotency-key"
	// maxRequestID leaves room, within a key's 255 characters, for the name of a part.
	maxRequestID = 128
)

// addRequestIDFlag gives a command --request-id. The command's context carries it, so that the write is sent with it.
func addRequestIDFlag(command *cobra.Command, dryRun *bool) {
	id := command.Flags().String("request-id", "", "an idempotency `key`; for 24 hours, running the command again with it repeats no write")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		switch {
		case !command.Flags().Changed("request-id"):
		case *id == "" || len(*id) > maxRequestID || !spec.IsPrintableASCII(*id):
			return exit.Usagef("--request-id takes 1 to %d printable ASCII characters, such as the id of a pipeline's run", maxRequestID)
		case !*dryRun:
			command.SetContext(metadata.AppendToOutgoingContext(command.Context(), keyHeader, *id))
		}
		return nil
	}
}

// Part returns the context for one of a command's several writes, each of which needs a key of its own.
func Part(ctx context.Context, name string) context.Context {
	sent, _ := metadata.FromOutgoingContext(ctx)
	if keys := sent.Get(keyHeader); len(keys) > 0 {
		return metadata.AppendToOutgoingContext(WithoutRequestID(ctx), keyHeader, keys[0]+"/"+name[max(0, len(name)-126):])
	}
	return ctx
}

// WithoutRequestID returns the context for a trial, which must not get the stored answer of an earlier write.
func WithoutRequestID(ctx context.Context) context.Context {
	sent, _ := metadata.FromOutgoingContext(ctx)
	sent.Delete(keyHeader)
	return metadata.NewOutgoingContext(ctx, sent)
}
