package node

import (
	"context"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/kubectl/pkg/util/podutils"
)

// service is what an app's pods did during a change. A pod serves while it is ready and not stopping.
type service struct {
	// before is the number of pods that served at first, and fewest the least at any time.
	before, fewest int
	// left counts the first pods that stopped serving, even for a moment, and joined the others that ever served.
	left, joined int
}

func serves(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && podutils.IsPodReady(pod) }

// servingPods returns those of the app by name, and the version of the list.
func (a *app) servingPods() (pods map[string]corev1.Pod, version string) {
	list, err := a.kube.CoreV1().Pods(a.environment).List(a.ctx, metav1.ListOptions{})
	require.NoError(a, err)
	pods = map[string]corev1.Pod{}
	for _, pod := range list.Items {
		if serves(&pod) {
			pods[pod.Name] = pod
		}
	}
	return pods, list.ResourceVersion
}

// watchPods sees every state that the app's pods go through during a change.
func (a *app) watchPods(change func()) service {
	pods, version := a.servingPods()
	require.NotEmpty(a, pods)
	ctx, cancel := context.WithCancel(a.ctx)
	defer cancel()
	changes, err := watchtools.NewRetryWatcherWithContext(ctx, version, &cache.ListWatch{WatchFuncWithContext: a.kube.CoreV1().Pods(a.environment).Watch})
	require.NoError(a, err)
	seen := make(chan service, 1)
	go func() { seen <- follow(sets.KeySet(pods), changes.ResultChan()) }()

	change()
	select {
	case <-changes.Done():
		require.FailNow(a, "the watch of the pods ended early")
	default:
	}
	cancel()
	return <-seen
}

func follow(first sets.Set[string], changes <-chan watch.Event) service {
	now, ever, left := first.Clone(), first.Clone(), sets.New[string]()
	fewest := first.Len()
	for change := range changes {
		pod, ok := change.Object.(*corev1.Pod)
		switch {
		case !ok:
		case change.Type != watch.Deleted && serves(pod):
			now.Insert(pod.Name)
			ever.Insert(pod.Name)
		default:
			now.Delete(pod.Name)
			left.Insert(pod.Name)
		}
		fewest = min(fewest, now.Len())
	}
	return service{before: first.Len(), fewest: fewest, left: left.Intersection(first).Len(), joined: ever.Difference(first).Len()}
}

// requireRunning requires that Berth, the nodes and the app's own answer agree on what it runs.
func (a *app) requireRunning(program, digest string) {
	a.Helper()
	require.Equal(a, digest, a.get().GetStatus().GetImageDigest())
	pods, _ := a.servingPods()
	require.NotEmpty(a, pods)
	for name, pod := range pods {
		_, running, _ := strings.Cut(pod.Status.ContainerStatuses[0].ImageID, "@")
		require.Equal(a, digest, running, name)
	}
	if a.users != nil {
		a.awaitAnswer(a.throughService(), program)
	}
}
