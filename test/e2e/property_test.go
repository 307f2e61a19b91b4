package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/specgen"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/reconcilertest"
)

func TestKubernetesAcceptsWhateverTheAPIAccepts(t *testing.T) {
	s := newNamespace(t)
	installGatewayAPI(t)
	s.kubectl("create", "serviceaccount", specgen.ServiceAccount)
	routings := []*pb.Routing{nil, {IngressClass: "internal"}, {Gateway: &pb.GatewayReference{Name: "public", Namespace: "edge", SectionName: "https"}}}
	g := specgen.New(t)
	for i := range 300 {
		app := g.App()
		app.Uid = "uid"
		object, err := reconcilertest.Mirror(&pb.Intent{AppService: app, Namespace: s.namespace, Routing: routings[i%len(routings)]})
		require.NoError(t, err, "app %d: %v", i, app)

		// Decoding over the object that was sent would hide a field that the schema drops.
		stored := new(berthv1.AppService)
		if !assert.NoError(t, dryRun(t, object, stored), "app %d", i) {
			continue
		}
		assert.True(t, stored.Sealed(), "app %d came back changed:\n%s", i, cmp.Diff(object.Spec, stored.Spec))

		children, err := reconcilertest.Render(stored)
		require.NoError(t, err, "app %d: %v", i, app)
		for _, child := range children {
			for _, made := range withOffspring(child) {
				assert.NoError(t, kube.Create(t.Context(), made, client.DryRunAll), "app %d", i)
			}
		}
	}
}

// withOffspring adds what Kubernetes would make from an object's template, since
// some rules hold for a Pod or a Job and not for its template.
func withOffspring(object client.Object) []client.Object {
	named := func(template metav1.ObjectMeta) metav1.ObjectMeta {
		template.Namespace, template.Name = object.GetNamespace(), object.GetName()
		return template
	}
	switch parent := object.DeepCopyObject().(type) {
	case *appsv1.Deployment:
		pod := &corev1.Pod{ObjectMeta: named(parent.Spec.Template.ObjectMeta), Spec: parent.Spec.Template.Spec}
		pod.Spec.ServiceAccountName = specgen.ServiceAccount // Admission wants one that exists.
		return []client.Object{object, pod}
	case *batchv1.CronJob:
		return []client.Object{object, &batchv1.Job{ObjectMeta: named(parent.Spec.JobTemplate.ObjectMeta), Spec: parent.Spec.JobTemplate.Spec}}
	default:
		return []client.Object{object}
	}
}

// dryRun has the API server judge an AppService, and decodes what it would store into reply.
func dryRun(t *testing.T, object, reply *berthv1.AppService) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	require.NoError(t, err)
	sent := &unstructured.Unstructured{Object: content}
	sent.SetGroupVersionKind(berthv1.GroupVersion.WithKind(berthv1.Kind))
	if err := kube.Create(t.Context(), sent, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		return err
	}
	data, err := sent.MarshalJSON()
	require.NoError(t, err)
	return json.Unmarshal(data, reply)
}

func TestAChangedAppEndsUpLikeANewOne(t *testing.T) {
	const pairs = 14
	changed, fresh := newStack(t), newSerialStack(t)
	changed.prepareForRandomApps()
	fresh.prepareForRandomApps()
	g := specgen.NewRunnable(t)
	targets := map[string]*pb.AppService{}
	for i := range pairs {
		id := fmt.Sprint("app-", i)
		from, to := drawPair(g, id)
		changed.put(id, from).App(t)
		targets[id] = to
	}

	var accepted []string
	for _, id := range slices.Sorted(maps.Keys(targets)) {
		changed.ready(id)
		response := changed.put(id, targets[id])
		if response.Code == http.StatusBadRequest {
			require.Regexp(t, `"field": ?"spec\.`, response.Body)
			t.Logf("%s is refused: %s", id, response.Body)
			continue
		}
		// The stored app, rather than the one sent, has the scale that Apply kept.
		app := response.App(t)
		fresh.put(id, &pb.AppService{Labels: app.GetLabels(), Annotations: app.GetAnnotations(), Spec: app.GetSpec()}).App(t)
		accepted = append(accepted, id)
	}
	require.Greater(t, len(accepted), pairs/2, "too few changes were accepted to show much")

	for _, id := range accepted {
		changed.ready(id)
		fresh.ready(id)
		testkit.Eventually(t, func(c *assert.CollectT) {
			if diff := cmp.Diff(fresh.outcome(c, id), changed.outcome(c, id)); diff != "" {
				c.Errorf("%s, -new +changed:\n%s", id, diff)
			}
		})
	}
	changed.requireQuiet()
}

// drawPair returns two versions of an app that can run beside the other pairs.
func drawPair(g *specgen.Generator, id string) (from, to *pb.AppService) {
	from, to = g.App(), g.App()
	specgen.KeepApart(id, from)
	specgen.KeepApart(id, to)
	// A selector never changes, so two random ones would have most pairs refused.
	to.Spec.Selector = from.GetSpec().GetSelector()
	return from, to
}

func (s *stack) prepareForRandomApps() {
	s.patchEnvironment(`{"policy": {"allowPodPatch": true}}`)
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: s.namespace, Name: name} }
	data := map[string]string{specgen.ConfigKey: "value"}
	for _, object := range []client.Object{
		&corev1.Secret{ObjectMeta: named(specgen.Config), StringData: data},
		&corev1.ConfigMap{ObjectMeta: named(specgen.Config), Data: data},
		&corev1.ServiceAccount{ObjectMeta: named(specgen.ServiceAccount)},
		&corev1.PersistentVolumeClaim{ObjectMeta: named(specgen.Claim), Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		}},
	} {
		require.NoError(s.t, kube.Create(s.t.Context(), object))
	}
}

func (s *stack) put(id string, app *pb.AppService) testkit.Response {
	return s.server.Call(http.MethodPut, apps+"/"+id, protojson.Format(app))
}

// outcome returns an app's objects by type and name. It leaves out claims, which
// outlive the spec that made them.
func (s *stack) outcome(c *assert.CollectT, id string) map[string]client.Object {
	objects := map[string]client.Object{}
	autoscaled := s.get(id).GetSpec().GetAutoscaling() != nil
	for _, list := range []client.ObjectList{
		new(appsv1.DeploymentList), new(corev1.ServiceList), new(corev1.ConfigMapList), new(batchv1.CronJobList),
		new(autoscalingv2.HorizontalPodAutoscalerList), new(policyv1.PodDisruptionBudgetList), new(networkingv1.IngressList),
	} {
		require.NoError(c, kube.List(s.t.Context(), list, client.InNamespace(s.namespace), client.MatchingLabels{berthv1.LabelApp: id}))
		items, err := meta.ExtractList(list)
		require.NoError(c, err)
		for _, item := range items {
			object := item.(client.Object)
			objects[fmt.Sprintf("%T %s", object, object.GetName())] = withoutCircumstances(object, autoscaled)
		}
	}
	require.NotEmpty(c, objects)
	return objects
}

// withoutCircumstances clears what depends on where and when an object was made.
func withoutCircumstances(object client.Object, autoscaled bool) client.Object {
	for _, key := range []string{berthv1.AnnotationOwner, "berth.dev/rendered", "berth.dev/pods", "berth.dev/rescheduled", "berth.dev/pre-deployed", "deployment.kubernetes.io/revision"} {
		delete(object.GetAnnotations(), key)
	}
	fields := reflect.ValueOf(object).Elem()
	fields.FieldByName("ObjectMeta").Set(reflect.ValueOf(metav1.ObjectMeta{Labels: object.GetLabels(), Annotations: object.GetAnnotations()}))
	if status := fields.FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
	switch object := object.(type) {
	case *appsv1.Deployment:
		if autoscaled {
			object.Spec.Replicas = nil
		}
		if annotations := object.Spec.Template.Annotations; annotations["berth.dev/config"] != "" {
			annotations["berth.dev/config"] = "a hash that covers the namespace"
		}
	case *batchv1.CronJob:
		object.Spec.StartingDeadlineSeconds = nil // A new schedule has one until its first run.
	case *corev1.Service:
		if object.Spec.ClusterIP != corev1.ClusterIPNone {
			object.Spec.ClusterIP, object.Spec.ClusterIPs = "", nil
		}
		for i, port := range object.Spec.Ports {
			object.Spec.Ports[i].NodePort = min(port.NodePort, 1) // Only whether there is one.
		}
		object.Spec.HealthCheckNodePort = min(object.Spec.HealthCheckNodePort, 1)
	}
	return object
}
