package tunnel

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

// Register adds the service that reconcilers and other servers call.
func Register(server grpc.ServiceRegistrar, hub *Hub) {
	pb.RegisterTunnelsServer(server, &service{hub: hub})
}

type service struct {
	pb.UnimplementedTunnelsServer
	hub *Hub
}

func (s *service) Offer(_ context.Context, request *pb.OfferRequest) (*pb.OfferResponse, error) {
	t, err := s.hub.unseal(request.GetTicket())
	if err != nil {
		return nil, err
	}
	return new(pb.OfferResponse), s.hub.offer(t, request.GetTicket())
}

func (s *service) Attach(stream pb.Tunnels_AttachServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	t, err := s.hub.unseal(first.GetTicket())
	switch {
	case err != nil:
		return err
	case t.Cluster != first.GetCluster(): // The gate has checked the caller against that name.
		return errBadTicket
	case t.Server.ID != s.hub.self.ID && !first.GetForwarded():
		first.Forwarded = true
		return s.forward(stream, first, t.Server)
	}
	waiting, _ := s.hub.waiting.LoadAndDelete(t.ID)
	tunnel, ok := waiting.(*Tunnel)
	if !ok {
		return errBadTicket
	}
	tunnel.attached <- stream
	select {
	case <-tunnel.ctx.Done():
		return nil
	case <-stream.Context().Done():
		return stream.Context().Err()
	}
}

// forward repeats a call to another server, with the reconciler's own token.
func (s *service) forward(stream pb.Tunnels_AttachServer, first *pb.AttachRequest, to store.Server) error {
	ctx, fail := context.WithCancelCause(stream.Context())
	defer fail(nil)
	peer, err := s.hub.peers.client(to)
	if err != nil {
		return err
	}
	token := metadata.MD{"authorization": metadata.ValueFromIncomingContext(ctx, "authorization")}
	onward, err := peer.Attach(metadata.NewOutgoingContext(ctx, token))
	if err != nil {
		s.hub.log.WarnContext(ctx, "cannot reach the server that waits for a tunnel; if it runs, check its --advertise-address and the network between servers",
			"address", to.Address, "error", err)
		return err
	}
	// Nothing interrupts the incoming stream but this handler's return, so neither of these is waited for.
	go func() {
		// A send fails only once the call has ended, and then the other loop learns why.
		for request := first; onward.Send(request) == nil; {
			var err error
			if request, err = stream.Recv(); err != nil {
				fail(err)
				return
			}
		}
	}()
	go func() {
		for {
			frame, err := onward.Recv()
			if err == nil {
				err = stream.Send(frame)
			}
			if err != nil {
				fail(err)
				return
			}
		}
	}()
	<-ctx.Done()
	return gate.IgnoreEOF(context.Cause(ctx))
}
