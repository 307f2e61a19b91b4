package server_test

import (
	"crypto/tls"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/tlsfiles"
	"berth.dev/berth/server"
)

// connectWithTunnels returns once any server can reach the cluster.
func (a *api) connectWithTunnels() reconciler {
	r := a.connectAs(&pb.Hello{Cluster: "local", Tunnels: true})
	r.await((*pb.SyncResponse).GetComplete)
	return r
}

func (r reconciler) nextTicket() string {
	return r.await(func(response *pb.SyncResponse) bool { return response.GetTicket() != "" }).GetTicket()
}

// clusterEnd is the reconciler's end of a tunnel.
type clusterEnd struct {
	t      *testing.T
	stream pb.Tunnels_AttachClient
}

func (a *api) dialBack(cluster, ticket string) clusterEnd {
	stream, err := a.Attach(testkit.Context(a.t))
	require.NoError(a.t, err)
	require.NoError(a.t, stream.Send(&pb.AttachRequest{Cluster: cluster, Ticket: ticket}))
	return clusterEnd{a.t, stream}
}

// attach dials this server back for the cluster's next ticket, and reads the request.
func (a *api) attach(r reconciler, request proto.Message) clusterEnd {
	end := a.dialBack("local", r.nextTicket())
	end.receive(request)
	return end
}

func (e clusterEnd) receive(into proto.Message) {
	frame, err := e.stream.Recv()
	require.NoError(e.t, err)
	require.NoError(e.t, proto.Unmarshal(frame.GetMessage(), into))
}

func (e clusterEnd) reply(message proto.Message) clusterEnd {
	data, err := proto.Marshal(message)
	require.NoError(e.t, err)
	require.NoError(e.t, e.stream.Send(&pb.AttachRequest{Frame: &pb.TunnelFrame{Message: data}}))
	return e
}

// finish ends the request, with a failure unless reason is zero.
func (e clusterEnd) finish(reason pb.Failure_Reason) {
	_ = e.stream.Send(&pb.AttachRequest{Frame: &pb.TunnelFrame{End: true, Failure: reason, FailureMessage: "says the cluster"}}) // A call has hung up after its reply.
}

// closure returns why the server has ended the tunnel, which is io.EOF for no fault.
func (e clusterEnd) closure() error {
	for {
		if _, err := e.stream.Recv(); err != nil {
			return err
		}
	}
}

// meanwhile starts a GET that waits for the cluster, and returns a function that waits for its response.
func (a *api) meanwhile(path string, headers ...string) func() testkit.Response {
	request := testkit.Request(a.t, http.MethodGet, a.rest+path, "", append(headers, "Authorization", "Bearer "+a.token)...)
	answer := make(chan testkit.Response, 1)
	go func() {
		response, err := testkit.Do(request)
		assert.NoError(a.t, err)
		answer <- response
	}()
	return func() testkit.Response { return <-answer }
}

func TestARequestReachesAClusterThroughAnyServersOverTLS(t *testing.T) {
	t.Parallel()
	first := serve(t, "secret")
	app := first.put(web, nginx)
	token := first.issue(`{"role": "reconciler", "cluster": "local"}`).GetSecret()
	// Each has another certificate, and none of the servers trusts any.
	secured := func(token string) *api {
		certFile, keyFile := filepath.Join(t.TempDir(), "crt"), filepath.Join(t.TempDir(), "key")
		roots := testkit.WriteCertificate(t, certFile, keyFile)
		a := serveOn(t, first.database, "secret", func(config *server.Config) {
			var err error
			config.TLS, err = tlsfiles.Server(certFile, keyFile, slog.Default())
			require.NoError(t, err)
		})
		a.Client = dial(t, client.Config{Server: a.grpc, Token: token, TLS: &tls.Config{RootCAs: roots}})
		return a
	}
	caller, holder, third := secured("secret"), secured(token), secured(token)
	cluster := holder.connectWithTunnels()

	names := make(chan []string)
	go func() {
		var listed []string
		for instance, err := range caller.Instances(t.Context(), &pb.ListInstancesRequest{Environment: "dev", AppServiceId: "web", PageSize: 1}) {
			assert.NoError(t, err)
			listed = append(listed, instance.GetName())
		}
		names <- listed
	}()
	query := new(pb.InstancesQuery)
	end := third.attach(cluster, query).reply(&pb.ListInstancesResponse{Instances: []*pb.Instance{{Name: "a"}}, NextPageToken: "a"})
	testkit.EqualProto(t, &pb.InstancesQuery{App: &pb.AppReference{Namespace: "dev", Id: "web", Uid: app.GetUid()}, Limit: 1}, query)
	require.ErrorIs(t, end.closure(), io.EOF)
	holder.attach(cluster, query).reply(&pb.ListInstancesResponse{Instances: []*pb.Instance{{Name: "b"}}})
	require.Equal(t, "a", query.GetAfter())
	require.Equal(t, []string{"a", "b"}, <-names)

	holder.stop()
	_, err := caller.ListInstances(t.Context(), &pb.ListInstancesRequest{Environment: "dev", AppServiceId: "web"})
	require.ErrorIs(t, err, client.ErrClusterDisconnected)
}

func TestACallFailsWhileItsClusterCannotTakeIt(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	other := serveOn(t, a.database, "")
	a.put(web, nginx)
	both := func(code int, reason, words string) {
		t.Helper()
		for _, response := range []testkit.Response{a.get(web + "/instances"), other.get(web + ":logs?follow=true")} {
			response.Failed(t, code, reason)
			require.Contains(t, response.Body, words)
		}
	}
	both(http.StatusServiceUnavailable, "CLUSTER_DISCONNECTED", "has not been heard from")

	old := a.connect()
	old.nextIntent()
	both(http.StatusBadRequest, "CLUSTER_REFUSED", "too old")

	require.NoError(t, old.stream.CloseSend())
	old.failure()
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Equal(c, http.StatusServiceUnavailable, a.get(web+"/instances").Code)
	})
	both(http.StatusServiceUnavailable, "CLUSTER_DISCONNECTED", "stream has ended")
	a.get(apps+"/nothing/instances").Failed(t, http.StatusNotFound, "NOT_FOUND")
	a.get(web+"/instances?pageToken=x").Failed(t, http.StatusBadRequest, "INVALID_FIELD", "pageToken")
}

func TestATicketServesOnceAndOnlyItsOwnCluster(t *testing.T) {
	t.Parallel()
	a := serve(t, "secret")
	a.put(web, nginx)
	a.post("/v1/clusters?clusterId=other", "").Into(t, new(pb.Cluster))
	stranger, cluster := a.as(a.issue(`{"role": "reconciler", "cluster": "other"}`).GetSecret()), a.connectWithTunnels()

	response, ticket := a.meanwhile(web+"/instances"), cluster.nextTicket()
	require.ErrorIs(t, stranger.dialBack("local", ticket).closure(), client.ErrPermissionDenied)
	require.ErrorIs(t, stranger.dialBack("other", ticket).closure(), client.ErrNotFound)
	require.ErrorIs(t, a.dialBack("local", ticket[1:]).closure(), client.ErrNotFound)
	_, err := a.as("").Offer(t.Context(), &pb.OfferRequest{Ticket: "made-up"})
	require.ErrorIs(t, err, client.ErrNotFound)

	end := a.dialBack("local", ticket)
	end.receive(new(pb.InstancesQuery))
	require.ErrorIs(t, a.dialBack("local", ticket).closure(), client.ErrNotFound)
	// A cluster has no say in whether the caller's token is good.
	end.finish(pb.Failure_UNAUTHENTICATED)
	response().Failed(t, http.StatusBadRequest, "CLUSTER_REFUSED")
}
