package faults

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"

	"berth.dev/berth/client"
	"berth.dev/berth/deploy/crd"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/cluster"
	"berth.dev/berth/internal/local/postgres"
	"berth.dev/berth/test/harness"
)

const (
	// replicas is the number of servers, and of reconcilers.
	replicas = 2
	// environment is also the name of its namespace.
	environment = "faults"
	clusterID   = "local"
	database    = "postgres"
)

// system is Berth as it runs in production, with a link that can be broken between any two parts.
type system struct {
	t   *testing.T
	ctx context.Context
	// workDir is removed when the test ends, and logDir only if it passed.
	workDir, logDir string

	postgres             *postgres.Server
	cluster              *cluster.Cluster
	servers, reconcilers [replicas]*harness.Daemon
	// links has one of each kind for each server, or each reconciler.
	links map[target][]*link
	// api has a client of each server, which leaves retries to its caller.
	api [replicas]*client.Client
}

func startSystem(ctx context.Context, t *testing.T) *system {
	s := &system{t: t, ctx: ctx, links: map[target][]*link{}}
	s.makeFolders()
	t.Cleanup(s.stopInfrastructure)
	var group errgroup.Group
	group.Go(func() error { return harness.Build(s.workDir, "../../cmd/berthd") })
	group.Go(s.startPostgres)
	group.Go(func() (err error) {
		s.cluster, err = cluster.Start(ctx, cluster.Config{Dir: filepath.Join(s.workDir, "cluster"), CRDs: [][]byte{crd.AppServices}})
		return err
	})
	require.NoError(t, group.Wait())

	token := harness.File(t, harness.Token)
	var addresses [replicas]string
	for i := range replicas {
		addresses[i] = s.startServer(i, token)
	}
	s.register()
	for i := range replicas {
		s.startReconciler(i, addresses[i], token)
	}
	return s
}

func (s *system) startPostgres() error {
	server, err := postgres.Start(s.ctx, postgres.Config{Dir: filepath.Join(s.workDir, "postgres")})
	if err == nil {
		s.postgres = server
	}
	return err
}

func (s *system) startServer(i int, token string) (address string) {
	address = freeAddress(s.t)
	s.servers[i] = s.supervise("server", i, "--database-url", s.linkURL(databaseLink, s.postgres.URL(database)),
		"--listen", "127.0.0.1:0", "--grpc-listen", address, "--admin-token-file", token, "--secret-key-file", harness.File(s.t, harness.SecretKey))
	require.NoError(s.t, s.awaitServing(i))
	api, err := client.New(client.Config{Server: s.link(clientLink, address), Token: harness.Token, RetryFor: 1})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = api.Close() })
	s.api[i] = api
	return address
}

func (s *system) register() {
	_, err := s.api[0].CreateCluster(s.ctx, &pb.CreateClusterRequest{ClusterId: clusterID, Cluster: &pb.Cluster{}})
	require.NoError(s.t, err)
	_, err = s.api[0].CreateEnvironment(s.ctx, &pb.CreateEnvironmentRequest{EnvironmentId: environment, Environment: &pb.Environment{Cluster: clusterID}})
	require.NoError(s.t, err)
}

func (s *system) startReconciler(i int, server, token string) {
	config, err := clientcmd.Load(s.cluster.Kubeconfig())
	require.NoError(s.t, err)
	for _, c := range config.Clusters {
		c.Server = s.linkURL(kubernetesLink, c.Server)
	}
	kubeconfig, err := clientcmd.Write(*config)
	require.NoError(s.t, err)
	s.reconcilers[i] = s.supervise("reconciler", i, "--server", s.link(syncLink, server), "--cluster", clusterID,
		"--token-file", token, "--kubeconfig", harness.File(s.t, string(kubeconfig)))
}

func (s *system) supervise(command string, i int, flags ...string) *harness.Daemon {
	log := filepath.Join(s.logDir, fmt.Sprintf("%s-%d.log", command, i))
	return harness.Supervise(s.t, log, filepath.Join(s.workDir, "berthd"), append([]string{command}, flags...)...)
}

// link returns the address of a new link to upstream.
func (s *system) link(kind target, upstream string) string {
	l := newLink(s.t, upstream)
	s.links[kind] = append(s.links[kind], l)
	return l.proxy.Listen
}

func (s *system) linkURL(kind target, upstream string) string {
	u, err := url.Parse(upstream)
	require.NoError(s.t, err)
	u.Host = s.link(kind, u.Host)
	return u.String()
}

func (s *system) stopInfrastructure() {
	if s.cluster != nil {
		assert.NoError(s.t, s.cluster.Stop())
	}
	s.keepInfrastructureLogs()
	if s.postgres != nil {
		assert.NoError(s.t, s.postgres.Destroy())
	}
	assert.NoError(s.t, os.RemoveAll(s.workDir))
	if s.t.Failed() {
		s.t.Logf("the logs and the history are in %s", s.logDir)
	} else {
		assert.NoError(s.t, os.RemoveAll(s.logDir))
	}
}
