package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/local/postgres/postgrestest"
	"berth.dev/berth/internal/names"
)

const (
	// workshop is the environment of the one app that runs tasks and migrations, and its namespace.
	workshop, shop = "workshop", "shop"
	// keyVariable tells a task's pod by the request that asked for it, whatever Berth calls the task.
	keyVariable = "REQUEST_KEY"
)

// operator deploys new images of an app with a migration, and starts tasks with it.
type operator struct {
	*run
	kube kubernetes.Interface
	dice *rand.Rand
	pods podLog
	// images counts the deploys, and keys has every request for a task, answered or not.
	images int
	keys   []string
}

func (r *run) newOperator() *operator {
	o := &operator{run: r, kube: kubernetes.NewForConfigOrDie(r.cluster.RESTConfig()), dice: rand.New(rand.NewPCG(r.seed, 200))}
	_, err := r.api[0].CreateEnvironment(r.ctx, &pb.CreateEnvironmentRequest{EnvironmentId: workshop, Environment: &pb.Environment{Cluster: clusterID}})
	require.NoError(r.t, err)
	return o
}

// work is paced so that a deploy often comes while the migration of the one before runs.
func (o *operator) work(ctx context.Context) {
	for ctx.Err() == nil && o.pause(time.Second+time.Duration(o.dice.Int64N(int64(2*time.Second)))) {
		// Their answers do not matter: what counts is what the cluster runs.
		_, _ = o.deploy()
		_, _ = o.start(o.newKey())
	}
}

func (o *operator) call(try func(context.Context, *client.Client) error) error {
	ctx, cancel := context.WithTimeout(o.ctx, patience)
	defer cancel()
	return o.persist(ctx, try)
}

func (o *operator) deploy() (app *pb.AppService, err error) {
	o.images++
	request := &pb.ApplyAppServiceRequest{Environment: workshop, AppServiceId: shop, RequestId: fmt.Sprint("deploy-", o.images), AppService: &pb.AppService{Spec: &pb.AppServiceSpec{
		Image: fmt.Sprint("shop:", o.images), Replicas: new(int32(1)), Rollout: &pb.Rollout{MinReadySeconds: new(int32(0))},
		PreDeploy: &pb.PreDeploy{Command: []string{"sleep", "2"}},
	}}}
	err = o.call(func(ctx context.Context, api *client.Client) (err error) {
		app, err = api.ApplyAppService(ctx, request)
		return err
	})
	return app, err
}

func (o *operator) newKey() string {
	o.keys = append(o.keys, fmt.Sprint("task-", len(o.keys)))
	return o.keys[len(o.keys)-1]
}

func (o *operator) start(key string) (task *pb.Task, err error) {
	request := &pb.CreateTaskRequest{Environment: workshop, AppServiceId: shop, RequestId: key, Task: &pb.Task{
		Command: []string{"seed"}, Env: []*pb.EnvVar{{Name: keyVariable, Value: &key}},
	}}
	err = o.call(func(ctx context.Context, api *client.Client) (err error) {
		task, err = api.CreateTask(ctx, request)
		return err
	})
	return task, err
}

// rollOut takes a new image through its migration to ready pods.
func (o *operator) rollOut() {
	written, err := o.deploy()
	require.NoError(o.t, err)
	require.NoError(o.t, o.await(func() error {
		app, err := o.api[0].GetAppService(o.ctx, &pb.GetAppServiceRequest{Environment: workshop, AppServiceId: shop})
		if err == nil && app.GetStatus().GetReadyGeneration() != written.GetGeneration() {
			err = fmt.Errorf("the rollout with a migration is stalled: %v", app.GetStatus())
		}
		return err
	}))
}

// settle returns every task by its id, once all have ended.
func (o *operator) settle() (all map[string]*pb.Task) {
	require.NoError(o.t, o.await(func() error {
		all = map[string]*pb.Task{}
		for task, err := range o.api[0].Tasks(o.ctx, &pb.ListTasksRequest{Environment: workshop, AppServiceId: shop, PageSize: 1000}) {
			if err != nil || task.GetEndTime() == nil {
				return errors.Join(err, fmt.Errorf("a task has not ended: %v", task))
			}
			all[names.ID(task.GetName())] = task
		}
		return nil
	}))
	return all
}

// loseReplies kills the API server just as it has stored a task's pod, until Kubernetes has made a second pod for a Job.
// A storm hits that moment only by rare chance.
func (o *operator) loseReplies() {
	const tries, tasks = 10, 5
	o.settle()
	before := o.pods.spares()
	for try := 0; o.pods.spares() == before; try++ {
		require.Less(o.t, try, tries, "Kubernetes made no second pod")
		killed := make(chan error)
		go func(after int64) { killed <- o.killAtNextPod(after) }(o.cluster.Revision())
		for range tasks {
			o.mustStart(o.newKey())
		}
		require.NoError(o.t, <-killed)
		require.NoError(o.t, o.cluster.StartAPIServer(o.ctx))
		o.settle()
		require.NoError(o.t, o.cluster.RestartControllers(o.ctx))
	}
}

func (o *operator) killAtNextPod(after int64) error {
	for c, err := range o.cluster.Changes(o.ctx, after) {
		if err != nil {
			return err
		}
		if strings.HasPrefix(c.Key, "/registry/pods/"+workshop+"/"+shop+"-task-") {
			return o.cluster.KillAPIServer()
		}
	}
	return o.ctx.Err()
}

// restore goes back to a backup in which two tasks have yet to reach the cluster. Both have run since,
// and the Job of one is gone. A third task and a migration are newer than the backup.
func (o *operator) restore() {
	o.settle()
	reopen := o.cutSyncLinks()
	kept, deleted := o.mustStart(o.newKey()), o.mustStart(o.newKey())
	dump := filepath.Join(o.t.TempDir(), "dump")
	postgrestest.RunTool(o.t, "pg_dump", "--format=custom", "--file", dump, o.postgres.URL(database))
	reopen()
	newer := o.mustStart(o.newKey())
	o.rollOut()
	require.Equal(o.t, pb.Task_SUCCEEDED, o.settle()[deleted].GetState())
	require.NoError(o.t, o.kube.BatchV1().Jobs(workshop).Delete(o.ctx, deleted, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}))

	before := o.connections()
	o.restoreFrom(dump)

	// A client that never got its answer asks again, with a key that the database has forgotten.
	// It is refused between the cluster's showing the lost deploy and its telling of the task.
	var repeated *pb.Task
	require.NoError(o.t, o.await(func() (err error) {
		repeated, err = o.start(o.keys[len(o.keys)-1])
		return err
	}))
	require.Equal(o.t, newer, names.ID(repeated.GetName()))
	o.requireWholeState(before, "a restore")
	require.NoError(o.t, o.call(func(ctx context.Context, api *client.Client) error {
		_, err := api.GetRestore(ctx, new(pb.GetRestoreRequest))
		return err
	}), "the restore must be noticed")
	after := o.settle()
	require.Equal(o.t, []pb.Task_State{pb.Task_SUCCEEDED, pb.Task_LOST, pb.Task_SUCCEEDED}, []pb.Task_State{after[kept].GetState(), after[deleted].GetState(), after[newer].GetState()})
	o.rollOut()
}

// restoreFrom keeps both servers down while it replaces the database.
func (s *system) restoreFrom(dump string) {
	for _, server := range s.servers {
		var resume func()
		require.NoError(s.t, s.await(func() (err error) {
			resume, err = server.End(syscall.SIGKILL)
			return err
		}))
		defer resume()
	}
	postgrestest.RunTool(s.t, "pg_restore", "--clean", "--single-transaction", "--dbname", s.postgres.URL(database), dump)
}

func (o *operator) mustStart(key string) (id string) {
	task, err := o.start(key)
	require.NoError(o.t, err)
	return names.ID(task.GetName())
}
