package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const needsSecret = `"env": [{"name": "URL", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}}]`

func TestARolloutWaitsForMissingConfigWhileOldPodsServe(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app:1"}`)
	s.apply("web", `{"image": "app:2", `+needsSecret+`, "envFrom": [{"configMapRef": {"name": "settings"}}, {"secretRef": {"name": "x", "optional": true}}]}`)
	status := s.reach("web", "PROGRESSING", "MISSING_SECRET", "MISSING_CONFIG_MAP")
	require.Contains(t, status.GetProblems()[0].GetMessage(), "Secret db does not exist")
	require.Equal(t, "app:2", image(s.deployment("web")))
	require.EqualValues(t, 2, status.GetReplicas().GetAvailable())

	s.kubectl("create", "secret", "generic", "db", "--from-literal=other=x")
	s.kubectl("create", "configmap", "settings")
	require.Equal(t, "Secret db has no key url.", s.reach("web", "PROGRESSING", "MISSING_SECRET").GetProblems()[0].GetMessage())
	s.kubectl("patch", "secret", "db", "-p", `{"stringData": {"url": "x"}}`)
	s.reach("web", "READY")
}

func TestRecreateDoesNotStopPodsForOnesThatCannotStart(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app", "rollout": {"strategy": "Recreate"}}`)
	pods := s.podNames("web")
	s.patch("web", `{`+needsSecret+`}`)
	s.reach("web", "PROGRESSING", "MISSING_SECRET")
	s.settle()
	require.Equal(t, pods, s.podNames("web"))
	s.kubectl("create", "secret", "generic", "db", "--from-literal=url=x")
	s.ready("web")
}

func TestPodsRollWhenConfigDataChangesAndOnlyThen(t *testing.T) {
	s := newStack(t)
	s.kubectl("create", "secret", "generic", "db", "--from-literal=url=one")
	s.deploy("web", `{"image": "app", "restartOnConfigChange": true, `+needsSecret+`}`)
	s.deploy("other", `{"image": "app", `+needsSecret+`}`)

	s.kubectl("label", "secret", "db", "a=b")
	s.reconciler.Stop()
	s.startReconciler()
	s.kubectl("delete", "secret", "db")
	s.reach("web", "READY", "MISSING_SECRET")
	s.kubectl("create", "secret", "generic", "db", "--from-literal=url=one")
	s.reach("web", "READY")
	require.Equal(t, 1, s.replicaSets("web"))

	before := s.deployment("web").Spec.Template
	s.kubectl("patch", "secret", "db", "-p", `{"stringData": {"url": "two"}}`)
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.NotEqual(c, before, d.Spec.Template) })
	s.kubectl("rollout", "status", "deployment/web")
	s.requireQuiet()
	require.Equal(t, []int{2, 1}, []int{s.replicaSets("web"), s.replicaSets("other")})
}

func TestADependencyHoldsARolloutButNeverStopsAnApp(t *testing.T) {
	s := newStack(t)
	s.apply("web", `{"image": "app:1", "ports": [{"containerPort": 80}], "dependsOn": [{"appService": "db"}]}`)
	s.reach("web", "PROGRESSING", "DEPENDENCY_NOT_READY")
	absent[appsv1.Deployment](s, "web")
	s.deploy("db", `{"image": "db"}`)
	s.ready("web")

	s.remove("db", "")
	s.call(http.MethodPost, "web:scale", `{"replicas": 3}`)
	s.ready("web")
	s.kubectl("delete", "deployment", "web")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.EqualValues(c, 3, d.Status.AvailableReplicas) })

	s.patch("web", `{"image": "app:2"}`)
	s.reach("web", "PROGRESSING", "DEPENDENCY_NOT_READY")
	s.call(http.MethodPost, "web:scale", `{"replicas": 4}`)
	s.kubectl("delete", "service", "web")
	until(s, "web", func(*assert.CollectT, *corev1.Service) {})
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.EqualValues(c, 4, d.Status.AvailableReplicas) })
	s.kubectl("delete", "appservice", "web")
	s.requireQuiet()
	require.Equal(t, "app:1", image(s.deployment("web")))
	s.apply("db", `{"image": "db"}`)
	s.ready("web")

	s.deploy("single", `{"image": "app:1", "replicas": 1, "storage": [{"name": "data", "size": "1Gi", "mountPath": "/data"}], "dependsOn": [{"appService": "db"}]}`)
	s.patch("single", `{"image": "app:2"}`)
	s.ready("single")
	s.remove("db", "")
	s.call(http.MethodPost, "single:rollback", "")
	s.reach("single", "PROGRESSING", "DEPENDENCY_NOT_READY")
	s.call(http.MethodPost, "web:rollback", "")
	s.ready("web")
	require.Contains(t, image(s.deployment("web")), "app:1", "a rollback does not wait")
}

func TestARolloutWaitsForAnotherOperatorsResource(t *testing.T) {
	s := newServer(t)
	s.kubectlApply(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.cloud.example.com}
spec:
  group: cloud.example.com
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`)
	// kubectl fails at once on a CRD that has no conditions yet.
	s.kubectl("wait", "--for=jsonpath={.status.acceptedNames.kind}=Database", "crd/databases.cloud.example.com")
	s.kubectl("wait", "--for=condition=Established", "crd/databases.cloud.example.com")
	s.kubectl("create", "role", "databases", "--verb=get", "--resource=databases.cloud.example.com")
	s.kubectl("create", "rolebinding", "databases", "--role=databases", "--user="+reconcilerUser)
	s.startReconciler("--dependency-kinds", "Database.cloud.example.com")

	s.apply("web", `{"image": "app", "dependsOn": [{"resource": {"apiVersion": "v1", "kind": "Secret", "name": "orders"}}]}`)
	require.Contains(t, s.wait("web", "", "FAILED").GetProblems()[0].GetHint(), "--dependency-kinds")

	database := func(ready string) {
		s.kubectlApply(`
apiVersion: cloud.example.com/v1
kind: Database
metadata: {name: orders}
status: {conditions: [{type: Synced, status: "` + ready + `", message: provisioning}]}`)
	}
	database("False")
	s.apply("web", `{"image": "app", "dependsOn": [{"resource": {"apiVersion": "cloud.example.com/v1", "kind": "Database", "name": "orders", "condition": "Synced"}}]}`)
	require.Contains(t, s.reach("web", "PROGRESSING", "DEPENDENCY_NOT_READY").GetProblems()[0].GetMessage(), "provisioning")
	database("True")
	s.ready("web")
}
