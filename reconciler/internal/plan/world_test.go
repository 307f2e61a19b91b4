package plan_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/diagnose"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// world holds the inputs of one pass after another. Between passes it carries out the
// plan on plain values, and moves pods along as Kubernetes' Deployment controller would.
type world struct {
	t    *testing.T
	app  *berthv1.AppService
	seen snapshot.Snapshot
	sets []appsv1.ReplicaSet
	pods []corev1.Pod
	plan plan.Plan
	// tags says which digest an image's name stands for now.
	tags map[string]string
	// refused is the kind of object whose writes fail.
	refused string
	made    int
	// beside, unless nil, adds to each snapshot.
	beside func()
}

// broken is the tag of an image that never turns ready.
const broken = "broken"

func digest(c string) string { return "sha256:" + strings.Repeat(c, 64) }

func newWorld(t *testing.T, spec string) *world {
	w := &world{t: t, tags: map[string]string{}, seen: snapshot.Snapshot{
		Time: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Objects: map[child.Key]child.Object{}, HasGateways: true,
	}}
	w.app = &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "dev", UID: "web"}}
	return w.set(spec)
}

// set replaces the spec, and makes a pass.
func (w *world) set(spec string) *world {
	var parsed berthv1.AppServiceSpec
	require.NoError(w.t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &parsed))
	return w.setSpec(parsed)
}

func (w *world) setSpec(spec berthv1.AppServiceSpec) *world {
	w.app.Spec = spec
	w.app.Generation++
	return w.pass()
}

func (w *world) workload() snapshot.Workload {
	return snapshot.Workload{Deployment: live[*appsv1.Deployment](w), ReplicaSets: w.sets, Pods: w.pods, Options: w.seen.Stable().Options}
}

func (w *world) pass() *world {
	desired, err := render.Objects(w.app)
	require.NoError(w.t, err)
	w.seen.Workloads, w.seen.Written = map[snapshot.Role]snapshot.Workload{snapshot.Stable: w.workload()}, w.app.Status.Children
	if w.beside != nil {
		w.beside()
	}
	w.plan = plan.Make(w.app, desired, &w.seen)
	outcome := plan.Outcome{Done: !slices.ContainsFunc(w.plan.Steps, w.fails)}
	for _, object := range w.plan.Unwanted {
		if outcome.Done {
			delete(w.seen.Objects, child.KeyOf(object))
		}
	}
	for _, c := range w.plan.Children {
		outcome.Written = append(outcome.Written, c.Last)
	}
	w.app.Status, _ = diagnose.Pass{App: w.app, Seen: &w.seen, Plan: w.plan, Outcome: outcome}.Status()
	w.seen.Workloads = nil
	return w
}

// fails carries out a step, unless its write is refused.
func (w *world) fails(step plan.Step) bool {
	c := step.Child
	if step.Action == plan.Delete {
		delete(w.seen.Objects, c.Key)
		return false
	}
	if c.Kind == w.refused && !c.HasContent() {
		return true
	}
	if c.Live == nil {
		c.Live = child.Clone(c.Desired)
		c.Live.SetUID(types.UID(c.String()))
	}
	next := c.Adjusted()
	if step.Action == plan.Write && !c.HasContent() {
		child.KindOf(next).Replace(next, c.Desired)
	}
	if !equality.Semantic.DeepEqual(next, c.Live) {
		next.SetGeneration(next.GetGeneration() + 1)
	}
	c.SetLive(next)
	if w.seen.Objects[c.Key] = next; step.Action == plan.Write {
		c.Last = berthv1.Child{Kind: c.Kind, Name: c.Name, Rendered: c.Rendered, Stored: c.Stored, Pods: c.Last.Pods}
	}
	return false
}

// advance has Kubernetes take one step of the rollout, and makes a pass.
func (w *world) advance() *world {
	d := live[*appsv1.Deployment](w)
	if w.roll(d); d != nil && d.Annotations[child.AnnotationEndlessSoak] != "" {
		// Elsewhere a pod is available at once, but Berth times this soak itself.
		return w.after(time.Duration(1+child.SpecWithRealTimes(d).MinReadySeconds) * time.Second)
	}
	return w.after(time.Second)
}

func (w *world) roll(d *appsv1.Deployment) {
	if d != nil {
		current, want := w.currentSet(d), int(*d.Spec.Replicas)
		isOld := func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, current) }
		isUp := func(pod corev1.Pod) bool { return snapshot.ReadySince(&pod) != nil }
		recreates := d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
		switch fresh := len(w.workload().PodsOf(current)); {
		case d.Spec.Paused:
		case fresh > want:
			i := slices.IndexFunc(w.pods, func(pod corev1.Pod) bool { return !isOld(pod) })
			w.pods = slices.Delete(w.pods, i, i+1)
		case slices.ContainsFunc(w.pods, isOld) && (recreates || count(w.pods, isUp) > want && !child.KeepsOldPods(d) || want == 0):
			i := slices.IndexFunc(w.pods, isOld)
			w.pods = slices.Delete(w.pods, i, i+1)
		case count(w.pods, func(pod corev1.Pod) bool { return isOld(pod) && !isUp(pod) }) > 0:
			w.pods = slices.DeleteFunc(w.pods, func(pod corev1.Pod) bool { return isOld(pod) && !isUp(pod) })
		case fresh < want && len(w.pods) <= want:
			w.addPod(current)
		}
		w.recount(d, current)
	}
}

func (w *world) after(d time.Duration) *world {
	w.seen.Time = w.seen.Time.Add(d)
	return w.pass()
}

// settle advances until no rollout of these tests can have a step left.
func (w *world) settle() *world {
	for range 12 {
		w.advance()
	}
	return w
}

func (w *world) currentSet(d *appsv1.Deployment) *appsv1.ReplicaSet {
	hash := berthv1.Hash(d.Spec.Template)
	i := slices.IndexFunc(w.sets, func(set appsv1.ReplicaSet) bool { return set.Name == hash })
	if i < 0 {
		set := appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: hash, UID: types.UID(hash), OwnerReferences: ownedBy(d)}}
		set.Spec.Template = *d.Spec.Template.DeepCopy()
		set.Spec.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
		i, w.sets = len(w.sets), append(w.sets, set)
	}
	d.Annotations[snapshot.RevisionAnnotation] = hash
	w.sets[i].Annotations = maps.Clone(d.Annotations)
	return &w.sets[i]
}

func (w *world) addPod(set *appsv1.ReplicaSet) {
	w.made++
	now, main := metav1.NewTime(w.seen.Time), render.MainOf(w.app, &set.Spec.Template.Spec)
	pod := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", w.made), Labels: set.Spec.Template.Labels, OwnerReferences: ownedBy(set), CreationTimestamp: now},
		Spec:       set.Spec.Template.Spec, Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
	pod.Annotations = set.Spec.Template.Annotations
	name, pinned, _ := strings.Cut(main.Image, "@")
	status := corev1.ContainerStatus{
		Name: main.Name, ImageID: "docker.io/library/app@" + cmp.Or(pinned, w.tags[name], digest("0")),
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
	}
	if !strings.HasSuffix(name, broken) {
		status.Ready, status.Started = true, new(true)
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}}
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
	w.pods = append(w.pods, pod)
}

func (w *world) recount(d *appsv1.Deployment, current *appsv1.ReplicaSet) {
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation}
	for i := range w.sets {
		set := &w.sets[i]
		pods := w.workload().PodsOf(set)
		all, up := int32(len(pods)), int32(count(pods, func(pod *corev1.Pod) bool { return snapshot.ReadySince(pod) != nil }))
		set.Spec.Replicas, set.Status = &all, appsv1.ReplicaSetStatus{Replicas: all, ReadyReplicas: up, AvailableReplicas: up}
		d.Status.Replicas, d.Status.ReadyReplicas, d.Status.AvailableReplicas = d.Status.Replicas+all, d.Status.ReadyReplicas+up, d.Status.AvailableReplicas+up
		if set == current {
			d.Status.UpdatedReplicas = all
		}
	}
}

// crash has the newest pod's container exit after a run of five seconds, and look ready again at once.
func (w *world) crash(times int) *world {
	for range times {
		status := &w.pods[len(w.pods)-1].Status.ContainerStatuses[0]
		began, ended := metav1.NewTime(w.seen.Time), metav1.NewTime(w.seen.Time.Add(5*time.Second))
		status.RestartCount++
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: began, FinishedAt: ended}
		status.State.Running.StartedAt = ended
		w.after(5 * time.Second)
	}
	return w
}

// requireStatus takes the state and then the reasons of all problems.
func (w *world) requireStatus(want ...string) {
	w.t.Helper()
	got := []string{string(w.app.Status.State)}
	for _, problem := range w.app.Status.Problems {
		got = append(got, problem.Reason)
	}
	require.Equal(w.t, want, got)
}

func (w *world) podNames() (names []string) {
	for _, pod := range w.pods {
		names = append(names, pod.Name)
	}
	return names
}

// reach returns the container port that a Service's port leads to in each ready pod behind it. A pod that lacks it gives 0.
func (w *world) reach(name string, number int32) (reached []int32) {
	service := child.As[*corev1.Service](w.seen.Objects[child.Key{Kind: "Service", Name: name}])
	for _, port := range ptr.Deref(service, corev1.Service{}).Spec.Ports {
		for _, pod := range w.pods {
			if port.Port != number || port.Protocol != corev1.ProtocolTCP || snapshot.ReadySince(&pod) == nil || !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
				continue
			}
			has := render.PortsOf(&pod.Spec)
			if i := slices.IndexFunc(has, func(p corev1.ContainerPort) bool {
				return cmp.Or(p.Protocol, "TCP") == "TCP" && (port.TargetPort == intstr.FromInt32(p.ContainerPort) || port.TargetPort == intstr.FromString(p.Name))
			}); i >= 0 {
				reached = append(reached, has[i].ContainerPort)
			} else if port.TargetPort.Type == intstr.Int {
				reached = append(reached, 0) // By name, Kubernetes leaves such a pod out.
			}
		}
	}
	return reached
}

// routed returns what [world.reach] does, for each of the Ingress's hosts and paths.
func (w *world) routed() map[string][]int32 {
	routes := map[string][]int32{}
	for _, rule := range ptr.Deref(live[*networkingv1.Ingress](w), networkingv1.Ingress{}).Spec.Rules {
		for _, path := range rule.HTTP.Paths {
			routes[rule.Host+path.Path] = w.reach(path.Backend.Service.Name, path.Backend.Service.Port.Number)
		}
	}
	return routes
}

// live returns the object of a kind that comes first by name, or nil.
func live[T child.Object](w *world) T {
	return child.First[T](slices.SortedFunc(maps.Values(w.seen.Objects), func(a, b child.Object) int { return cmp.Compare(a.GetName(), b.GetName()) }))
}

func ownedBy(owner child.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{{Kind: child.KeyOf(owner).Kind, Name: owner.GetName(), UID: owner.GetUID(), Controller: new(true)}}
}

func count[T any](all []T, matches func(T) bool) int {
	return len(slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !matches(one) }))
}
