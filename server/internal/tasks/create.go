package tasks

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/policy"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/server/internal/rpc"
	"berth.dev/berth/store"
)

const (
	// mostAtOnce is how many requested tasks an app may have that have not ended.
	mostAtOnce     = 10
	mostBytes      = 128 << 10
	defaultSeconds = 3600
	longestSeconds = 86400
	// keyLasts is how long an idempotency key stands for its first request.
	keyLasts = 24 * time.Hour
)

var (
	errTooMany      = apierror.Define(pb.Failure_TOO_MANY_TASKS, "wait for one to end, or cancel it")
	errNeverReady   = apierror.Define(pb.Failure_NO_GOOD_REVISION, "has never been ready; name the revision to run the task with")
	errBeingDeleted = apierror.Define(pb.Failure_BEING_DELETED, "is being deleted")
)

func (s *service) CreateTask(ctx context.Context, request *pb.CreateTaskRequest) (*pb.Task, error) {
	if size := proto.Size(request.GetTask()); size > mostBytes {
		return nil, fmt.Errorf("%w: %w", spec.ErrTooLarge, spec.Invalid("command", "with args and env takes %d bytes, and may take %d; put a long script in the app's files", size, mostBytes))
	}
	return rpc.Commit(ctx, request, "", func(w store.Write) (store.Result[*pb.Task], error) {
		return s.store.CreateTask(ctx, w, gate.AppName(request), func(basis store.Basis) (*lifecycle.Task, error) {
			name, earlier, err := chooseName(ctx, basis, w)
			if err != nil || earlier != nil {
				return &lifecycle.Task{Task: earlier}, err
			}
			task, err := newTask(ctx, basis, request.GetTask())
			if err != nil {
				return nil, err
			}
			task.Name, task.Creator = name, w.Actor
			return task, admit(ctx, w, basis, task)
		})
	})
}

// chooseName derives a task's name from its idempotency key. A restore can lose the key and the task, but not
// the task's Job. A repeated request then arrives at that same Job, or at the task that the cluster has told of again.
func chooseName(ctx context.Context, basis store.Basis, w store.Write) (name string, earlier *pb.Task, err error) {
	derive := func(key string) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %x", basis.App.GetUid(), w.Caller, key, w.Digest))
		// The id names a Job, and so may have 63 characters.
		prefix := strings.TrimRight(fmt.Sprintf("%.47s", names.ID(basis.App.GetName())), "-")
		return names.Task(basis.App.GetName(), fmt.Sprintf("%s-task-%.10s", prefix, strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))))
	}
	// A key that has expired asks for a new task, whose name must follow from the key as well.
	for name = derive(cmp.Or(w.Key, rand.Text())); ; name = derive(name) {
		switch earlier, err = basis.Read.Task(ctx, name); {
		case errors.Is(err, store.ErrNotFound):
			return name, nil, nil
		case err != nil, basis.Now.Sub(earlier.GetCreateTime().AsTime()) < keyLasts:
			return name, earlier, err
		}
	}
}

// newTask settles what a request runs: which revision, which bytes and which command.
func newTask(ctx context.Context, basis store.Basis, asked *pb.Task) (*lifecycle.Task, error) {
	number := cmp.Or(asked.GetRevision(), basis.App.GetStatus().GetReadyGeneration())
	if number == 0 {
		return nil, fmt.Errorf("%s %w", basis.App.GetName(), errNeverReady)
	}
	revision, err := basis.Read.Revision(ctx, basis.App, number)
	if err != nil {
		return nil, err
	}
	command := &pb.Job{Command: asked.GetCommand(), Args: asked.GetArgs(), Env: asked.GetEnv()}
	if asked.GetJob() != "" {
		if command, err = jobOf(revision.Revision, asked.GetJob()); err != nil {
			return nil, err
		}
	}
	command.ActiveDeadlineSeconds = new(cmp.Or(asked.GetTimeoutSeconds(), min(command.GetActiveDeadlineSeconds(), longestSeconds), defaultSeconds))

	launch := proto.CloneOf(basis.App)
	launch.Spec, launch.Generation, launch.PinnedDigest = revision.GetSpec(), number, revision.Pin()
	launch.Spec.Jobs, launch.Status, launch.Rollback = []*pb.Job{command}, nil, nil
	return &lifecycle.Task{Launch: launch, Task: &pb.Task{
		Command: command.GetCommand(), Args: command.GetArgs(), Env: command.GetEnv(), TimeoutSeconds: command.ActiveDeadlineSeconds,
		Job: asked.GetJob(), Revision: number, Kind: pb.Task_REQUESTED, State: pb.Task_PENDING,
		Image: launch.GetSpec().GetImage(), Resources: cmp.Or(command.GetResources(), launch.GetSpec().GetResources()),
	}}, nil
}

func jobOf(revision *pb.Revision, name string) (*pb.Job, error) {
	var known []string
	for _, job := range revision.GetSpec().GetJobs() {
		if job.GetName() == name {
			return job, nil
		}
		known = append(known, job.GetName())
	}
	return nil, spec.Invalid("job", "%q is not a job of revision %d, which has %s", name, revision.GetRevision(), cmp.Or(strings.Join(known, ", "), "none"))
}

// admit decides whether an app may have a task now.
func admit(ctx context.Context, w store.Write, basis store.Basis, task *lifecycle.Task) error {
	switch {
	case basis.App.GetDeleteTime() != nil:
		return fmt.Errorf("%s %w", basis.App.GetName(), errBeingDeleted)
	case basis.App.GetLostWrite() != nil:
		return fmt.Errorf("%w; recover the app before you run a task with it", spec.ErrStoreBehind)
	}
	if err := spec.Frozen(basis.Environment, "no task can be started"); err != nil && !w.BreakGlass {
		return err
	}
	if err := policy.CheckTask(task.Launch.GetSpec(), basis.Environment.GetPolicy()); err != nil {
		return err
	}
	app, _ := names.ParseApp(basis.App.GetName())
	unfinished, err := basis.Read.UnfinishedTasks(ctx, app)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(unfinished, func(other *pb.Task) bool { return other.GetJob() == task.GetJob() }); i >= 0 && task.GetJob() != "" {
		return fmt.Errorf("job %s is running already, as task %s, and runs only once at a time; %w", task.GetJob(), names.ID(unfinished[i].GetName()), errTooMany)
	}
	if requested := slices.DeleteFunc(unfinished, func(other *pb.Task) bool { return other.GetKind() != pb.Task_REQUESTED }); len(requested) >= mostAtOnce {
		return fmt.Errorf("%s has %d tasks that have not ended, which is the limit; %w", app, len(requested), errTooMany)
	}
	return nil
}
