package faults

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"berth.dev/berth/client"
	pb "berth.dev/berth/gen/berth/v1"
)

const (
	// secretsEnvironment is apart, since the other checks know every write to the apps of theirs.
	secretsEnvironment = "secrets"
	secretID           = "db"
	// A value is the number of the rotation that set it, so the check needs no word of Berth's on what a pod holds.
	secretKey = "rotation"
)

// proof is a wait that answered ROTATED.
type proof struct {
	Rotation string
	// Revision is the cluster's, just after the answer. The next rotation begins later.
	Revision int64
}

// prepareSecret makes two apps that use one secret. Their pods take a second to stop, and hold it meanwhile.
func (r *run) prepareSecret() {
	_, err := r.api[0].CreateEnvironment(r.ctx, &pb.CreateEnvironmentRequest{EnvironmentId: secretsEnvironment, Environment: &pb.Environment{Cluster: clusterID}})
	require.NoError(r.t, err)
	r.setSecret(r.ctx, "0")
	for _, id := range []string{"api", "worker"} {
		_, err := r.api[0].ApplyAppService(r.ctx, &pb.ApplyAppServiceRequest{Environment: secretsEnvironment, AppServiceId: id, AppService: &pb.AppService{Spec: &pb.AppServiceSpec{
			Image: "example.com/" + id + ":1", Replicas: new(int32(1)), Ports: []*pb.Port{{ContainerPort: 80}},
			Rollout: &pb.Rollout{MinReadySeconds: new(int32(0)), DrainSeconds: new(int32(1))},
			EnvFrom: []*pb.EnvFromSource{{SecretRef: &pb.OptionalReference{Name: secretID}}},
		}}})
		require.NoError(r.t, err)
	}
}

// rotate sets one value after another. It gives up on some proofs early, so that rotations overlap and go on through a storm.
func (r *run) rotate(ctx context.Context) {
	waits := []time.Duration{time.Minute, 0, 3 * time.Second}
	for n := 1; ctx.Err() == nil; n++ {
		r.setSecret(ctx, fmt.Sprint(n))
		waiting, cancel := context.WithTimeout(ctx, waits[n%len(waits)])
		r.awaitProof(waiting, fmt.Sprint(n))
		cancel()
	}
}

// setSecret tries under one key, until it has an answer or ctx ends.
func (r *run) setSecret(ctx context.Context, rotation string) {
	request := &pb.ApplySecretRequest{
		Environment: secretsEnvironment, SecretId: secretID, RequestId: rand.Text(), Secret: &pb.Secret{Data: map[string]string{secretKey: rotation}},
	}
	r.succeeds(ctx, func(ctx context.Context, api *client.Client) error {
		_, err := api.ApplySecret(ctx, request)
		return err
	})
}

// awaitProof waits on each server in turn, and records the proof unless ctx ends first.
func (r *run) awaitProof(ctx context.Context, rotation string) {
	const timeout = 4 * time.Second
	for try := 0; ctx.Err() == nil; try++ {
		limited, cancel := context.WithTimeout(ctx, timeout+callTimeout)
		answer, _ := r.api[try%replicas].WaitSecret(limited, &pb.WaitSecretRequest{Environment: secretsEnvironment, SecretId: secretID, Timeout: durationpb.New(timeout)})
		if cancel(); answer.GetOutcome() == pb.WaitSecretResponse_ROTATED {
			given := proof{rotation, r.cluster.Revision()}
			r.history.update(func(h *record) { h.Proofs = append(h.Proofs, given) })
			return
		}
		r.pause(200 * time.Millisecond)
	}
}

// concludeRotations requires that one more rotation ends, whatever state the faults have left the secret in.
func (r *run) concludeRotations() {
	ctx, cancel := context.WithTimeout(r.ctx, patience)
	defer cancel()
	r.setSecret(ctx, "last")
	r.awaitProof(ctx, "last")
	require.NoError(r.t, ctx.Err(), "the last rotation was never proved")
}

// proofsWereRight holds each ROTATED to what etcd had recorded by the time of the answer.
func proofsWereRight(e *evidence) []violation {
	var found violations
	for _, p := range e.Proofs {
		// given has the value of the Secret that each pod could read at some time in its life.
		secrets, pods, given := map[string]string{}, map[string]*corev1.Pod{}, map[string]string{}
		for _, c := range e.SecretChanges {
			if c.Revision > p.Revision {
				break
			}
			switch object := c.Object.(type) {
			case *corev1.Secret:
				if secrets[object.Name] = string(object.Data[secretKey]); c.Gone {
					delete(secrets, object.Name)
				}
			case *corev1.Pod:
				if pods[object.Name] = object; c.Gone {
					delete(pods, object.Name)
				}
			}
			for name, pod := range pods {
				if value, exists := secrets[pod.Spec.Containers[0].EnvFrom[0].SecretRef.Name]; exists {
					given[name] = value
				}
			}
		}
		for name := range pods {
			if value, holds := given[name]; holds && value != p.Rotation {
				found.add(secretID, "rotation %s was proved by revision %d, when pod %s held the value of rotation %s", p.Rotation, p.Revision, name, value)
			}
		}
		for name, value := range secrets {
			if value != p.Rotation {
				found.add(secretID, "rotation %s was proved by revision %d, when Secret %s had the value of rotation %s", p.Rotation, p.Revision, name, value)
			}
		}
	}
	return found
}

// hideAHolder gives a pod an old value under a name that Berth cannot know for one of its own.
func (s *saboteur) hideAHolder() {
	s.subject = secretID
	core := kubernetes.NewForConfigOrDie(s.cluster.RESTConfig()).CoreV1()
	hidden := metav1.ObjectMeta{Name: "hidden"}
	_, err := core.Secrets(secretsEnvironment).Create(s.ctx, &corev1.Secret{ObjectMeta: hidden, StringData: map[string]string{secretKey: "0"}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	_, err = core.Pods(secretsEnvironment).Create(s.ctx, &corev1.Pod{ObjectMeta: hidden, Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "app", Image: "example.com/app:1",
		EnvFrom: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: hidden.Name}}}},
	}}}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	require.NoError(s.t, core.Secrets(secretsEnvironment).Delete(s.ctx, hidden.Name, metav1.DeleteOptions{}))
	s.concludeRotations()
}

// concernsSecrets reports whether a key of etcd is that of a pod or a Secret in the secret's namespace.
func concernsSecrets(key string) bool {
	return slices.Contains([]string{"/registry/pods/" + secretsEnvironment, "/registry/secrets/" + secretsEnvironment}, path.Dir(key))
}
