package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

// The team has one environment whose app goes out by canaries, and one that it forks and whose log it follows.
const canaried, forked = "canaried", "forked"

// team is the clients that use canaries, previews and logs.
type team struct {
	*run
	stop func()
	// These are read once the clients have stopped.
	promoted, aborted, previews, lines int
}

func (r *run) startTeam() *team {
	for _, id := range []string{canaried, forked} {
		environment := &pb.Environment{Cluster: clusterID, Policy: &pb.Policy{Previews: &pb.PreviewPolicy{Max: new(int32(1000))}}}
		_, err := r.api[0].CreateEnvironment(r.ctx, &pb.CreateEnvironmentRequest{EnvironmentId: id, Environment: environment})
		require.NoError(r.t, err)
	}
	ctx, cancel := context.WithCancel(r.ctx)
	var clients sync.WaitGroup
	m := &team{run: r, stop: func() {
		cancel()
		clients.Wait()
	}}
	r.t.Cleanup(m.stop)
	for _, id := range []string{canaried, forked} {
		require.Equal(r.t, pb.WaitAppServiceResponse_READY, m.deploy(ctx, id, "web-0:"+goodTag))
	}
	revision := r.cluster.Revision()
	clients.Go(func() { m.guardStablePods(ctx, revision) })
	clients.Go(func() { m.shipCanaries(ctx) })
	clients.Go(func() { m.makePreviews(ctx) })
	clients.Go(func() { m.followLog(ctx) })
	return m
}

// deploy returns how the rollout of an image ended, or TIMEOUT if ctx ended first.
func (m *team) deploy(ctx context.Context, environment, image string) pb.WaitAppServiceResponse_Outcome {
	spec := &pb.AppServiceSpec{Image: "example.com/" + image, Replicas: new(int32(1)), Rollout: &pb.Rollout{MinReadySeconds: new(int32(0))}}
	if environment == canaried {
		spec.Ports = []*pb.Port{{ContainerPort: 80}}
		spec.Rollout.Canary = &pb.Canary{Steps: []*pb.CanaryStep{{Percent: 50, PauseSeconds: new(int32(1))}}}
	}
	request := &pb.ApplyAppServiceRequest{Environment: environment, AppServiceId: "web", RequestId: environment + image, AppService: &pb.AppService{Spec: spec}}
	var written *pb.AppService
	ok := m.succeeds(ctx, func(ctx context.Context, api *client.Client) (err error) {
		written, err = api.ApplyAppService(ctx, request)
		return err
	})
	outcome := pb.WaitAppServiceResponse_TIMEOUT
	for ok && outcome == pb.WaitAppServiceResponse_TIMEOUT {
		ok = m.succeeds(ctx, func(ctx context.Context, api *client.Client) error {
			answer, err := api.WaitAppService(ctx, &pb.WaitAppServiceRequest{
				Environment: environment, AppServiceId: "web", Generation: written.GetGeneration(), Timeout: durationpb.New(beat),
			})
			if err == nil {
				outcome = answer.GetOutcome()
			}
			return err
		})
	}
	return outcome
}

// shipCanaries deploys an image that cannot be pulled and a good one, in turn.
func (m *team) shipCanaries(ctx context.Context) {
	for n := 1; ctx.Err() == nil; n++ {
		tag := []string{goodTag, failingTag}[n%2]
		switch outcome := m.deploy(ctx, canaried, fmt.Sprintf("web-%d:%s", n, tag)); {
		case outcome == pb.WaitAppServiceResponse_TIMEOUT:
		case tag == failingTag:
			m.aborted++
			assert.Equal(m.t, pb.WaitAppServiceResponse_FAILED, outcome, "canary %d", n)
		case outcome == pb.WaitAppServiceResponse_READY:
			m.promoted++
		}
	}
}

// guardStablePods reads every version of the app's own Deployment from etcd. A failing image must get no further than the canary's.
func (m *team) guardStablePods(ctx context.Context, after int64) {
	for change, err := range m.cluster.Changes(ctx, after) {
		if err != nil && ctx.Err() == nil {
			m.t.Errorf("the watch of the stable pods ended early: %v", err)
		}
		if change.Key != "/registry/deployments/"+canaried+"/web" {
			continue
		}
		var deployment appsv1.Deployment
		if _, _, err := decoder.Decode(change.Object, nil, &deployment); assert.NoError(m.t, err) {
			assert.NotContains(m.t, deployment.Spec.Template.Spec.Containers[0].Image, failingTag, "a canary that failed reached the stable pods")
		}
	}
}

// makePreviews forks, and deletes each preview a few seconds later, whether or not it is ready by then.
func (m *team) makePreviews(ctx context.Context) {
	for ctx.Err() == nil {
		m.previews++
		id := fmt.Sprint("preview-", m.previews)
		// These two outlast ctx, or the last preview could be left behind.
		m.succeeds(m.ctx, func(ctx context.Context, api *client.Client) error {
			_, err := api.ForkEnvironment(ctx, &pb.ForkEnvironmentRequest{Environment: forked, EnvironmentId: id, RequestId: "fork " + id})
			return err
		})
		m.pause(rand.N(8 * time.Second))
		m.succeeds(m.ctx, func(ctx context.Context, api *client.Client) error {
			_, err := api.DeleteEnvironment(ctx, &pb.DeleteEnvironmentRequest{EnvironmentId: id, RequestId: "delete " + id})
			return err
		})
	}
}

// followLog reads one pod's numbered lines by cursor, on either server. None may be missing or come twice.
func (m *team) followLog(ctx context.Context) {
	request := &pb.StreamLogsRequest{Environment: forked, AppServiceId: "web", Follow: true}
	for last := 0; ctx.Err() == nil; m.pause(beat / 5) {
		call, cancel := context.WithTimeout(ctx, 5*time.Second)
		stream, err := m.api[rand.N(replicas)].StreamLogs(call, request)
		for err == nil {
			var line *pb.LogLine
			if line, err = stream.Recv(); line.GetCursor() != "" {
				request.Cursor = line.GetCursor()
			}
			var n int
			if _, err := fmt.Sscanf(line.GetText(), "simulated line %d", &n); err == nil {
				assert.True(m.t, last == 0 || n == last+1, "line %d of a log followed line %d", n, last)
				last, m.lines = n, m.lines+1
			}
		}
		cancel()
	}
}

// conclude requires that one more canary is promoted, and that nothing is left of any canary or preview.
func (m *team) conclude() {
	m.stop()
	ctx, cancel := context.WithTimeout(m.ctx, patience)
	defer cancel()
	require.Equal(m.t, pb.WaitAppServiceResponse_READY, m.deploy(ctx, canaried, "web-last:"+goodTag))
	kube := m.operator.kube
	require.NoError(m.t, m.await(func() error {
		deployments, err := kube.AppsV1().Deployments(canaried).List(m.ctx, metav1.ListOptions{})
		if err != nil || len(deployments.Items) != 1 {
			return errors.Join(err, errors.New("a canary's Deployment is left"))
		}
		for environment, err := range m.api[0].Environments(m.ctx, new(pb.ListEnvironmentsRequest)) {
			if err != nil || environment.GetPreview() != nil {
				return errors.Join(err, fmt.Errorf("a preview is left: %v", environment))
			}
		}
		namespaces, err := kube.CoreV1().Namespaces().List(m.ctx, metav1.ListOptions{})
		for _, namespace := range namespaces.Items {
			if strings.Contains(namespace.Name, "preview-") && namespace.DeletionTimestamp == nil {
				return fmt.Errorf("namespace %s is left", namespace.Name)
			}
		}
		return err
	}))
	m.t.Logf("%d canaries were promoted and %d aborted, %d previews came and went, and %d lines of a log were followed", m.promoted, m.aborted, m.previews, m.lines)
}
