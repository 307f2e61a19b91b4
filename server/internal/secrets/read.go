package secrets

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/secrets"
	"berth.dev/berth/server/internal/rpc"
)

var defaultWait = durationpb.New(time.Minute)

func (s *service) GetSecret(ctx context.Context, request *pb.GetSecretRequest) (*pb.Secret, error) {
	return s.store.GetSecret(ctx, nameOf(request))
}

func (s *service) ListSecrets(ctx context.Context, request *pb.ListSecretsRequest) (*pb.ListSecretsResponse, error) {
	if _, err := s.store.GetEnvironment(ctx, request.GetEnvironment()); err != nil {
		return nil, err
	}
	page, err := s.store.ListSecrets(ctx, request.GetEnvironment(), rpc.Page(request))
	return &pb.ListSecretsResponse{Secrets: page.Items, NextPageToken: page.NextToken}, err
}

// WaitSecret polls, since the feed is about apps and a census is not in it. It looks
// less often the longer it has waited, so that many open waits cost little.
func (s *service) WaitSecret(ctx context.Context, request *pb.WaitSecretRequest) (*pb.WaitSecretResponse, error) {
	began, version := time.Now(), request.GetVersion()
	deadline := began.Add(cmp.Or(request.GetTimeout(), defaultWait).AsDuration())
	for {
		secret, err := s.store.GetSecret(ctx, nameOf(request))
		if err != nil {
			return nil, err
		}
		if version = cmp.Or(version, secret.GetVersion()); version > secret.GetVersion() {
			return nil, spec.Invalid("version", "is ahead of the secret, which is at %d", secret.GetVersion())
		}
		if outcome, over := secrets.WaitOutcome(secret, version); over || !time.Now().Before(deadline) {
			return &pb.WaitSecretResponse{Outcome: outcome, Secret: secret}, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(100*time.Millisecond+time.Since(began)/50, 2*time.Second, time.Until(deadline))):
		}
	}
}
