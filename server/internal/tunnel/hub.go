// Package tunnel lets any server send a request to any cluster, although clusters take no connections.
//
// The server that wants a tunnel makes a ticket, which names that server. The ticket goes down the
// cluster's Sync stream, by way of the server that holds it. The reconciler then dials back with the
// ticket, and whichever server takes that call passes it on to the one that is named. Each tunnel is
// a gRPC stream of its own, so a slow one holds up neither the others nor the Sync stream.
package tunnel

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/budget"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/store"
)

const (
	// attachTimeout is how long a reconciler gets to dial back, and callTimeout how long a whole [Hub.Call] may take.
	attachTimeout, callTimeout = 10 * time.Second, 30 * time.Second
	// Each waiting call holds one of the server's places for calls, which writes need too.
	maxCalls, maxCallsToCluster = 128, 64
	// maxOffers is how many tickets may wait to go down one Sync stream.
	maxOffers = 256
)

// These are wrapped by the errors for a cluster that cannot take a request.
var (
	ErrDisconnected = apierror.Define(pb.Failure_CLUSTER_DISCONNECTED, "is not connected")
	ErrUnsupported  = apierror.Define(pb.Failure_CLUSTER_REFUSED, "runs a reconciler that is too old for this call; have it upgraded")

	errBusy = apierror.Define(pb.Failure_OVERLOADED, "has too many requests waiting; try again")
)

var openTunnels = promauto.NewGaugeVec(prometheus.GaugeOpts{
	Name: "berth_open_tunnels", Help: "Requests to clusters that are under way, such as log streams and shells.",
}, []string{"request"})

// Hub opens tunnels from one server. It is safe for concurrent use.
type Hub struct {
	store *store.Store
	self  store.Server
	peers *peers
	calls *budget.Budget
	log   *slog.Logger

	// links has a *link for each Sync stream that this server holds, by the id of its connection.
	links sync.Map
	// waiting has a *Tunnel for each ticket that has yet to come back.
	waiting sync.Map
}

// NewHub returns the hub of the server that self describes.
func NewHub(db *store.Store, self store.Server, log *slog.Logger) *Hub {
	return &Hub{store: db, self: self, peers: newPeers(), calls: budget.New(maxCalls, maxCallsToCluster), log: log}
}

// Close ends the connections to other servers.
func (h *Hub) Close() { h.peers.close() }

// App tells a cluster which app is meant.
func App(environment *pb.Environment, app *pb.AppService) *pb.AppReference {
	return &pb.AppReference{Namespace: environment.GetNamespace(), Id: names.ID(app.GetName()), Uid: app.GetUid()}
}

// Call sends a cluster one request, at most once, and reads its one reply.
func (h *Hub) Call(ctx context.Context, cluster string, request, reply proto.Message) error {
	release, ok := h.calls.Take(cluster, 1)
	if !ok {
		return fmt.Errorf("%s %w", names.Cluster(cluster), errBusy)
	}
	defer release()
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, disconnected(cluster, "it did not answer in time"))
	defer cancel()
	t, err := h.Open(ctx, cluster, request)
	if err != nil {
		return err
	}
	defer t.Close()
	return t.Expect(reply)
}

// Open sends a cluster a request, at most once, and returns the tunnel for what follows.
// The tunnel lasts until it is closed or ctx ends.
func (h *Hub) Open(ctx context.Context, cluster string, request proto.Message) (*Tunnel, error) {
	holder, err := h.store.HolderOf(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if holder == nil {
		return nil, disconnected(cluster, "its reconciler has not been heard from")
	}
	t := newTunnel(ctx, cluster)
	if err := h.await(t, *holder); err != nil {
		t.Close()
		return nil, err
	}
	kind := request.ProtoReflect().Descriptor()
	gauge := openTunnels.WithLabelValues(string(kind.Name()))
	gauge.Inc()
	context.AfterFunc(t.ctx, gauge.Dec)
	if err := t.send(&pb.TunnelFrame{RequestType: string(kind.FullName())}, request); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// await has a ticket offered, and returns once the reconciler has dialled back with it.
func (h *Hub) await(t *Tunnel, holder store.Holder) error {
	id := rand.Text()
	h.waiting.Store(id, t)
	defer h.waiting.Delete(id)
	ctx, cancel := context.WithTimeoutCause(t.ctx, attachTimeout, disconnected(t.cluster, "its reconciler did not call back in time"))
	defer cancel()
	if err := h.offerThrough(ctx, holder.Server, ticket{ID: id, Cluster: t.cluster, Connection: holder.Connection, Server: h.self}); err != nil {
		return err
	}
	select {
	case t.stream = <-t.attached:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func disconnected(cluster, why string) error {
	return fmt.Errorf("%s %w: %s. Its apps keep running; try again, or ask an admin to check the reconciler", names.Cluster(cluster), ErrDisconnected, why)
}

// ticket stands for one tunnel. It is sealed, so that a cluster cannot make a server call an address of its choosing.
type ticket struct {
	ID, Cluster string
	// Connection names the Sync stream to send it down.
	Connection string
	// Server is the one that waits.
	Server store.Server
}

const ticketPurpose = "tunnel ticket"

func (h *Hub) seal(t ticket) string {
	text, _ := json.Marshal(t) // It has only strings and bytes.
	return h.store.Seal(ticketPurpose, string(text))
}

var errBadTicket = apierror.Define(pb.Failure_NOT_FOUND, "no one waits for this ticket")

func (h *Hub) unseal(sealed string) (t ticket, err error) {
	text, ok, err := h.store.Unseal(ticketPurpose, sealed)
	if err == nil && (!ok || json.Unmarshal([]byte(text), &t) != nil) {
		err = errBadTicket
	}
	return t, err
}
