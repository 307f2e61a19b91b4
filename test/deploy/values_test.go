package deploy

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/harness/chart"
)

const (
	leastServer     = `component=server,server.database.secret=db,server.adminToken.secret=admin,server.tlsSecret=tls`
	leastReconciler = `component=reconciler,reconciler.server=berth:9090,reconciler.cluster=home,reconciler.token.secret=token`
)

// objectsIn returns the objects of a manifest, by KIND/NAME.
func objectsIn(t *testing.T, manifest string) map[string]*unstructured.Unstructured {
	objects := map[string]*unstructured.Unstructured{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		object := new(unstructured.Unstructured)
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		if object.Object != nil {
			objects[object.GetKind()+"/"+object.GetName()] = object
		}
	}
}

func render(t *testing.T, args ...string) map[string]*unstructured.Unstructured {
	manifest, err := chart.Helm(t, append([]string{"template", "berth", chart.Dir(), "--set", "crd.install=false"}, args...)...)
	require.NoError(t, err, manifest)
	return objectsIn(t, manifest)
}

func as[T any](t *testing.T, object *unstructured.Unstructured) *T {
	require.NotNil(t, object)
	typed := new(T)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true))
	return typed
}

func TestTheChartHoldsTheGeneratedFiles(t *testing.T) {
	for copied, original := range map[string]string{"berth.dev_appservices.yaml": "crd", "role.yaml": "rbac"} {
		require.True(t, readFile(t, checkout, "deploy", original, copied) == readFile(t, chart.Dir(), "files", copied), "%s differs; run make manifests", copied)
	}
	output, err := chart.Helm(t, "lint", "--strict", chart.Dir())
	require.NoError(t, err, output)
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	t.Parallel()
	for values, complaint := range map[string]string{
		"replcas=3":                                    "replcas",
		"tracing.endpoint=otel:4318":                   "endpoint",
		"tracing.sampleRatio=1.5":                      "sampleRatio",
		"component=both":                               "component",
		"reconciler.namespaces={Shop}":                 "namespaces",
		"component=server":                             "set server.database.secret",
		"component=server,server.database.secret=db":   "set server.adminToken.secret",
		"server.database.secret=db":                    "need component=server",
		"reconciler.cluster=home":                      "need component=reconciler",
		"component=reconciler":                         "set reconciler.server",
		"conversion.enabled=true":                      "set conversion.tlsSecret",
		leastServer + ",server.tlsSecret=":             "set one of server.tlsSecret and server.allowPlaintext",
		leastServer + ",server.allowPlaintext=true":    "set one of server.tlsSecret and server.allowPlaintext",
		leastServer + ",server.database.url=x":         "url",
		leastServer + ",server.historyRetention=30d":   "historyRetention",
		leastServer + ",conversion.enabled=true":       "that has crd.install",
		leastReconciler + ",reconciler.token.secret=":  "set reconciler.token.secret",
		leastReconciler + ",reconciler.server=http://": "server",

		leastServer + ",server.database.secret=postgres://u:p@db/berth":        "secret",
		"conversion.enabled=true,conversion.tlsSecret=a,conversion.caBundle=b": "--set-file conversion.caBundle",
	} {
		output, err := chart.Helm(t, "template", chart.Dir(), "--set", values)
		assert.Error(t, err, values)
		assert.Contains(t, output, complaint, values)
	}
}

// berthd would refuse a misspelt flag, but ignores a misspelt variable.
func TestEveryVariableIsOneOfBerthdsFlags(t *testing.T) {
	t.Parallel()
	for _, values := range []string{
		leastServer + ",server.oidc.issuers={a},server.corsOrigins={a},server.rateLimit=1,server.maxStreams=1,server.maxInFlight=1,server.historyRetention=1h,server.webhookAllowedNetworks={10.0.0.0/8}",
		leastServer + ",server.tlsSecret=,server.allowPlaintext=true,pprof=true",
		leastReconciler + ",pprof=true,reconciler.allowPlaintext=true,reconciler.namespaces={a}",
		leastReconciler + ",reconciler.ca.secret=ca,reconciler.dependencyKinds[0].kind=A,reconciler.dependencyKinds[0].group=b,reconciler.dependencyKinds[0].resource=as",
	} {
		container := as[appsv1.Deployment](t, render(t, "--set", values)["Deployment/berth"]).Spec.Template.Spec.Containers[0]
		help := shell(t, ".", `"$1" "$2" --help`, program("berthd"), container.Args[0])
		require.NotEmpty(t, container.Env)
		for _, variable := range container.Env {
			assert.Contains(t, help, " --"+strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(variable.Name, "BERTH_")), "_", "-")+" ")
		}
	}
}

func TestValuesReachThePodAsTheyWereWritten(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("0", 64)
	pod := as[appsv1.Deployment](t, render(t, "--set", leastServer, "--values", harness.File(t, `
image: {repository: registry.example.com/berthd, digest: "`+digest+`", pullSecrets: [registry]}
server: {rateLimit: 0, maxStreams: 2000000, shutdownDelaySeconds: 60}
tracing: {endpoint: "http://collector:4318", sampleRatio: 0}
extraArgs: [--pprof, "--x=a: 'b' #c"]
extraEnv: [{name: BERTH_LOG_LEVEL, value: debug}]
extraVolumes: [{name: postgres-ca, configMap: {name: postgres-ca}}]
extraVolumeMounts: [{name: postgres-ca, mountPath: /etc/postgres}]
podLabels: {team: platform, app.kubernetes.io/name: other}
podAnnotations: {note: "true"}
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]`))["Deployment/berth"]).Spec.Template
	container := pod.Spec.Containers[0]
	require.Equal(t, "registry.example.com/berthd@"+digest, container.Image)
	require.Equal(t, []string{"server", "--pprof", "--x=a: 'b' #c"}, container.Args)
	require.Subset(t, container.Env, []corev1.EnvVar{
		{Name: "BERTH_RATE_LIMIT", Value: "0"},
		{Name: "BERTH_MAX_STREAMS", Value: "2000000"},
		{Name: "BERTH_LOG_LEVEL", Value: "debug"},
		{Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: "http://collector:4318"},
		{Name: "OTEL_TRACES_SAMPLER_ARG", Value: "0"},
	})
	require.NotContains(t, container.Env, corev1.EnvVar{Name: "BERTH_LOG_LEVEL", Value: "info"})
	require.Contains(t, container.VolumeMounts, corev1.VolumeMount{Name: "postgres-ca", MountPath: "/etc/postgres"})
	require.Len(t, pod.Spec.Volumes, len(container.VolumeMounts))
	require.Greater(t, *pod.Spec.TerminationGracePeriodSeconds, int64(60+15))
	require.Subset(t, pod.Labels, map[string]string{"team": "platform", "app.kubernetes.io/name": "berth"})
	require.Equal(t, map[string]string{"note": "true"}, pod.Annotations)
	require.Equal(t, map[string]string{"pool": "system"}, pod.Spec.NodeSelector)
	require.Len(t, pod.Spec.Tolerations, 1)
	require.Equal(t, []corev1.LocalObjectReference{{Name: "registry"}}, pod.Spec.ImagePullSecrets)
}

func TestTheServiceMonitorFindsThePodsMetricsPort(t *testing.T) {
	t.Parallel()
	require.NotContains(t, render(t), "ServiceMonitor/berth")
	for _, values := range []string{leastServer, leastReconciler} {
		objects := render(t, "--set", values+",serviceMonitor.enabled=true")
		monitor := objects["ServiceMonitor/berth"].Object
		selector, _, err := unstructured.NestedStringMap(monitor, "spec", "selector", "matchLabels")
		require.NoError(t, err)
		endpoints, _, err := unstructured.NestedSlice(monitor, "spec", "endpoints")
		require.NoError(t, err)

		service, pod := as[corev1.Service](t, objects["Service/berth-metrics"]), as[appsv1.Deployment](t, objects["Deployment/berth"]).Spec.Template
		require.Equal(t, service.Labels, selector)
		require.Subset(t, endpoints[0], map[string]any{"port": service.Spec.Ports[0].Name})
		require.Equal(t, pod.Labels, service.Spec.Selector)
		require.Contains(t, pod.Spec.Containers[0].Ports, corev1.ContainerPort{Name: service.Spec.Ports[0].TargetPort.String(), ContainerPort: 8081})
		require.Contains(t, pod.Spec.Containers[0].Env, corev1.EnvVar{Name: "BERTH_METRICS_LISTEN", Value: ":8081"})
	}
}
