package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// recordCounts watches the namespace's one Deployment. The function that it
// returns waits until a count is the latest, and returns every count up to it.
func (s *stack) recordCounts() func(latest int32) []int32 {
	watch, err := kube.Watch(s.t.Context(), new(appsv1.DeploymentList), client.InNamespace(s.namespace))
	require.NoError(s.t, err)
	s.t.Cleanup(watch.Stop)
	var mu sync.Mutex
	var counts []int32
	go func() {
		for event := range watch.ResultChan() {
			mu.Lock()
			if d, ok := event.Object.(*appsv1.Deployment); ok && (len(counts) == 0 || counts[len(counts)-1] != *d.Spec.Replicas) {
				counts = append(counts, *d.Spec.Replicas)
			}
			mu.Unlock()
		}
	}()
	return func(latest int32) (seen []int32) {
		testkit.Eventually(s.t, func(c *assert.CollectT) {
			mu.Lock()
			defer mu.Unlock()
			seen = counts
			require.NotEmpty(c, seen)
			require.Equal(c, latest, seen[len(seen)-1])
		})
		return seen
	}
}

func TestAHandoverToAndFromTheAutoscalerNeverDropsPods(t *testing.T) {
	s := newStack(t)
	countsUntil := s.recordCounts()
	s.deploy("web", `{"image": "app:1", "replicas": 5}`)

	s.patch("web", `{"autoscaling": {"minReplicas": 2, "maxReplicas": 10}}`)
	s.reconciler.Stop()
	s.startReconciler()
	s.ready("web")
	require.EqualValues(t, 10, read[autoscalingv2.HorizontalPodAutoscaler](s, "web").Spec.MaxReplicas)
	s.server.Call(http.MethodPost, apps+"/web:scale", `{"replicas": 3}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "replicas")

	// With no metrics in this cluster, the test makes the autoscaler's choice.
	s.kubectl("scale", "deployment", "web", "--replicas=7")
	require.EqualValues(t, 7, s.deploy("web", `{"image": "app:2"}`).GetReplicas().GetReady())
	s.kubectl("delete", "deployment", "web")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.EqualValues(c, 7, d.Status.AvailableReplicas) })
	s.requireQuiet()

	s.server.Call(http.MethodPatch, apps+"/web", `{"spec": {"autoscaling": null}}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "spec.replicas")
	s.patch("web", `{"replicas": 12}`)
	s.ready("web")
	absent[autoscalingv2.HorizontalPodAutoscaler](s, "web")
	require.Equal(t, []int32{5, 7, 12}, countsUntil(12))
}

func TestALowerMaximumHoldsBeforeTheAppIsReady(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app", "autoscaling": {"minReplicas": 3, "maxReplicas": 5}}`)
	require.EqualValues(t, 1, s.deploy("web", `{"image": "app", "autoscaling": {"maxReplicas": 1}}`).GetReplicas().GetDesired())
}

func TestAnAutoscalerAddingPodsIsNotADegradation(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app", "autoscaling": {"maxReplicas": 10}, "resources": {"requests": {"cpu": "10m"}}}`)
	s.kubectl("create", "quota", "two", "--hard=pods=2")
	s.kubectl("wait", "quota/two", "--for=jsonpath={.status.used.pods}=2")
	s.kubectl("scale", "deployment", "web", "--replicas=4")
	s.reach("web", "PROGRESSING", "QUOTA_EXCEEDED")
}

func TestSomeoneElsesAutoscalerKeepsItsCount(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app:1"}`)
	s.kubectl("autoscale", "deployment", "web", "--min=4", "--max=8")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.EqualValues(c, 4, d.Status.AvailableReplicas) })
	status := s.deploy("web", `{"image": "app:2"}`)
	require.EqualValues(t, 4, status.GetReplicas().GetDesired())
	require.Equal(t, []string{"SCALED_BY_OTHERS"}, reasonsOf(status))

	// Some autoscalers stop an idle app.
	s.kubectl("scale", "deployment", "web", "--replicas=0")
	s.requireQuiet()
	require.Zero(t, *s.deployment("web").Spec.Replicas)

	s.kubectl("delete", "hpa", "web")
	require.EqualValues(t, 2, s.reach("web", "READY").GetReplicas().GetDesired())

	s.deploy("web", `{"image": "app:2", "autoscaling": {"maxReplicas": 3}}`)
	s.kubectl("autoscale", "deployment", "web", "--name=theirs", "--min=2", "--max=8")
	absent[autoscalingv2.HorizontalPodAutoscaler](s, "web")
}

func TestZeroReplicasIsKeptOverBothProtocols(t *testing.T) {
	s := newStack(t)
	s.apply("rest", `{"image": "app", "replicas": 0}`)
	s.deploy("patched", `{"image": "app", "replicas": 3}`)
	s.patch("patched", `{"replicas": 0}`)
	s.deploy("updated", `{"image": "app", "replicas": 3}`)
	zero := testkit.App(t, `{"spec": {"image": "app", "replicas": 0}}`)
	_, err := s.server.API.CreateAppService(t.Context(), &pb.CreateAppServiceRequest{Environment: "dev", AppServiceId: "grpc", AppService: zero})
	require.NoError(t, err)
	_, err = s.server.API.UpdateAppService(t.Context(), &pb.UpdateAppServiceRequest{Environment: "dev", AppServiceId: "updated", AppService: zero})
	require.NoError(t, err)
	for _, id := range []string{"rest", "patched", "grpc", "updated"} {
		s.ready(id)
		for _, replicas := range []*int32{s.get(id).GetSpec().Replicas, read[berthv1.AppService](s, id).Spec.Replicas, s.deployment(id).Spec.Replicas} {
			require.Equal(t, new(int32(0)), replicas, id)
		}
	}
}

func TestVariablesKeepTheirOrderAcrossRestarts(t *testing.T) {
	s := newStack(t)
	const spec = `{"image": "app", "podLabels": {"b": "1", "a": "2"}, "env": [
		{"name": "Z_HOST", "value": "db"}, {"name": "A_URL", "value": "pg://$(Z_HOST)"}, {"name": "M"}, {"name": "B"}, {"name": "Y"},
		{"name": "C"}, {"name": "X"}, {"name": "D"}, {"name": "W"}, {"name": "E"}]}`
	s.deploy("web", spec)
	template := s.deployment("web").Spec.Template
	require.Equal(t, []corev1.EnvVar{{Name: "Z_HOST", Value: "db"}, {Name: "A_URL", Value: "pg://$(Z_HOST)"}}, template.Spec.Containers[0].Env[:2])
	for range 5 {
		s.reconciler.Stop()
		s.startReconciler()
		s.deploy("web", spec)
	}
	s.settle()
	require.Equal(t, template, s.deployment("web").Spec.Template)
	require.Equal(t, 1, s.replicaSets("web"))
}

func (s *stack) evictOnePod() {
	s.t.Helper()
	pod := s.pods("web")[0]
	// A budget refuses everything until its controller has first counted the pods.
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		require.NoError(c, kube.SubResource("eviction").Create(s.t.Context(), &pod, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}}))
	})
}

func TestTheBudgetNeverBlocksADrain(t *testing.T) {
	s := newStack(t)
	for _, scale := range []string{`"replicas": 1`, `"autoscaling": {"minReplicas": 1, "maxReplicas": 4}`, `"replicas": 2`} {
		s.deploy("web", `{"image": "app", "podLabels": {"tier": "web"}, `+scale+`}`)
		s.evictOnePod()
	}
	// Kubernetes tells only one of two budgets that a pod has become ready, so that must happen first.
	s.kubectl("wait", "poddisruptionbudget/web", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout=80s")

	s.kubectl("create", "poddisruptionbudget", "theirs", "--selector=tier=web", "--max-unavailable=1")
	absent[policyv1.PodDisruptionBudget](s, "web")
	s.evictOnePod()
	s.kubectl("delete", "poddisruptionbudget", "theirs")

	s.apply("web", `{"image": "app:sim-crash", "rollout": {"strategy": "Recreate"}}`)
	s.wait("web", "", "FAILED")
	read[policyv1.PodDisruptionBudget](s, "web")
	s.evictOnePod()
}

func TestTheStrategySwitchesOnOneDeployment(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app"}`)
	uid, pods := s.deployment("web").UID, s.podNames("web")
	for _, strategy := range []string{"Recreate", "RollingUpdate"} {
		s.patch("web", `{"rollout": {"strategy": "`+strategy+`"}}`)
		s.ready("web")
		require.EqualValues(t, strategy, s.deployment("web").Spec.Strategy.Type)
	}
	require.Equal(t, uid, s.deployment("web").UID)
	require.Equal(t, pods, s.podNames("web"))
}

// KEDA scales between 0 and 1 itself, and leaves the rest to an autoscaler of its own.
func TestAWorkerThatKEDAHasIdledIsAdoptedAndItsScalerKeepsTheCount(t *testing.T) {
	s := newStack(t)
	s.kubectl("create", "deployment", "worker", "--image=worker", "--replicas=0")
	s.kubectl("autoscale", "deployment", "worker", "--name=keda-hpa-worker", "--min=1", "--max=5")
	s.deploy("worker", `{"image": "worker", "adopt": true, "selector": {"app": "worker"}, "replicas": 0}`)
	for _, count := range []int32{1, 0} {
		s.kubectl("scale", "deployment", "worker", fmt.Sprint("--replicas=", count))
		s.settle()
		require.Equal(t, count, *s.deployment("worker").Spec.Replicas)
	}
	require.Empty(t, s.reach("worker", "READY", "SCALED_BY_OTHERS").GetRepairs())
}

func TestPodsAreSpreadOverNodesThatHaveNoZone(t *testing.T) {
	s := newSerialStack(t)
	var nodes corev1.NodeList
	require.NoError(t, kube.List(t.Context(), &nodes))
	for _, node := range nodes.Items {
		s.kubectl("label", "node", node.Name, corev1.LabelTopologyZone+"-")
		defer s.kubectl("label", "node", node.Name, corev1.LabelTopologyZone+"="+node.Labels[corev1.LabelTopologyZone])
	}
	// With no spreading, the scheduler would put every pod on the one node that is left empty.
	for _, node := range nodes.Items[1:] {
		half := node.Status.Allocatable.Cpu().MilliValue() / 2
		s.deploy(node.Name, fmt.Sprintf(`{"image": "app", "replicas": 1, "nodeSelector": {%q: %q}, "resources": {"requests": {"cpu": "%dm"}}}`, corev1.LabelHostname, node.Name, half))
		defer s.remove(node.Name, "")
	}
	s.deploy("web", fmt.Sprintf(`{"image": "app", "replicas": %d}`, len(nodes.Items)))
	used := sets.New[string]()
	for _, pod := range s.pods("web") {
		used.Insert(pod.Spec.NodeName)
	}
	require.Len(t, used, len(nodes.Items))
}
