package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/local/cluster"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// fault is a way to cause a problem, and what the API must then say.
type fault struct {
	reason, name string
	// cure is a kubectl command. Without one, the cure is a sound spec.
	cure []string
	spec string

	state, container, message, hint string
}

const quickProbe = `{"httpGet": {"path": "/healthz", "port": 8080}, "periodSeconds": 1, "failureThreshold": 1}`

// faults has every reason that can share a namespace. The others have a test each, below:
// ADMISSION_DENIED, QUOTA_EXCEEDED and CLUSTER_DISCONNECTED.
var faults = []fault{
	{
		reason: "IMAGE_PULL_FAILED", name: "no such tag", spec: `"image": "app:sim-pull-error"`,
		state: "FAILED", container: "web", message: "not found", hint: "Check image, now app:sim-pull-error.",
	},
	{
		reason: "IMAGE_PULL_FAILED", name: "a registry that is down", spec: `"image": "app", "sidecars": [{"name": "proxy", "image": "proxy:sim-registry-down"}]`,
		state: "PROGRESSING", container: "proxy", message: "connection refused", hint: "sidecars[0].image",
	},
	{
		reason: "CRASH_LOOP", name: "in an init container",
		spec:  `"image": "app", "initContainers": [{"name": "wait", "image": "wait"}, {"name": "migrate", "image": "migrate:sim-crash"}]`,
		state: "FAILED", container: "migrate", message: "code 1.", hint: "initContainers[1].command",
	},
	{
		reason: "OUT_OF_MEMORY", name: "in a sidecar",
		spec:  `"image": "app", "sidecars": [{"name": "proxy", "image": "proxy:sim-oom", "resources": {"limits": {"memory": "64Mi"}}}]`,
		state: "FAILED", container: "proxy", message: "out of memory", hint: "sidecars[0].resources.limits.memory, now 64Mi",
	},
	{
		reason: "PROBE_FAILING", name: "readiness", spec: `"image": "app:sim-never-ready", "readinessProbe": ` + quickProbe,
		state: "PROGRESSING", container: "web", message: "readinessProbe (GET /healthz on port 8080). Readiness probe failed: simulated", hint: "readinessProbe",
	},
	{
		reason: "PROBE_FAILING", name: "liveness", spec: `"image": "app:sim-unhealthy", "livenessProbe": {"tcpSocket": {"port": 81}, "periodSeconds": 1, "failureThreshold": 1}`,
		state: "FAILED", container: "web", message: "livenessProbe (TCP on port 81). Liveness probe failed", hint: "livenessProbe",
	},
	{
		reason: "PROBE_FAILING", name: "startup, in an init container that keeps running",
		spec:  `"image": "app", "initContainers": [{"name": "mesh", "image": "mesh:sim-unhealthy", "restartPolicy": "Always", "startupProbe": ` + quickProbe + `}]`,
		state: "FAILED", container: "mesh", message: "Startup probe failed", hint: "initContainers[0].startupProbe.failureThreshold",
	},
	{
		reason: "NOT_LISTENING", name: "another port", spec: `"image": "app:sim-wrong-port", "ports": [{"containerPort": 8080}]`,
		state: "PROGRESSING", container: "web", message: "port 8080", hint: "correct ports",
	},
	{
		reason: "MISSING_SECRET", name: "to pull with", spec: `"image": "app", "imagePullSecrets": [{"name": "registry"}]`,
		cure:  []string{"create", "secret", "generic", "registry"},
		state: "READY", message: "Secret registry does not exist", hint: "imagePullSecrets",
	},
	{
		reason: "MISSING_SECRET", name: "for a route", spec: `"image": "app", "ports": [{"containerPort": 80}], "routes": [{"host": "a.example.com", "tlsSecret": "cert"}]`,
		cure:  []string{"create", "secret", "generic", "cert"},
		state: "READY", message: "Secret cert does not exist", hint: "tlsSecret",
	},
	{
		reason: "ADDRESS_PENDING", name: "a load balancer",
		spec:  `"image": "app", "ports": [{"containerPort": 80}], "service": {"type": "LoadBalancer", "annotations": {"` + cluster.PendingAnnotation + `": "true"}}`,
		state: "PROGRESSING", message: "no address yet", hint: "service.annotations",
	},
	{
		reason: "AUTOSCALING_INACTIVE", name: "no request", spec: `"image": "app", "autoscaling": {"maxReplicas": 3}`,
		state: "READY", container: "web", message: "requests no cpu", hint: "resources.requests.cpu",
	},
	{
		reason: "START_FAILED", name: "no such command", spec: `"image": "app:sim-no-command"`,
		state: "FAILED", container: "web", message: "no such file or directory", hint: "Check command",
	},
	{
		reason: "START_FAILED", name: "as root", spec: `"image": "app:sim-root", "podSecurityContext": {"runAsNonRoot": true}`,
		state: "FAILED", container: "web", message: "will run as root", hint: "securityContext.runAsUser",
	},
	{
		reason: "UNSCHEDULABLE", name: "too large", spec: `"image": "app", "sidecars": [{"name": "proxy", "image": "proxy", "resources": {"requests": {"cpu": 9999}}}]`,
		state: "PROGRESSING", message: "Insufficient cpu", hint: "sidecars[0].resources.requests.cpu, now 9999",
	},
	{
		reason: "MISSING_SECRET", name: "in a sidecar", spec: `"image": "app", "sidecars": [{"name": "proxy", "image": "proxy", ` + needsSecret + `}]`,
		cure:  []string{"create", "secret", "generic", "db", "--from-literal=url=x"},
		state: "PROGRESSING", container: "proxy", message: "Secret db does not exist", hint: "sidecars[0].env[0]",
	},
	{
		reason: "MISSING_CONFIG_MAP", name: "in a volume",
		spec:  `"image": "app", "volumes": [{"name": "etc", "configMap": {"name": "settings"}}], "volumeMounts": [{"name": "etc", "mountPath": "/etc/app"}]`,
		cure:  []string{"create", "configmap", "settings"},
		state: "PROGRESSING", message: "ConfigMap settings does not exist", hint: "volumes[0]",
	},
	{
		reason: "MISSING_SERVICE_ACCOUNT", name: "robot", spec: `"image": "app", "serviceAccountName": "robot"`,
		cure:  []string{"create", "serviceaccount", "robot"},
		state: "PROGRESSING", message: "robot", hint: "serviceAccountName",
	},
	{
		reason: "VOLUME_PENDING", name: "no such class", spec: `"image": "app", "storage": [{"name": "data", "size": "1Gi", "storageClass": "gp3", "mountPath": "/data"}]`,
		state: "PROGRESSING", message: `"gp3"`, hint: "storage[0]",
	},
	{
		reason: "VOLUME_PENDING", name: "no such claim", spec: `"image": "app", "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "lost"}}]`,
		state: "PROGRESSING", message: `"lost" not found`, hint: "volumes",
	},
	{
		reason: "DEPENDENCY_NOT_READY", name: "no such app", spec: `"image": "app", "dependsOn": [{"appService": "db"}]`,
		state: "PROGRESSING", message: "app db, which does not exist", hint: "dependsOn",
	},
	{
		reason: "NAME_CONFLICT", name: "with a Service", spec: `"image": "app", "ports": [{"containerPort": 80}], "service": {"name": "taken"}`,
		state: "FAILED", message: "Service taken exists", hint: "another name",
	},
	{
		reason: "DEADLINE_EXCEEDED", name: "inside the probe's allowance", spec: slowToStart + `, "rollout": {"deadlineSeconds": 1}`,
		state: "FAILED", message: "stopped making progress", hint: "rollout.deadlineSeconds, now 1",
	},
}

const slowToStart = `"image": "app:sim-never-ready", "readinessProbe": {"tcpSocket": {"port": 80}, "initialDelaySeconds": 3600}`

func TestEachFaultExplainsItselfAndClears(t *testing.T) {
	s := newStack(t)
	s.kubectl("create", "service", "clusterip", "taken", "--tcp=1:1")
	id := func(i int) string { return fmt.Sprint("app", i) }
	for i, f := range faults {
		s.apply(id(i), `{"containerName": "web", `+f.spec+`}`)
	}
	for i, f := range faults {
		problem := s.reach(id(i), f.state, f.reason).GetProblems()[0]
		assert.Equal(t, f.container, problem.GetContainer(), f.name)
		// A probe's output can come after its problem.
		testkit.Eventually(t, func(c *assert.CollectT) {
			require.Contains(c, s.get(id(i)).GetStatus().GetProblems()[0].GetMessage(), f.message, f.name)
		})
		assert.Contains(t, problem.GetHint(), f.hint, f.name)
		if f.cure != nil {
			s.kubectl(f.cure...)
		} else {
			s.apply(id(i), `{"image": "app", "replicas": 1}`)
		}
	}
	for i := range faults {
		s.reach(id(i), "READY")
	}
}

func TestAdmissionDeniedShowsAndClears(t *testing.T) {
	s := newStack(t)
	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce=restricted")
	s.apply("web", `{"image": "app"}`)
	problem := s.reach("web", "PROGRESSING", "ADMISSION_DENIED").GetProblems()[0]
	require.Contains(t, problem.GetMessage(), "violates PodSecurity")
	require.Contains(t, problem.GetHint(), "securityContext")
	s.kubectl("label", "namespace", s.namespace, "pod-security.kubernetes.io/enforce-")
	s.reach("web", "READY")
}

func TestQuotaExceededShowsAtOnceAndClears(t *testing.T) {
	s := newStack(t)
	s.kubectl("create", "quota", "small", "--hard=pods=1")
	s.kubectl("wait", "quota/small", "--for=jsonpath={.status.hard.pods}=1")
	s.apply("web", `{"image": "app", "replicas": 3}`)
	require.Contains(t, s.reach("web", "PROGRESSING", "QUOTA_EXCEEDED").GetProblems()[0].GetMessage(), "exceeded quota: small")
	s.kubectl("patch", "quota", "small", "-p", `{"spec": {"hard": {"pods": 3}}}`)
	s.reach("web", "READY")

	s.kubectl("patch", "quota", "small", "-p", `{"spec": {"hard": {"pods": 9, "count/replicasets.apps": 1}}}`)
	s.kubectl("wait", "quota/small", "--for=jsonpath={.status.hard.pods}=9")
	s.patch("web", `{"image": "app:2"}`)
	require.Contains(t, s.reach("web", "PROGRESSING", "QUOTA_EXCEEDED").GetProblems()[0].GetMessage(), "replica set")
	s.kubectl("delete", "quota", "small")
	s.reach("web", "READY")
}

func TestClusterDisconnectedShowsAndClears(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.reconciler.Stop()
	require.Contains(t, s.reach("web", "UNKNOWN", "CLUSTER_DISCONNECTED").GetProblems()[0].GetMessage(), "cluster local")
	s.startReconciler()
	s.reach("web", "READY")
}

func TestFiftyPodsWithOneFaultAreOneProblem(t *testing.T) {
	s := newStack(t)
	s.apply("web", `{"image": "app:sim-unhealthy", "replicas": 50, "livenessProbe": `+quickProbe+`}`)
	s.kubectl("wait", "--for=create", "deployment/web", "--timeout=80s")
	s.kubectl("wait", "deployment/web", "--for=jsonpath={.status.replicas}=50", "--timeout=80s")
	s.reach("web", "FAILED", "PROBE_FAILING")
	s.requireQuiet()
	require.Equal(t, []string{"PROBE_FAILING"}, reasonsOf(s.wait("web", "", "FAILED")))
	s.remove("web", "")
}

func TestAnOlderRevisionsPodsAreNotBlamed(t *testing.T) {
	s := newStack(t)
	s.apply("web", `{"image": "app:sim-crash"}`)
	s.reach("web", "FAILED", "CRASH_LOOP")
	s.apply("web", `{`+slowToStart+`}`)
	s.settle()
	testkit.Eventually(t, func(c *assert.CollectT) {
		require.Contains(c, s.kubectl("get", "pods", "-o", "jsonpath={..waiting.reason}"), "CrashLoopBackOff")
	})
	s.reach("web", "PROGRESSING")
}

func TestNeitherAScaleNorAPauseHidesAFailure(t *testing.T) {
	s := newStack(t)
	// The deadline is long enough for a fresh start to be seen, if there were one.
	s.apply("web", `{`+slowToStart+`, "rollout": {"deadlineSeconds": 3}}`)
	s.reach("web", "FAILED", "DEADLINE_EXCEEDED")
	watch, err := kube.Watch(t.Context(), new(berthv1.AppServiceList), client.InNamespace(s.namespace))
	require.NoError(t, err)
	defer watch.Stop()

	s.call(http.MethodPost, "web:scale", `{"replicas": 4}`)
	s.kubectl("wait", "appservice/web", "--for=jsonpath={.status.replicas.current}=4", "--timeout=80s")
	s.call(http.MethodPost, "web:pause", "")
	s.call(http.MethodPost, "web:scale", `{"replicas": 5}`)
	s.reach("web", "FAILED", "DEADLINE_EXCEEDED", "PAUSED")
	s.call(http.MethodPost, "web:resume", "")
	s.kubectl("wait", "appservice/web", "--for=jsonpath={.status.replicas.current}=5", "--timeout=80s")

	for event := range watch.ResultChan() {
		require.IsType(t, new(berthv1.AppService), event.Object)
		app, _ := event.Object.(*berthv1.AppService)
		require.Equal(t, berthv1.Failed, app.Status.State)
		if app.Status.Replicas.Current == 5 {
			return
		}
	}
	t.Fatal("the watch ended early")
}
