// Package apps serves apps, their history and their recovery.
package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/canary"
	"berth.dev/berth/internal/spec/policy"
	"berth.dev/berth/internal/spec/preview"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/restore"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

// Register adds this package's services to a server.
func Register(server grpc.ServiceRegistrar, db *store.Store, restores *restore.Monitor, log *slog.Logger) {
	pb.RegisterAppServicesServer(server, &appServices{store: db})
	pb.RegisterHistoryServer(server, &history{store: db})
	pb.RegisterRecoveryServer(server, &recovery{store: db, log: log, restores: restores})
}

type appServices struct {
	pb.UnimplementedAppServicesServer
	store *store.Store
}

type appWriteRequest interface {
	gate.AppRequest
	rpc.WriteRequest
}

func (s *appServices) CreateAppService(ctx context.Context, request *pb.CreateAppServiceRequest) (*pb.AppService, error) {
	body := request.GetAppService()
	if err := rpc.CheckName(body, gate.AppName(request).String()); err != nil {
		return nil, err
	}
	return s.put(ctx, request, "", func(stored *pb.AppService) (*pb.AppService, error) {
		if stored != nil {
			return nil, fmt.Errorf("%s %w", stored.GetName(), store.ErrAlreadyExists)
		}
		return spec.Apply(nil, body), nil
	})
}

func (s *appServices) ApplyAppService(ctx context.Context, request *pb.ApplyAppServiceRequest) (*pb.AppService, error) {
	body := request.GetAppService()
	if err := rpc.CheckName(body, gate.AppName(request).String()); err != nil {
		return nil, err
	}
	return s.put(ctx, request, body.GetEtag(), func(stored *pb.AppService) (*pb.AppService, error) {
		return spec.Apply(stored, body), nil
	})
}

func (s *appServices) UpdateAppService(ctx context.Context, request *pb.UpdateAppServiceRequest) (_ *pb.AppService, err error) {
	patch := request.GetAppService()
	if request.UpdateMask, err = rpc.CheckPatch(patch, gate.AppName(request).String(), request.GetUpdateMask()); err != nil {
		return nil, err
	}
	return s.edit(ctx, request, patch.GetEtag(), func(stored *pb.AppService) (*pb.AppService, error) {
		// Output is ignored so that a Get can be sent back, and a Get has an etag.
		if patch.GetPaused() && !stored.GetPaused() && patch.GetEtag() == "" {
			return nil, spec.Invalid("paused", "cannot be written; call :pause")
		}
		return spec.Update(stored, patch, request.GetUpdateMask().GetPaths())
	})
}

func (s *appServices) ScaleAppService(ctx context.Context, request *pb.ScaleAppServiceRequest) (*pb.AppService, error) {
	return s.edit(ctx, request, request.GetEtag(), func(stored *pb.AppService) (*pb.AppService, error) {
		return spec.Scale(stored, request.GetReplicas())
	})
}

func (s *appServices) RestartAppService(ctx context.Context, request *pb.RestartAppServiceRequest) (*pb.AppService, error) {
	return s.revise(ctx, request, request.GetEtag(), func(basis store.Basis) (*pb.AppService, error) {
		return spec.Restart(basis.Environment.GetPolicy(), basis.App, time.Now()), nil
	})
}

func (s *appServices) PauseAppService(ctx context.Context, request *pb.PauseAppServiceRequest) (*pb.AppService, error) {
	return s.edit(ctx, request, request.GetEtag(), func(stored *pb.AppService) (*pb.AppService, error) {
		return spec.SetPaused(stored, true), nil
	})
}

func (s *appServices) ResumeAppService(ctx context.Context, request *pb.ResumeAppServiceRequest) (*pb.AppService, error) {
	return s.edit(ctx, request, request.GetEtag(), func(stored *pb.AppService) (*pb.AppService, error) {
		return spec.SetPaused(stored, false), nil
	})
}

func (s *appServices) DeleteAppService(ctx context.Context, request *pb.DeleteAppServiceRequest) (*pb.AppService, error) {
	var deletion *pb.Deletion
	if request.GetOrphan() || request.GetDeleteStorage() {
		deletion = &pb.Deletion{Orphan: request.GetOrphan(), DeleteStorage: request.GetDeleteStorage()}
	}
	return s.write(ctx, request, request.GetEtag(), func(basis store.Basis) (*pb.AppService, error) {
		switch {
		case basis.App == nil:
			return nil, store.NotFound(gate.AppName(request).String())
		case request.GetUid() != "" && request.GetUid() != basis.App.GetUid():
			return nil, store.NotFound(basis.App.GetName() + " with this uid")
		case request.GetOrphan() && slices.ContainsFunc(basis.App.GetStatus().GetProblems(), isUnserved):
			// The cluster has not begun, and may never be able to.
		case basis.App.GetDeleteTime() != nil && !proto.Equal(deletion, basis.App.GetDeletion()):
			return nil, fmt.Errorf("it is too late to change orphan or deleteStorage: %s %w", basis.App.GetName(), store.ErrBeingDeleted)
		case basis.App.GetDeleteTime() != nil:
			return basis.App, nil
		}
		next := proto.CloneOf(basis.App)
		next.DeleteTime, next.Deletion, next.LostWrite = timestamppb.New(basis.Now), deletion, nil
		return next, nil
	})
}

func isUnserved(problem *pb.Problem) bool { return problem.GetReason() == reason.NamespaceNotServed }

// put applies a verb that needs only the stored app, which may be nil.
func (s *appServices) put(ctx context.Context, request appWriteRequest, etag string, verb store.Verb[*pb.AppService]) (*pb.AppService, error) {
	return s.write(ctx, request, etag, Admitted(ctx, request.GetAppServiceId(), func(basis store.Basis) (*pb.AppService, error) { return verb(basis.App) }))
}

// edit is put for an app that must exist.
func (s *appServices) edit(ctx context.Context, request appWriteRequest, etag string, verb store.Verb[*pb.AppService]) (*pb.AppService, error) {
	return s.put(ctx, request, etag, rpc.Existing(gate.AppName(request).String(), verb))
}

// revise is edit for a verb that reads more than the app.
func (s *appServices) revise(ctx context.Context, request appWriteRequest, etag string, verb store.AppVerb) (*pb.AppService, error) {
	return s.write(ctx, request, etag, Admitted(ctx, request.GetAppServiceId(), func(basis store.Basis) (*pb.AppService, error) {
		if basis.App == nil {
			return nil, store.NotFound(gate.AppName(request).String())
		}
		return verb(basis)
	}))
}

// Admitted limits a verb to an app that is not being deleted, and holds its result to policy.
func Admitted(ctx context.Context, id string, verb store.AppVerb) store.AppVerb {
	return func(basis store.Basis) (*pb.AppService, error) {
		if basis.App.GetDeleteTime() != nil {
			return nil, fmt.Errorf("%s %w", basis.App.GetName(), store.ErrBeingDeleted)
		}
		next, err := verb(basis)
		if err != nil {
			return nil, err
		}
		if err := spec.CheckID(id, next.GetSpec()); err != nil {
			return nil, err
		}
		return next, admit(ctx, basis, next)
	}
}

// admit decides whether next may follow the stored app, and gives it its generation.
func admit(ctx context.Context, basis store.Basis, next *pb.AppService) error {
	err := spec.Admit(basis.App, next, nil)
	// Few writes are refused, so only those pay for a look at what was last ready.
	if ready := basis.App.GetStatus().GetReadyGeneration(); err != nil && ready > 0 {
		if revision, failure := basis.Read.Revision(ctx, basis.App, ready); failure == nil {
			err = spec.Admit(basis.App, next, revision.GetSpec())
		} else if !errors.Is(failure, store.ErrNotFound) {
			err = failure
		}
	}
	if err == nil {
		err = canary.Follow(basis.App, next, basis.Environment.GetPolicy())
	}
	if err != nil {
		return err
	}
	return cmp.Or(policy.Check(basis.App, next, basis.Environment.GetPolicy()), preview.CheckApp(basis.App, next, basis.Environment))
}

// write is where every call on an app ends up, Delete too.
func (s *appServices) write(ctx context.Context, request appWriteRequest, etag string, verb store.AppVerb) (*pb.AppService, error) {
	return rpc.Commit(ctx, request, etag, func(w store.Write) (store.Result[*pb.AppService], error) {
		return s.store.WriteApp(ctx, w, gate.AppName(request), Guarded(w, verb))
	})
}

// Guarded holds a caller's own write to approvals and to a freeze. Breaking the glass passes only the freeze.
func Guarded(w store.Write, verb store.AppVerb) store.AppVerb {
	return func(basis store.Basis) (*pb.AppService, error) {
		next, err := verb(basis)
		if err != nil {
			return nil, err
		}
		if !w.BreakGlass {
			err = spec.CheckFreeze(basis.App, next, basis.Environment)
		}
		return next, cmp.Or(err, spec.CheckApproval(basis.App, next, basis.Environment.GetPolicy()))
	}
}
