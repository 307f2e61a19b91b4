package admin

import (
	"context"
	"errors"
	"strings"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

func parseGrant(text string) (*pb.Grant, error) {
	role, scope, _ := strings.Cut(text, ":")
	grant := &pb.Grant{Role: role}
	switch {
	case scope == "":
		return nil, exit.Usagef("--grant takes ROLE:SCOPE, such as deployer:dev or admin:- for all environments, not %q", text)
	case role == "reconciler":
		grant.Cluster = scope
	case !strings.Contains(scope, "="):
		grant.Environment = scope
	default:
		grant.Selector = map[string]string{}
		for pair := range strings.SplitSeq(scope, ",") {
			key, value, ok := strings.Cut(pair, "=")
			if !ok {
				return nil, exit.Usagef("--grant: %q is not a label as KEY=VALUE; repeat --grant for another environment", pair)
			}
			grant.Selector[key] = value
		}
	}
	return grant, nil
}

// warnOfMissingScope catches a misspelt scope, which the server accepts, as it may be created later.
func warnOfMissingScope(ctx context.Context, s *session.Session, grant *pb.Grant) {
	var scope string
	var err error
	switch cluster, environment := grant.GetCluster(), grant.GetEnvironment(); {
	case cluster != "":
		scope = names.Cluster(cluster)
		_, err = s.API.GetCluster(ctx, &pb.GetClusterRequest{ClusterId: cluster})
	case environment != "" && environment != names.All:
		scope = names.Environment(environment)
		_, err = s.API.GetEnvironment(ctx, &pb.GetEnvironmentRequest{EnvironmentId: environment})
	}
	if errors.Is(err, client.ErrNotFound) {
		s.Print.Warnf("%s does not exist; the %s grant has no effect until it does.", scope, grant.GetRole())
	}
}
