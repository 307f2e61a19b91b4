// Package client is the Go SDK for Berth's API.
//
// A [Client] has every method of the generated gRPC clients. It gives each
// write an idempotency key and retries with that same key while the server is
// unavailable, so a write takes effect once however often it is sent. On top
// of those it has iterators for lists, [Client.Watch] and [Client.ApplyAndWait].
// Wherever a request takes an id, it also takes the resource name that a reply gave.
// A failed call returns an [Error].
package client

import (
	"context"
	"crypto/tls"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/loopback"
)

// Config says how to reach a server.
type Config struct {
	// Server is the host and port of the gRPC API.
	Server string
	// Token is sent with every call, unless it is empty.
	Token string
	// TokenSource takes the place of Token for one that rotates. It is asked on
	// every call, retries included, and from several goroutines at once.
	TokenSource func(context.Context) (string, error)
	// TLS configures the connection. If it is nil, a loopback address is reached
	// in plaintext, and any other with TLS and the system's roots.
	TLS *tls.Config
	// AllowPlaintext drops TLS beyond loopback too, for a network that is
	// encrypted by other means.
	AllowPlaintext bool
	// RetryFor is how long a call is retried while the server is unavailable.
	// The default is 30 seconds.
	RetryFor time.Duration
	// StreamWindow is how many bytes of one stream are held for a reader that is behind,
	// from 64 KiB up. The default is gRPC's, which grows with the network to 16 MiB.
	StreamWindow int32
}

// Client is a connection to a Berth server. It is safe for concurrent use.
type Client struct {
	pb.AppServicesClient
	pb.ReleasesClient
	pb.EnvironmentsClient
	pb.ClustersClient
	pb.HistoryClient
	pb.WebhooksClient
	pb.SecretsClient
	pb.TasksClient
	pb.TokensClient
	pb.IdentityClient
	pb.RecoveryClient
	pb.SyncServiceClient
	pb.InstancesClient
	pb.TunnelsClient
	conn     *grpc.ClientConn
	retryFor time.Duration
}

// New returns a client. It connects on the first call, and again as needed.
func New(config Config) (*Client, error) {
	if config.Server == "" || strings.HasPrefix(config.Server, "http://") || strings.HasPrefix(config.Server, "https://") {
		return nil, fmt.Errorf("server address %q: give the host and port of the gRPC API, such as 127.0.0.1:9090", config.Server)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(config.transport()),
		grpc.WithChainUnaryInterceptor(acceptNames, config.retry, config.attempt),
		grpc.WithStreamInterceptor(config.openStream),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		// gRPC would back off for up to two minutes, long after a server is back.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstDelay, Multiplier: 1.6, Jitter: 0.2, MaxDelay: longestDelay},
			MinConnectTimeout: 10 * time.Second,
		}),
	}
	if config.StreamWindow > 0 {
		options = append(options, grpc.WithStaticStreamWindowSize(config.StreamWindow), grpc.WithStaticConnWindowSize(16<<20))
	}
	conn, err := grpc.NewClient(config.Server, options...)
	if err != nil {
		return nil, fmt.Errorf("server address %q: %w", config.Server, err)
	}
	return &Client{
		AppServicesClient:  pb.NewAppServicesClient(conn),
		ReleasesClient:     pb.NewReleasesClient(conn),
		EnvironmentsClient: pb.NewEnvironmentsClient(conn),
		ClustersClient:     pb.NewClustersClient(conn),
		HistoryClient:      pb.NewHistoryClient(conn),
		WebhooksClient:     pb.NewWebhooksClient(conn),
		TasksClient:        pb.NewTasksClient(conn),
		SecretsClient:      pb.NewSecretsClient(conn),
		TokensClient:       pb.NewTokensClient(conn),
		IdentityClient:     pb.NewIdentityClient(conn),
		RecoveryClient:     pb.NewRecoveryClient(conn),
		SyncServiceClient:  pb.NewSyncServiceClient(conn),
		InstancesClient:    pb.NewInstancesClient(conn),
		TunnelsClient:      pb.NewTunnelsClient(conn),
		conn:               conn,
		retryFor:           config.retryFor(),
	}, nil
}

// Close ends the connection and every call on it.
func (c *Client) Close() error { return c.conn.Close() }

func (c Config) transport() credentials.TransportCredentials {
	if c.TLS == nil && (c.AllowPlaintext || loopback.Is(c.Server)) {
		return insecure.NewCredentials()
	}
	return credentials.NewTLS(c.TLS)
}
