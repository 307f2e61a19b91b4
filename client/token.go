package client

import (
	"context"
	"fmt"

	"google.golang.org/grpc/metadata"
)

// authorize adds the present token to a call. gRPC's own credentials would do
// too, but they flatten a source's error into text.
func (c Config) authorize(ctx context.Context) (context.Context, error) {
	token := c.Token
	if c.TokenSource != nil {
		var err error
		if token, err = c.TokenSource(ctx); err != nil {
			return nil, fmt.Errorf("get a token: %w", err)
		}
	}
	if token == "" {
		return ctx, nil
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token), nil
}
