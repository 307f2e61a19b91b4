package deploy

import (
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/specgen"
	"berth.dev/berth/test/harness/chart"
)

const (
	v1    = "berth.dev/v1"
	alpha = "berth.dev/v1alpha1"
)

func TestConversion(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	webhook, front := s.installConversion()
	for name, test := range map[string]func(*site){
		"random specs lose nothing":            randomSpecsLoseNothing,
		"the largest app loses nothing":        theLargestAppLosesNothing,
		"small apps are v1 apps":               smallAppsAreV1Apps,
		"what v1 refuses stays refused":        whatV1RefusesStaysRefused,
		"server-side apply works through both": applyWorksThroughBoth,
	} {
		s.run(name, test)
	}

	t.Log("the operator runs an app of the small form")
	operator := s.system.Run(program("berthd"), "berth")
	s.kubectl("-n", "shop", "apply", "-f", s.file(`{apiVersion: berth.dev/v1alpha1, kind: AppService, metadata: {name: web}, spec: {image: nginx, replicas: 3}}`))
	s.kubectl("-n", "shop", "wait", "appservices.v1alpha1.berth.dev/web", "--for=condition=Ready", "--timeout=80s")
	require.Len(t, s.runningPods("shop"), 3)
	operator.Stop()

	t.Log("v1 works while the webhook is down, and once it is turned off")
	front.Retarget("")
	webhook.Stop()
	s.kubectl("patch", "appservices.v1.berth.dev", "shared", "--type=merge", "-p", `{"spec": {"args": ["down"]}}`)
	s.kubectl("get", "appservices.v1.berth.dev", "-A")
	s.system.Install("berth", "")
	s.requireNoAlpha()
	require.NoError(t, s.apply("team", v1, "shared", `{image: "nginx:2", args: ["off"]}`, client.ForceOwnership))
	s.requireSpec("shared", `{image: "nginx:2", replicas: 4, args: ["off"]}`)
}

// installConversion runs the chart's webhook, and leads the API server to it by way of the chart's Service.
func (s *site) installConversion() (*chart.Pod, *testkit.Proxy) {
	front := testkit.NewProxy(s.t, "")
	_, port, err := net.SplitHostPort(front.Address())
	require.NoError(s.t, err)
	certificate := newCertificate(s.t, "berth-conversion.berth-system.svc")
	s.system.Secret("conversion-tls", certificate)
	s.kubectl("create", "namespace", "shop")
	s.system.Install("berth", fmt.Sprintf(`
reconciler: {namespaces: [shop]}
conversion: {enabled: true, tlsSecret: conversion-tls, port: %s, caBundle: %q}`, port, certificate["tls.crt"]))
	s.kubectl("-n", "berth-system", "wait", "endpointslices", "-l", "kubernetes.io/service-name=berth-conversion",
		"--for=jsonpath={.ports[0].port}=9443", "--timeout=80s")
	// No cluster IP leads anywhere here. With no app to convert, the API server has not tried it yet.
	s.kubectl("-n", "berth-system", "patch", "service", "berth-conversion", "-p", `{"spec": {"type": "ExternalName", "externalName": "localhost"}}`)
	webhook := s.system.Run(program("berthd"), "berth-conversion").AwaitProbes()
	front.Retarget(webhook.Addresses["https"])
	return webhook, front
}

func (s *site) app(version, name, spec string) *unstructured.Unstructured {
	object := new(unstructured.Unstructured)
	require.NoError(s.t, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: %s, kind: AppService, metadata: {namespace: default, name: %q}, spec: %s}`, version, name, spec), object))
	return object
}

func (s *site) read(version, name string) *unstructured.Unstructured {
	object := s.app(version, name, "{}")
	require.NoError(s.t, s.kube.Get(s.t.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func (s *site) apply(manager, version, name, spec string, options ...client.ApplyOption) error {
	return s.kube.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(s.app(version, name, spec)), append(options, client.FieldOwner(manager))...)
}

func (s *site) requireSpec(name, spec string) {
	s.t.Helper()
	require.Equal(s.t, s.app(v1, name, spec).Object["spec"], s.read(v1, name).Object["spec"])
}

func smallAppsAreV1Apps(s *site) {
	generator := specgen.New(s.t)
	for i := range 30 {
		name, random := fmt.Sprint("small-", i), generator.App().GetSpec()
		spec := fmt.Sprintf(`{image: %q}`, random.GetImage())
		if random.GetReplicas() >= 2 {
			spec = fmt.Sprintf(`{image: %q, replicas: %d}`, random.GetImage(), random.GetReplicas())
		}
		sent := s.app(alpha, name, spec)
		require.NoError(s.t, s.kube.Create(s.t.Context(), sent.DeepCopy()))
		s.requireSpec(name, spec)
		full := s.read(v1, name)
		require.NoError(s.t, unstructured.SetNestedField(full.Object, "/srv", "spec", "workingDir"))
		require.NoError(s.t, s.kube.Update(s.t.Context(), full))
		require.Equal(s.t, sent.Object["spec"], s.read(alpha, name).Object["spec"])
	}
}

func whatV1RefusesStaysRefused(s *site) {
	for spec, complaint := range map[string]string{
		`{image: a, replicas: 1}`: "spec.replicas",
		`{replicas: 2}`:           "spec.image",
		`{image: a, args: [b]}`:   "spec.args",
	} {
		assert.ErrorContains(s.t, s.kube.Create(s.t.Context(), s.app(alpha, "refused", spec)), complaint)
	}
	assert.ErrorContains(s.t, s.kube.Create(s.t.Context(), s.app(alpha, "1web", `{image: a}`)), "starting with a letter")

	require.NoError(s.t, s.kube.Create(s.t.Context(), s.app(v1, "guarded", `{image: a, args: [kept]}`)))
	small := s.read(alpha, "guarded")
	require.NoError(s.t, unstructured.SetNestedField(small.Object, int64(7), "status", "v1", "spec", "args"))
	require.ErrorContains(s.t, s.kube.Status().Update(s.t.Context(), small.DeepCopy()), "only through berth.dev/v1")
	require.NoError(s.t, s.kube.Update(s.t.Context(), small))
	delete(small.Object, "status")
	require.ErrorContains(s.t, s.kube.Status().Update(s.t.Context(), small), "only through berth.dev/v1")
	s.requireSpec("guarded", `{image: a, args: [kept]}`)
}

func applyWorksThroughBoth(s *site) {
	require.NoError(s.t, s.apply("team", v1, "shared", `{image: "nginx:1", args: [a], workingDir: /a}`))
	require.NoError(s.t, s.apply("old", alpha, "shared", `{image: "nginx:1", replicas: 3}`))
	require.NoError(s.t, s.apply("old", alpha, "shared", `{image: "nginx:1"}`))
	s.requireSpec("shared", `{image: "nginx:1", args: [a], workingDir: /a}`)
	require.ErrorContains(s.t, s.apply("old", alpha, "shared", `{image: "nginx:2"}`), "conflict")
	require.NoError(s.t, s.apply("old", alpha, "shared", `{image: "nginx:1", replicas: 4}`))

	// What its owner drops must go, and not come back by way of the small form.
	require.NoError(s.t, s.apply("team", v1, "shared", `{image: "nginx:1", args: [b]}`))
	s.requireSpec("shared", `{image: "nginx:1", replicas: 4, args: [b]}`)
}
