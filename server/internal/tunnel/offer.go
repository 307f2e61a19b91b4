package tunnel

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store"
)

// link is a Sync stream that this server holds.
type link struct {
	// tickets is nil if the reconciler is too old to take any.
	tickets chan string
}

// Hold tells all servers that this one has a cluster's Sync stream, until ctx ends.
// It returns the tickets to send down that stream.
func (h *Hub) Hold(ctx context.Context, connection *store.Connection, hello *pb.Hello) (<-chan string, error) {
	l := new(link)
	if hello.GetTunnels() {
		l.tickets = make(chan string, maxOffers)
	}
	h.links.Store(connection.ID(), l)
	context.AfterFunc(ctx, func() { h.links.Delete(connection.ID()) })
	return l.tickets, connection.HeldBy(ctx, h.self)
}

func (h *Hub) offerThrough(ctx context.Context, holder store.Server, t ticket) error {
	if holder.ID == h.self.ID {
		return h.offer(t, h.seal(t))
	}
	peer, err := h.peers.client(holder)
	if err == nil {
		_, err = peer.Offer(ctx, &pb.OfferRequest{Ticket: h.seal(t)})
	}
	switch refusal := status.Convert(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case refusal.Code() == codes.FailedPrecondition:
		return unsupported(t.Cluster)
	case len(refusal.Details()) > 0: // The other server has answered.
		return disconnected(t.Cluster, "its reconciler's stream has ended")
	default:
		h.log.WarnContext(ctx, "cannot reach the server that has a cluster's stream; if it runs, check its --advertise-address and the network between servers",
			"cluster", t.Cluster, "address", holder.Address, "error", err)
		return disconnected(t.Cluster, "the server that had its stream does not answer")
	}
}

// offer queues a ticket for a Sync stream of this server's.
func (h *Hub) offer(t ticket, sealed string) error {
	held, _ := h.links.Load(t.Connection)
	l, ok := held.(*link)
	switch {
	case !ok:
		return disconnected(t.Cluster, "its reconciler's stream has ended")
	case l.tickets == nil:
		return unsupported(t.Cluster)
	}
	select {
	case l.tickets <- sealed:
		return nil
	default:
		return fmt.Errorf("%s %w", names.Cluster(t.Cluster), errBusy)
	}
}

func unsupported(cluster string) error {
	return fmt.Errorf("%s %w", names.Cluster(cluster), ErrUnsupported)
}
