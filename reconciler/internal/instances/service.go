package instances

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/budget"
	"berth.dev/berth/reconciler/internal/tunnel"
)

// These count commands and forwarded connections.
const maxSessions, maxSessionsOfEnvironment = 200, 100

type service struct {
	finder   *Finder
	config   *rest.Config
	kube     kubernetes.Interface
	sessions *budget.Budget
}

// Register has a mux answer the requests for instances, commands and forwarded connections.
func Register(requests *tunnel.Mux, finder *Finder, config *rest.Config) error {
	kube, err := kubernetes.NewForConfig(config)
	s := &service{finder: finder, config: config, kube: kube, sessions: budget.New(maxSessions, maxSessionsOfEnvironment)}
	tunnel.Handle(requests, s.list)
	tunnel.HandleStream(requests, s.exec)
	tunnel.HandleStream(requests, s.forward)
	return err
}

// Explain tells an API server that refuses from one that is away or busy, which is worth another try.
func Explain(err error) error {
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	if err == nil || answered && answer.Status().Code < http.StatusTooManyRequests {
		return err
	}
	return tunnel.Fail(pb.Failure_CLUSTER_DISCONNECTED, "its reconciler cannot reach the Kubernetes API (%v)", err)
}

// admit counts a session until release is called, if the reconciler has the right to a pod's subresource.
// Asking first keeps what could never start out of the app's history.
func (s *service) admit(ctx context.Context, app *pb.AppReference, subresource string) (release func(), _ error) {
	review, err := s.kube.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: app.GetNamespace(), Verb: "create", Resource: "pods", Subresource: subresource,
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, Explain(err)
	}
	if !review.Status.Allowed {
		return nil, fmt.Errorf("this cluster does not let Berth use pods/%s; whoever installs its reconciler can set reconciler.allowExec in the chart", subresource)
	}
	release, ok := s.sessions.Take(app.GetNamespace(), 1)
	if !ok {
		return nil, tunnel.Fail(pb.Failure_RATE_LIMITED, "an environment may have %d commands and forwarded connections at once, and a cluster %d; close some",
			maxSessionsOfEnvironment, maxSessions)
	}
	return release, nil
}

// choose returns the pod with a name or, for no name, the fittest in which a container runs. That is by default the app's own.
func (s *service) choose(ctx context.Context, app *pb.AppReference, name, container string) (Pod, string, error) {
	view, err := s.finder.Find(ctx, app)
	if err != nil {
		return Pod{}, "", err
	}
	view = cmp.Or(view, new(View))
	container = cmp.Or(container, view.MainContainer)
	pod, err := view.choose(name, container)
	return pod, container, err
}

func (v *View) choose(name, container string) (Pod, error) {
	pods := slices.DeleteFunc(slices.Clone(v.Pods), func(pod Pod) bool {
		return name != "" && pod.Name != name || name == "" && (pod.Role == RoleTask || pod.DeletionTimestamp != nil)
	})
	switch {
	case len(pods) == 0 && name != "":
		return Pod{}, NoSuchInstance(name)
	case len(pods) == 0:
		return Pod{}, tunnel.Fail(pb.Failure_NOT_FOUND, "the app has no instance now; berth describe says why")
	}
	if err := RequireContainer(pods, container); err != nil {
		return Pod{}, err
	}
	pods = slices.DeleteFunc(pods, func(pod Pod) bool {
		return !slices.ContainsFunc(pod.Statuses(), func(c corev1.ContainerStatus) bool { return c.Name == container && c.State.Running != nil })
	})
	if len(pods) == 0 {
		return Pod{}, fmt.Errorf("container %s is not running in %s; berth ps says why, and berth logs --previous shows a crash", container, cmp.Or(name, "any instance"))
	}
	return slices.MinFunc(pods, func(a, b Pod) int { return cmp.Compare(a.unfitness(), b.unfitness()) }), nil
}

func (p Pod) unfitness() (score int) {
	if !p.isReady() {
		score += 2
	}
	if p.Role != RoleStable {
		score++
	}
	return score
}

// NoSuchInstance reads the same whether or not another app has a pod of that name.
func NoSuchInstance(name string) error {
	return tunnel.Fail(pb.Failure_NOT_FOUND, "the app has no instance %q; berth ps lists them", name)
}

// RequireContainer fails if none of some pods has a container of this name.
func RequireContainer(pods []Pod, name string) error {
	var known []string
	for _, pod := range pods {
		for _, status := range pod.Statuses() {
			known = append(known, status.Name)
		}
	}
	if slices.Sort(known); !slices.Contains(known, name) {
		return tunnel.Fail(pb.Failure_NOT_FOUND, "there is no container %q; choose one of %q", name, slices.Compact(known))
	}
	return nil
}

// sender is an [io.Writer] that sends each write as a message.
type sender func([]byte) error

func (send sender) Write(data []byte) (int, error) { return len(data), send(data) }
