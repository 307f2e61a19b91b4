// Package admin serves what apps need around them: clusters, environments, tokens, webhooks and sign-in.
package admin

import (
	"google.golang.org/grpc"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/store"
)

// Register adds this package's services to a server.
func Register(server grpc.ServiceRegistrar, db *store.Store, auth *access.Authenticator, login *pb.LoginOptions) {
	pb.RegisterClustersServer(server, &clusters{store: db})
	pb.RegisterEnvironmentsServer(server, &environments{store: db, auth: auth})
	pb.RegisterTokensServer(server, &tokens{store: db, auth: auth})
	pb.RegisterWebhooksServer(server, &webhooks{store: db})
	pb.RegisterIdentityServer(server, &identity{login: login})
}
