package e2e

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit/poddefaults"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

type tally struct {
	deployments, equivalent, patched, services int
	// staying is a set, as several Deployments may share a Service.
	staying map[string]bool
}

// check compares what the API server makes of manifests with what it makes of their apps.
func (sum *tally) check(s *stack, files []string) {
	objects := readManifests(s.t, files)
	deployments := slices.DeleteFunc(slices.Clone(objects), func(o unstructured.Unstructured) bool { return o.GetKind() != "Deployment" })
	if sum.deployments += len(deployments); len(deployments) == 0 {
		s.t.Skip("no Deployments")
	}
	// These come first, while their names and node ports are free.
	wantDeployments, wantServices := withDefaults[appsv1.Deployment](s, deployments, "Deployment"), withDefaults[corev1.Service](s, objects, "Service")
	apps, notes := s.importAndApply("", fileFlags(files)...)
	require.Len(s.t, apps, len(wantDeployments))

	for i, app := range apps {
		if app.GetSpec().GetPodPatch() != nil {
			sum.patched++
		}
		want := wantDeployments[i]
		if s.t.Run(want.Name, func(t *testing.T) {
			s := &stack{t: t, namespace: s.namespace, server: s.server}
			got := s.rendered(app)
			assertSameDeployment(t, want, got, app.GetSpec().GetRollout(), notes)
			sum.checkServices(s, wantServices, want, got, notes)
		}) {
			sum.equivalent++
		}
	}
}

// readManifests uses Kubernetes' own reader, so that it shares no mistake with the importer.
func readManifests(t *testing.T, files []string) (objects []unstructured.Unstructured) {
	for _, path := range files {
		file, err := os.Open(path)
		require.NoError(t, err)
		defer file.Close()
		for decoder := yaml.NewYAMLOrJSONDecoder(file, 4096); ; {
			var object unstructured.Unstructured
			err := decoder.Decode(&object.Object)
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err, path)
			if list, err := object.ToList(); err == nil && object.IsList() {
				objects = append(objects, list.Items...)
			} else {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// withDefaults returns the objects of a kind with the API server's defaults.
func withDefaults[T any](s *stack, objects []unstructured.Unstructured, kind string) (defaulted []*T) {
	for _, source := range objects {
		if source.GetKind() != kind {
			continue
		}
		object, typed := source.DeepCopy(), new(T)
		object.SetNamespace(s.namespace)
		object.SetResourceVersion("")
		require.NoError(s.t, kube.Create(s.t.Context(), object, client.DryRunAll), "Kubernetes itself refuses %s %s", kind, source.GetName())
		// A dry run makes up node ports. Only those that were asked for count.
		if ports, _, _ := unstructured.NestedSlice(source.Object, "spec", "ports"); len(ports) > 0 {
			filled, _, _ := unstructured.NestedSlice(object.Object, "spec", "ports")
			for i := range filled {
				filled[i].(map[string]any)["nodePort"] = ports[i].(map[string]any)["nodePort"]
			}
			require.NoError(s.t, unstructured.SetNestedSlice(object.Object, filled, "spec", "ports"))
		}
		require.NoError(s.t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed))
		defaulted = append(defaulted, typed)
	}
	return defaulted
}

// rendered waits for the reconciler's first pass over an app, and returns its Deployment.
func (s *stack) rendered(app *pb.AppService) *appsv1.Deployment {
	id := names.ID(app.GetName())
	resource := until(s, id, func(c *assert.CollectT, resource *berthv1.AppService) {
		require.Equal(c, resource.Generation, resource.Status.ObservedGeneration)
	})
	require.NotEmpty(s.t, resource.Status.Children, "%v", resource.Status.Problems)
	return until(s, id, func(*assert.CollectT, *appsv1.Deployment) {})
}

// assertSameDeployment allows for Berth's own label, its defaults where the manifest
// is silent, and the labels and annotations that the import reports as dropped.
func assertSameDeployment(t *testing.T, want, got *appsv1.Deployment, rollout *pb.Rollout, notes string) {
	a, b := want.Spec.DeepCopy(), got.Spec.DeepCopy()
	delete(b.Template.Labels, berthv1.LabelApp)
	assertSame(t, "pod spec", a.Template.Spec, poddefaults.Remove(b.Template.Spec, a.Template.Spec))
	for field, entries := range map[string]map[string]string{"labels": a.Template.Labels, "annotations": a.Template.Annotations} {
		maps.DeleteFunc(entries, func(key, _ string) bool {
			return key == "kubectl.kubernetes.io/restartedAt" ||
				strings.Contains(notes, fmt.Sprintf("dropped: Deployment %s: spec.template.metadata.%s[%q]", want.Name, field, key))
		})
	}
	assertSame(t, "pod's labels", a.Template.Labels, b.Template.Labels)
	assertSame(t, "pod's annotations", a.Template.Annotations, b.Template.Annotations)
	assertSame(t, "selector", a.Selector, b.Selector)
	if rolling := a.Strategy.RollingUpdate; rolling != nil && rolling.MaxUnavailable.StrVal == "25%" && rollout.GetMaxUnavailable() == nil && rolling.MaxSurge.String() != "0" {
		rolling.MaxUnavailable = new(intstr.FromInt32(0))
	}
	if a.MinReadySeconds == 0 && (rollout == nil || rollout.MinReadySeconds == nil) {
		a.MinReadySeconds = 10
		if *a.ProgressDeadlineSeconds == 600 {
			*a.ProgressDeadlineSeconds += a.MinReadySeconds
		}
	}
	assertSame(t, "strategy", a.Strategy, b.Strategy)
	assertSame(t, "timing", []int32{a.MinReadySeconds, *a.ProgressDeadlineSeconds}, []int32{b.MinReadySeconds, *b.ProgressDeadlineSeconds})
}

func assertSame[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the %s differs (-manifest +Berth):\n%s", what, diff)
	}
}

// checkServices requires each Service of a Deployment to be the app's or to be reported as staying.
func (sum *tally) checkServices(s *stack, services []*corev1.Service, want, got *appsv1.Deployment, notes string) {
	selects := func(service *corev1.Service, deployment *appsv1.Deployment) bool {
		return len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(deployment.Spec.Template.Labels))
	}
	var joined []string
	for _, service := range services {
		if !selects(service, want) {
			continue
		}
		assert.True(s.t, selects(service, got), "Service %s no longer finds the pods", service.Name)
		if strings.Contains(notes, ": stays: Service "+service.Name+": ") {
			sum.staying[s.namespace+"/"+service.Name] = true
			continue
		}
		rendered := until(s, service.Name, func(*assert.CollectT, *corev1.Service) {})
		assert.True(s.t, selects(rendered, got), "Berth's Service does not find the pods")
		assertSame(s.t, "Service", behaviour(service, service, want), behaviour(rendered, service, got))
		if joined = append(joined, service.Name); !s.t.Failed() {
			sum.services++
		}
	}
	var own corev1.ServiceList
	require.NoError(s.t, kube.List(s.t.Context(), &own, client.InNamespace(s.namespace), client.MatchingLabels{berthv1.LabelApp: got.Name}))
	assert.Len(s.t, own.Items, len(joined), "Berth made a Service that the manifests lack")
}

// behaviour is a Service's spec with its targets as numbers, and without what the source left open.
func behaviour(service, source *corev1.Service, deployment *appsv1.Deployment) *corev1.ServiceSpec {
	spec, pod := service.Spec.DeepCopy(), deployment.Spec.Template.Spec
	spec.Selector, spec.ClusterIPs, spec.HealthCheckNodePort = nil, nil, 0
	if spec.ClusterIP != corev1.ClusterIPNone {
		spec.ClusterIP = ""
	}
	numbers := map[string]int32{}
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		for _, port := range container.Ports {
			if numbers[port.Name] == 0 { // The first of a name is the one that Kubernetes takes.
				numbers[port.Name] = port.ContainerPort
			}
		}
	}
	for i := range min(len(spec.Ports), len(source.Spec.Ports)) {
		port := &spec.Ports[i]
		if port.TargetPort.Type == intstr.String {
			port.TargetPort = intstr.FromInt32(numbers[port.TargetPort.StrVal])
		}
		asked := slices.IndexFunc(source.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port.Port && p.Protocol == port.Protocol })
		if asked >= 0 && source.Spec.Ports[asked].NodePort == 0 {
			port.NodePort = 0
		}
		if source.Spec.Ports[0].Name == "" {
			port.Name = ""
		}
	}
	slices.SortFunc(spec.Ports, func(a, b corev1.ServicePort) int { return strings.Compare(a.Name, b.Name) })
	return spec
}
