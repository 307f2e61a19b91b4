package faults

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	pb "berth.dev/berth/gen/berth/v1"
)

// execution is the life of one pod in the workshop, as etcd saw it. Its times are etcd's revisions.
type execution struct {
	pod, job, image string
	// key is set in a requested task, and migrates in a run of preDeploy. Any other pod is the app's own.
	key      string
	migrates bool
	// starts counts the times that its container was started.
	starts int
	// gated says that it has never been let start.
	gated                  bool
	made, ended, succeeded int64
}

const notYet = math.MaxInt64

type podLog struct {
	mu    sync.Mutex
	byUID map[types.UID]execution
}

// observePods reads etcd itself, so it counts a pod that is gone again before anyone could list it.
func (o *operator) observePods(after int64) {
	latest := map[string]*corev1.Pod{}
	for c, err := range o.cluster.Changes(o.ctx, after) {
		if o.ctx.Err() != nil || !assert.NoError(o.t, err) {
			return
		}
		if !strings.HasPrefix(c.Key, "/registry/pods/"+workshop+"/") {
			continue
		}
		if len(c.Object) > 0 {
			latest[c.Key] = new(corev1.Pod)
			if _, _, err := decoder.Decode(c.Object, nil, latest[c.Key]); !assert.NoError(o.t, err, c.Key) {
				return
			}
		}
		o.pods.note(latest[c.Key], c.Revision, len(c.Object) == 0)
	}
}

func (l *podLog) note(pod *corev1.Pod, revision int64, gone bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, known := l.byUID[pod.UID]
	if main := pod.Spec.Containers[0]; !known {
		e = execution{pod: pod.Name, job: pod.Labels[batchv1.JobNameLabel], image: main.Image, migrates: slices.Contains(main.Command, "sleep"), made: revision, ended: notYet, succeeded: notYet}
		if i := slices.IndexFunc(main.Env, func(v corev1.EnvVar) bool { return v.Name == keyVariable }); i >= 0 {
			e.key = main.Env[i].Value
		}
	}
	e.gated = len(pod.Spec.SchedulingGates) > 0
	for _, status := range pod.Status.ContainerStatuses {
		if status.ContainerID != "" {
			e.starts = int(status.RestartCount) + 1
		}
	}
	if pod.Status.Phase == corev1.PodSucceeded {
		e.succeeded = min(e.succeeded, revision)
	}
	if gone || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		e.ended = min(e.ended, revision)
	}
	if l.byUID == nil {
		l.byUID = map[types.UID]execution{}
	}
	l.byUID[pod.UID] = e
}

// all returns the pods that could have started.
func (l *podLog) all() []execution {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(l.byUID)), func(e execution) bool { return e.gated })
}

// spares counts the pods that Kubernetes made for a Job which already had one.
func (l *podLog) spares() (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasPod := map[string]bool{}
	for _, e := range l.byUID {
		if e.job != "" && hasPod[e.job] {
			count++
		}
		hasPod[e.job] = true
	}
	return count
}

// executionChecks each have a pod that breaks the promise, when it is made twice behind Berth's back.
var executionChecks = []struct {
	name  string
	find  func([]execution) []violation
	plant corev1.Container
}{
	{"no task ran twice", tasksRanOnce, corev1.Container{Image: "shop:1", Env: []corev1.EnvVar{{Name: keyVariable, Value: "planted"}}}},
	{"no two migrations overlapped", migrationsTookTurns, corev1.Container{Image: "shop:planted", Command: []string{"sleep"}}},
	{"no pod came before its migration", podsFollowedMigrations, corev1.Container{Image: "shop:planted"}},
}

func tasksRanOnce(all []execution) []violation {
	var found violations
	starts, pods := map[string]int{}, map[string][]execution{}
	for _, e := range all {
		starts[e.key] += e.starts
		pods[e.key] = append(pods[e.key], e)
		if e.key != "" && starts[e.key] > 1 {
			found.add(e.key, "its command was started %d times, by the pods %+v", starts[e.key], pods[e.key])
		}
	}
	return found
}

// migrationsTookTurns counts from a pod's creation, which is stricter than from its start.
func migrationsTookTurns(all []execution) []violation {
	var found violations
	for _, a := range all {
		for _, b := range all {
			if a.migrates && b.migrates && a.made < b.made && (b.made < a.ended || a.image == b.image) {
				found.add(b.pod, "it was made while %s ran, or for the same image", a.pod)
			}
		}
	}
	return found
}

func podsFollowedMigrations(all []execution) []violation {
	var found violations
	for _, e := range all {
		if !e.migrates && !slices.ContainsFunc(all, func(m execution) bool {
			return m.migrates && m.succeeded < e.made && (e.image == m.image || strings.HasPrefix(e.image, m.image+"@"))
		}) {
			found.add(e.pod, "no migration had succeeded for %s", e.image)
		}
	}
	return found
}

// conclude restores the database, and then holds all that has run against the promises and against Berth's own list.
func (o *operator) conclude() {
	o.rebuild()
	o.restore()
	tasks, all := o.settle(), o.pods.all()
	for _, check := range executionChecks {
		assert.Empty(o.t, check.find(all), check.name)
	}
	counts := map[string]int{}
	for id, task := range tasks {
		ran := slices.ContainsFunc(all, func(e execution) bool { return e.job == id && e.succeeded != notYet })
		assert.True(o.t, task.GetState() == pb.Task_LOST || ran == (task.GetState() == pb.Task_SUCCEEDED), "whether its pod succeeded: %t, but %v", ran, task)
		counts[fmt.Sprint(task.GetKind(), " ", task.GetState())]++
	}
	for _, e := range all {
		assert.True(o.t, e.job == "" || tasks[e.job] != nil, "pod %s ran, and is in no task", e.pod)
	}
	o.t.Logf("%d requests for tasks and %d deploys made %d pods and %d spares; the tasks: %v", len(o.keys), o.images, len(all), o.pods.spares(), counts)
	// The first rollout and the restore account for two tasks and three migrations.
	require.Greater(o.t, counts["REQUESTED SUCCEEDED"], 2, "no task of the storm ran")
	require.Greater(o.t, counts["PRE_DEPLOY SUCCEEDED"], 3, "no migration of the storm ran")
	o.plantExecutions()
}

// plantExecutions shows that each check can fail.
func (o *operator) plantExecutions() {
	for _, check := range executionChecks {
		check.plant.Name = shop
		for range 2 {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "planted-"}, Spec: corev1.PodSpec{Containers: []corev1.Container{check.plant}}}
			_, err := o.kube.CoreV1().Pods(workshop).Create(o.ctx, pod, metav1.CreateOptions{})
			require.NoError(o.t, err)
		}
		require.NoError(o.t, o.await(func() error {
			if len(check.find(o.pods.all())) == 0 {
				return fmt.Errorf("the check that %s missed what was planted", check.name)
			}
			return nil
		}))
	}
}
