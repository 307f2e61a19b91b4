package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const web = `ports: [{containerPort: 80}], `

func (w *world) main() *corev1.Container {
	return &live[*appsv1.Deployment](w).Spec.Template.Spec.Containers[0]
}

func TestAnImageThatLooksReadyBetweenCrashesCostsNoMoreOldPods(t *testing.T) {
	w := newWorld(t, web+`image: "app:1", replicas: 3`).settle()
	old := w.podNames()
	w.set(web + `image: "app:2", replicas: 3`).advance().crash(2)
	w.requireStatus("PROGRESSING", "CRASH_LOOP")
	require.EqualValues(t, 3, w.app.Status.Replicas.Ready, "the crashing pod is not counted")
	w.settle().crash(1).requireStatus("FAILED", "CRASH_LOOP")
	require.Subset(t, w.podNames(), old)

	w.after(2 * time.Minute).settle().requireStatus("READY")
	require.False(t, live[*appsv1.Deployment](w).Spec.Paused, "it has recovered by itself")
}

func TestRestartsFailARolloutOnlyWithinItsProbation(t *testing.T) {
	for wait, want := range map[time.Duration]string{time.Minute: "FAILED", 6 * time.Minute: "DEGRADED"} {
		w := newWorld(t, `image: "app:1"`).settle().after(wait)
		w.crash(1).requireStatus("READY")
		w.crash(1).requireStatus(want, "CRASH_LOOP")
		w.after(30*time.Second).requireStatus(want, "CRASH_LOOP")
		require.Equal(t, want == "FAILED", w.app.Status.FailedProbation)
		w.after(time.Minute).requireStatus("READY")
	}
}

func TestPodsThatAreReplacedWithNoNewRevisionHaveNoProbation(t *testing.T) {
	w := newWorld(t, `image: "app:1"`).settle().after(time.Hour)
	live[*appsv1.Deployment](w).Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] = "now"
	w.settle().crash(3).requireStatus("DEGRADED", "CRASH_LOOP")
}

func TestScalingToZeroProvesNothing(t *testing.T) {
	w := newWorld(t, `image: "app:1"`).settle().crash(2)
	w.set(`image: "app:1", replicas: 0`).settle().requireStatus("FAILED", "CRASH_LOOP")
	w.set(`image: "app:2", replicas: 0`).settle().requireStatus("READY")

	w = newWorld(t, web+`image: "app:broken"`).settle().after(time.Minute)
	w.requireStatus("PROGRESSING", "NOT_LISTENING")
	w.set(web+`image: "app:broken", replicas: 0`).settle().requireStatus("FAILED", "NOT_LISTENING")

	w = newWorld(t, `image: "app:1"`).settle().after(time.Hour).crash(3)
	w.set(`image: "app:1", replicas: 0`).settle().requireStatus("READY")
}

func TestAChangeThatIsHeldBackHasNoUpdatedPods(t *testing.T) {
	for held, updated := range map[string]int32{
		`image: "app:2", control: {paused: true}`:              0,
		`image: "app:2", dependsOn: [{appService: db}]`:        0,
		`image: "app:1", replicas: 3, control: {paused: true}`: 2,
	} {
		w := newWorld(t, `image: "app:1"`).settle()
		if strings.Contains(held, "dependsOn") {
			w.seen.Dependencies = make([]snapshot.Dependency, 1)
		}
		status := w.set(held).settle().app.Status
		assert.Equal(t, []any{berthv1.Progressing, updated, updated > 0}, []any{status.State, status.Replicas.Updated, status.ImageDigest != ""}, held)
	}
}

func TestANewDefaultWaitsForAChangeThatReplacesPodsAnyway(t *testing.T) {
	w := newWorld(t, web+`image: "app:1"`).settle()
	pods := w.podNames()
	const slow = `, control: {routing: {drainSeconds: 30}}`
	w.set(web + `image: "app:1", service: {type: NodePort}, rollout: {maxSurge: 2}` + slow).settle()
	require.Equal(t, pods, w.podNames())
	require.EqualValues(t, 30, w.set(web+`image: "app:2"`+slow).main().Lifecycle.PreStop.Sleep.Seconds)
	require.Nil(t, w.set(web+`image: "app:2", rollout: {drainSeconds: 0}`+slow).main().Lifecycle)
}

func TestPodsFromBeforeTheDefaultsSurviveAFailedDeployAndItsRollback(t *testing.T) {
	const first = web + `image: "app:1"`
	w := newWorld(t, first)
	bare, err := render.Objects(w.app)
	require.NoError(t, err)
	d := live[*appsv1.Deployment](w)
	d.Spec = child.First[*appsv1.Deployment](bare).Spec
	delete(d.Annotations, child.AnnotationPods)
	w.seen.Workloads = map[snapshot.Role]snapshot.Workload{snapshot.Stable: {Options: new(render.PodOptions)}}
	delete(d.Annotations, child.AnnotationRendered)
	w.app.Status.Children[0].Rendered, w.app.Status.Children[0].Stored = child.Deployments.Hash(d), child.Deployments.Hash(d)

	pods := w.pass().settle().podNames()
	require.Nil(t, w.main().StartupProbe)
	require.Equal(t, pods, w.set(first+`, rollout: {drainSeconds: 0, readyWhen: Started}`).settle().podNames(), "they already do as asked")
	require.NotNil(t, w.set(web+`image: "app:broken"`).settle().main().StartupProbe)
	require.Equal(t, pods, w.set(first).settle().podNames())
	w.requireStatus("READY")
}

func TestAPinnedDigestRunsTheTestedBytesAndRestartsNoPodThatHasThem(t *testing.T) {
	w := newWorld(t, `image: app`)
	w.tags["app"] = digest("a")
	pods := w.settle().podNames()
	require.Equal(t, digest("a"), w.app.Status.ImageDigest)

	w.tags["app"] = digest("b")
	pin := `control: {pinnedDigest: "` + digest("a") + `"}`
	w.set(`image: "app:broken"`).settle().set(`image: app, ` + pin).settle()
	require.Equal(t, pods, w.podNames())

	w.set(`image: app, replicas: 3, ` + pin).settle().requireStatus("READY")
	require.Equal(t, "app@"+digest("a"), w.main().Image, "a new pod pulled the moved tag")
	require.Equal(t, digest("a"), w.app.Status.ImageDigest)
}

func TestPodsOfOneRevisionThatRunDifferentBytesAreAProblem(t *testing.T) {
	w := newWorld(t, `image: app`).settle()
	w.tags["app"] = digest("b")
	w.set(`image: app, replicas: 3`).settle().requireStatus("READY", "MIXED_IMAGES")
	require.Equal(t, digest("0"), w.app.Status.ImageDigest)
}

func TestTrafficFollowsThePodsThatCanAnswerWhileAPortMoves(t *testing.T) {
	const route = `routes: [{host: a.example.com}], `
	w := newWorld(t, route+web+`image: "app:1"`).settle()
	w.set(route + `ports: [{containerPort: 8080}], image: "app:broken"`).settle()
	require.Equal(t, []int32{80, 80}, w.routed()["a.example.com/"])
	require.Equal(t, []int32{80, 80}, w.reach("web", 80), "callers in the cluster keep the old port")

	w.set(route + `ports: [{containerPort: 8080}], image: "app:2"`)
	for range 8 {
		reached := w.advance().routed()["a.example.com/"]
		require.NotEmpty(t, reached)
		require.NotContains(t, reached, int32(0))
	}
	require.Equal(t, []int32{8080, 8080}, w.reach("web", 8080))
	require.Equal(t, map[string]string{berthv1.LabelApp: "web"}, live[*corev1.Service](w).Spec.Selector)
	require.Len(t, live[*corev1.Service](w).Spec.Ports, 1)
}

func TestTrafficStaysOnTheNewPortWhileKubernetesCatchesUp(t *testing.T) {
	w := newWorld(t, web+`image: "app:1"`).settle()
	w.set(`ports: [{containerPort: 8080}], image: "app:2"`).advance().pass()
	d := live[*appsv1.Deployment](w)
	require.False(t, child.KeepsOldPods(d))
	w.currentSet(d).Status.AvailableReplicas = 0
	require.Equal(t, []int32{8080}, w.pass().reach("web", 8080))
}

func TestAPortDoesNotBeginToMoveWhileItsServiceIsRefused(t *testing.T) {
	w := newWorld(t, web+`image: "app:1"`).settle()
	w.refused = "Service"
	require.Equal(t, []int32{80, 80}, w.set(`ports: [{containerPort: 8080}], image: "app:2"`).settle().reach("web", 80))
}

func TestAPortThatWasKeptOffTheServiceNeverGetsItsTraffic(t *testing.T) {
	w := newWorld(t, `image: "app:1", ports: [{containerPort: 80}, {containerPort: 6060, expose: false}]`).settle()
	w.set(`image: "app:broken", ports: [{containerPort: 80}, {containerPort: 443}]`).settle()
	require.NotContains(t, w.reach("web", 443), int32(6060))
}

func TestAMadeUpPortNameChoosesNoProtocolAndALiveOneStays(t *testing.T) {
	w := newWorld(t, web+`image: "app:1"`)
	require.Equal(t, "port-80", live[*corev1.Service](w).Spec.Ports[0].Name)
	live[*corev1.Service](w).Spec.Ports[0].Name = "tcp-80"
	require.Equal(t, "tcp-80", live[*corev1.Service](w.set(web + `image: "app:2"`)).Spec.Ports[0].Name)
}

func TestANewPodWaitsForAnEarlierOneOnItsDisk(t *testing.T) {
	w := newWorld(t, `image: app, storage: [{name: data, size: 1Gi}]`).settle()
	delete(w.seen.Objects, child.Key{Kind: "Deployment", Name: "web"})
	w.sets, w.app.Status = nil, berthv1.AppServiceStatus{}
	w.pass().requireStatus("PROGRESSING", "VOLUME_PENDING")
	require.Nil(t, live[*appsv1.Deployment](w))
	w.pods = nil
	w.pass().settle().requireStatus("READY")
}

func TestARolloutDoesNotTakeTheLastPodFromADeletedDisk(t *testing.T) {
	const disk = `storage: [{name: data, size: 1Gi}], `
	w := newWorld(t, disk+`image: "app:1"`).settle()
	live[*corev1.PersistentVolumeClaim](w).DeletionTimestamp = new(metav1.Now())
	w.set(disk+`image: "app:2"`).settle().requireStatus("PROGRESSING", "OBJECT_TERMINATING")
	require.Equal(t, "app:1", w.main().Image)
}

func TestAnotherScalersCountStandsUnlessTheSpecStopsOrStartsTheApp(t *testing.T) {
	w := newWorld(t, `image: "app:1", replicas: 0`)
	w.seen.Autoscalers = []autoscalingv2.HorizontalPodAutoscaler{{ObjectMeta: metav1.ObjectMeta{Name: "keda-hpa-web"}}}
	w.pass()
	for _, c := range []struct {
		scaled, want int32
		spec         string
	}{
		{1, 1, ``},
		{3, 3, `image: "app:2", replicas: 0`},
		{0, 2, `image: "app:2", replicas: 2`},
		{0, 0, ``},
		{4, 0, `image: "app:2", replicas: 0`},
	} {
		if live[*appsv1.Deployment](w).Spec.Replicas = &c.scaled; c.spec != "" {
			w.set(c.spec)
		}
		require.Equal(t, c.want, *live[*appsv1.Deployment](w.pass()).Spec.Replicas, "%+v", c)
	}
}

func TestARefusedReplicaSetIsMadeToTryAgain(t *testing.T) {
	w := newWorld(t, `image: app`).advance()
	w.sets[0].Status.Conditions = []appsv1.ReplicaSetCondition{{
		Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", LastTransitionTime: metav1.NewTime(w.seen.Time),
	}}
	stamps := sets.New[string]()
	for range 12 {
		stamps.Insert(berthv1.Hash(live[*appsv1.Deployment](w.after(10 * time.Second)).Annotations))
	}
	require.Len(t, stamps, 5, "once in each half minute, after the first")
}

func TestAPortMoveThatBerthStopsSteeringKeepsItsPods(t *testing.T) {
	const moved = `routes: [{host: a.example.com}], ports: [{containerPort: 8080}], `
	for _, then := range []string{`image: "app:2", control: {paused: true}`, `image: "app:3", dependsOn: [{appService: db}]`} {
		w := newWorld(t, `routes: [{host: a.example.com}], `+web+`image: "app:1"`).settle()
		w.set(moved + `image: "app:2"`)
		// The new pod has yet to be available.
		d := live[*appsv1.Deployment](w)
		current := w.currentSet(d)
		w.addPod(current)
		w.recount(d, current)
		current.Status.AvailableReplicas = 0
		w.pass()
		w.seen.Dependencies = make([]snapshot.Dependency, strings.Count(then, "dependsOn"))
		require.Equal(t, []int32{80, 80}, w.set(moved + then).settle().routed()["a.example.com/"], then)
	}
}

func TestARolloutIsHaltedEvenWhileTheNextOneIsHeldBack(t *testing.T) {
	w := newWorld(t, `image: "app:1"`).settle()
	w.set(`image: "app:2"`).advance()
	w.seen.Dependencies = make([]snapshot.Dependency, 1)
	w.set(`image: "app:3", dependsOn: [{appService: db}]`).crash(2)
	require.True(t, live[*appsv1.Deployment](w).Spec.Paused)
}

func TestAFixThatIsHeldBackDoesNotLiftAHalt(t *testing.T) {
	w := newWorld(t, `image: "app:1"`).settle()
	w.set(`image: "app:2"`).advance().crash(2)
	w.seen.Dependencies = make([]snapshot.Dependency, 1)
	require.True(t, live[*appsv1.Deployment](w.set(`image: "app:3", dependsOn: [{appService: db}]`)).Spec.Paused)
	w.seen.Dependencies = nil
	require.False(t, live[*appsv1.Deployment](w.set(`image: "app:3"`)).Spec.Paused)
}

func TestTheListeningCheckLeavesAPortThatIsNoLongerExposedOnlyIfPodsAreStuck(t *testing.T) {
	for tag, want := range map[string]int32{"1": 80, broken: 81} {
		w := newWorld(t, `image: "app:`+tag+`", ports: [{containerPort: 80}, {containerPort: 81}]`).settle()
		w.set(`image: "app:` + tag + `", ports: [{containerPort: 80, expose: false}, {containerPort: 81}]`)
		require.Equal(t, want, w.main().StartupProbe.TCPSocket.Port.IntVal, tag)
	}
}
