// Package releases serves releases and their plans, and carries out their steps.
// The rules that choose the steps are in internal/lifecycle/release.
package releases

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/server/internal/access"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/server/internal/tunnel"
	"berth.dev/berth/store"
)

// Register adds the service to a server. consoleURL is where people find the console, or empty.
func Register(server grpc.ServiceRegistrar, db *store.Store, tunnels *tunnel.Hub, consoleURL string) {
	pb.RegisterReleasesServer(server, &service{store: db, tunnels: tunnels, consoleURL: strings.TrimSuffix(consoleURL, "/")})
}

type service struct {
	pb.UnimplementedReleasesServer
	store      *store.Store
	tunnels    *tunnel.Hub
	consoleURL string
}

func identityOf(caller *access.Caller) release.Identity {
	return release.Identity{ID: caller.ID, Actor: caller.Actor, Person: caller.Person(), Creators: caller.CreatorIDs()}
}

func (s *service) CreateRelease(ctx context.Context, request *pb.CreateReleaseRequest) (*pb.Release, error) {
	id, author, role := cmp.Or(request.GetReleaseId(), "r"+strings.ToLower(rand.Text()[:11])), gate.CallOf(ctx).Caller, access.Deployer
	if request.GetBreakGlass() {
		role = access.Admin
	}
	if err := s.checkBreakGlass(ctx, request); err != nil {
		return nil, err
	}
	return s.write(ctx, request, id, "", func(ctx context.Context, w store.Write, tx *store.ReleaseTx) (err error) {
		if tx.Record != nil {
			return fmt.Errorf("%s %w", names.Release(id), store.ErrAlreadyExists)
		}
		if tx.Record, err = release.New(names.Release(id), request.GetRelease(), identityOf(author)); err != nil {
			return err
		}
		tx.Record.Notes.RequestID, tx.Record.Notes.BreakGlass, tx.Record.Notes.Grants = w.RequestID, request.GetBreakGlass(), author.GrantsOf(role)
		return newEngine(tx).begin(ctx)
	})
}

// begin checks every wave of a new release, and starts it. One that would be refused is not made at all.
func (e *engine) begin(ctx context.Context) error {
	world, err := e.tx.World(ctx)
	if err != nil {
		return err
	}
	rehearsed, err := e.rehearse(ctx, world)
	if err = cmp.Or(err, rehearsed.refusals.asError(e.GetChanges())); err != nil {
		return err
	}
	for i, outcome := range rehearsed.outcomes {
		e.Describe(i, outcome)
	}
	if err := release.CheckSize(e.Release); err != nil {
		return err
	}
	e.Made()
	if err := e.advance(ctx); err != nil {
		return err
	}
	return e.refusals.asError(e.GetChanges())
}

func (s *service) checkBreakGlass(ctx context.Context, request *pb.CreateReleaseRequest) error {
	if !request.GetBreakGlass() {
		return nil
	}
	v, err := newViewer(ctx, s.store.Reader, request.GetRelease())
	if err == nil {
		err = v.require(request.GetRelease(), access.Admin)
	}
	if err == nil && strings.TrimSpace(request.GetRelease().GetMessage()) == "" {
		return spec.Invalid("message", "is required with breakGlass; say why this cannot wait for the freeze to end")
	}
	return err
}

func (s *service) ApproveRelease(ctx context.Context, request *pb.ApproveReleaseRequest) (*pb.Release, error) {
	// If an app has changed, the new revision must be stored although this approval is then refused.
	if _, err := s.GetRelease(ctx, &pb.GetReleaseRequest{ReleaseId: request.GetReleaseId()}); err != nil {
		return nil, err
	}
	if _, err := s.store.WriteRelease(ctx, store.Write{Origin: store.Itself}, request.GetReleaseId(), Advance); err != nil {
		return nil, err
	}
	return s.decide(ctx, request, func(r *release.Record, v viewer, decision *pb.Decision, _ string) error {
		environments, err := v.approves(r.Release)
		if err != nil {
			return err
		}
		return r.Approve(identityOf(v.caller), v.caller.ApproverGrants(), environments, cmp.Or(request.GetRevision(), 1), decision)
	})
}

func (s *service) RejectRelease(ctx context.Context, request *pb.RejectReleaseRequest) (*pb.Release, error) {
	return s.decide(ctx, request, func(r *release.Record, v viewer, decision *pb.Decision, _ string) error {
		if _, err := v.approves(r.Release); err != nil {
			return err
		}
		return r.Reject(decision)
	})
}

func (s *service) CancelRelease(ctx context.Context, request *pb.CancelReleaseRequest) (*pb.Release, error) {
	return s.decide(ctx, request, func(r *release.Record, v viewer, decision *pb.Decision, _ string) error {
		if err := v.require(r.Release, access.Deployer); err != nil {
			return err
		}
		return r.Cancel(decision)
	})
}

func (s *service) RollbackRelease(ctx context.Context, request *pb.RollbackReleaseRequest) (*pb.Release, error) {
	return s.decide(ctx, request, func(r *release.Record, v viewer, decision *pb.Decision, requestID string) error {
		if err := v.require(r.Release, access.Deployer); err != nil {
			return err
		}
		return r.RollBack(decision, requestID)
	})
}

type decisionRequest interface {
	rpc.WriteRequest
	GetReleaseId() string
	GetEtag() string
	GetMessage() string
}

// decide applies a caller's decision to a release that the caller can see, and takes the steps that follow from it.
func (s *service) decide(ctx context.Context, request decisionRequest, verb func(r *release.Record, v viewer, decision *pb.Decision, requestID string) error) (*pb.Release, error) {
	id := request.GetReleaseId()
	return s.write(ctx, request, id, request.GetEtag(), func(ctx context.Context, w store.Write, tx *store.ReleaseTx) error {
		if tx.Record == nil {
			return store.NotFound(names.Release(id))
		}
		v, err := newViewer(ctx, tx.Read(), tx.Record.Release)
		if err != nil {
			return err
		}
		if !v.sees(tx.Record.Release) {
			return store.NotFound(names.Release(id))
		}
		if err := verb(tx.Record, v, &pb.Decision{Actor: w.Actor, Time: timestamppb.New(tx.Now), Message: request.GetMessage()}, w.RequestID); err != nil {
			return err
		}
		return Advance(ctx, tx)
	})
}

func (s *service) write(ctx context.Context, request rpc.WriteRequest, id, etag string, verb func(context.Context, store.Write, *store.ReleaseTx) error) (*pb.Release, error) {
	written, err := rpc.Commit(ctx, request, etag, func(w store.Write) (store.Result[*pb.Release], error) {
		if create, ok := request.(*pb.CreateReleaseRequest); ok {
			w.Message = create.GetRelease().GetMessage()
		}
		return s.store.WriteRelease(ctx, w, id, func(ctx context.Context, tx *store.ReleaseTx) error { return verb(ctx, w, tx) })
	})
	if err != nil {
		return nil, err
	}
	return s.show(ctx, written)
}
