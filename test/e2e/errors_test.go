package e2e

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/test/harness/chart"
)

// failWrites has a webhook break on the objects of one kind that mention a word.
func (s *stack) failWrites(group, kind, word string) {
	allow := mutating(func(*unstructured.Unstructured) error { return nil })
	s.addWebhook(group, kind, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(word)) {
			http.Error(w, "out of order", http.StatusInternalServerError)
			return
		}
		allow.ServeHTTP(w, r)
	}))
}

// awaitMetrics waits until the reconciler at an address has a line for each pattern.
func (s *stack) awaitMetrics(address string, patterns ...string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		page := testkit.Call(s.t, http.MethodGet, "http://"+address+"/metrics", "").Body
		for _, pattern := range patterns {
			require.Regexp(c, `(?m)^`+pattern+`$`, page)
		}
	})
}

func TestAnAppThatKeepsFailingStallsAloneAndRecoversOnAChange(t *testing.T) {
	s, metrics := newServer(t), chart.FreeAddress()
	s.startReconciler("--metrics-listen", metrics)
	s.failWrites("berth.dev", "AppService", "stops-the-mirror")
	s.failWrites("apps", "Deployment", "stops-the-workload")
	doomed := []string{"mirror", "workload"}
	for _, id := range doomed {
		s.apply(id, `{"image": "stops-the-`+id+`"}`)
	}
	s.deploy("web", webSpec)
	s.kubectl("scale", "deployment", "web", "--replicas=1")
	s.requireRepairs("Deployment/web spec.replicas")

	const cause = `failed calling webhook "platform.example.com"`
	for _, id := range doomed {
		require.Contains(t, s.reach(id, "FAILED", "STALLED").GetProblems()[0].GetMessage(), cause)
		s.reconciler.Await(`"an app has stalled.*"app":"` + s.namespace + "/" + id + `"`)
		s.awaitMetrics(metrics, `berth_retries_total\{class="transient",queue="`+id+`"\} [1-4]\d`, `berth_queue_depth\{queue="`+id+`"\} 0`)
		testkit.Eventually(t, func(c *assert.CollectT) {
			require.Contains(c, s.kubectl("get", "events", "--field-selector=reason=Stalled,involvedObject.name="+id), cause)
		})
	}
	stalled := meta.FindStatusCondition(read[berthv1.AppService](s, "workload").Status.Conditions, berthv1.ConditionStalled)
	require.Contains(t, stalled.Message, cause)
	s.awaitMetrics(metrics, `berth_stalled_apps 2`, `berth_drift_repairs_total\{kind="Deployment"\} 1`)

	s.deploy("mirror", `{"image": "app"}`)
	s.deploy("workload", `{"image": "app"}`)
	s.awaitMetrics(metrics, `berth_stalled_apps 0`)
}

func TestAnInvalidSpecIsReportedAndNotSentAgain(t *testing.T) {
	s := newStack(t)
	// Only the API server knows the range of node ports.
	s.apply("web", `{"image": "app", "service": {"type": "NodePort"}, "ports": [{"containerPort": 80, "nodePort": 40000}]}`)
	require.Contains(t, s.reach("web", "FAILED", "INVALID_SPEC").GetProblems()[0].GetMessage(), "nodePort")
	s.kubectl("rollout", "status", "deployment/web")
	s.requireQuiet()
	require.Equal(t, 1, strings.Count(strings.Join(s.writes(), "\n"), "/services"))
	s.deploy("web", `{"image": "app", "ports": [{"containerPort": 80}]}`)
}

func TestAResourceThatGoCannotHoldStopsNoOther(t *testing.T) {
	s := newServer(t)
	const tooLarge = `{"spec": {"rollout": {"maxSurge": 99999999999}}}`
	s.kubectlApply(strings.Replace(plainResource, "name: web", "name: odd", 1))
	s.kubectl("patch", "appservice", "odd", "--type=merge", "-p", tooLarge)
	s.startReconciler()
	s.deploy("web", webSpec)
	status := until(s, "odd", func(c *assert.CollectT, app *berthv1.AppService) { require.Equal(c, berthv1.Failed, app.Status.State) }).Status
	require.Equal(t, reason.InvalidSpec, status.Problems[0].Reason)
	require.Regexp(t, `spec.rollout.*99999999999`, status.Problems[0].Message)
	absent[appsv1.Deployment](s, "odd")

	// Dropping what cannot be read leaves the mirrored spec, but the edit must go too.
	s.kubectl("patch", "appservice", "web", "--type=merge", "-p", tooLarge)
	testkit.Eventually(t, func(c *assert.CollectT) { require.Empty(c, read[berthv1.AppService](s, "web").Unreadable) })
	s.reach("web", "READY")

	s.kubectl("delete", "appservice", "odd")
}

func TestAnAppIsReadySoonAfterItsNodePortComesFree(t *testing.T) {
	s := newStack(t)
	s.kubectl("create", "service", "nodeport", "theirs", "--tcp=80:80", "--node-port=30033")
	s.apply("web", `{"image": "app", "service": {"type": "NodePort"}, "ports": [{"containerPort": 80, "nodePort": 30033}]}`)
	require.Contains(t, s.reach("web", "FAILED", "INVALID_SPEC").GetProblems()[0].GetMessage(), "already allocated")
	s.kubectl("delete", "service", "theirs")
	s.reach("web", "READY")
}

func TestAQuantityThatWouldTakeHoursToParseStopsNoOtherApp(t *testing.T) {
	s := newStack(t)
	for name, field := range map[string]string{
		"limit": `resources: {limits: {cpu: "1e-999999999"}}`, "patch": `podPatch: {overhead: {cpu: "1e-999999999"}}`,
	} {
		s.kubectlApply("{apiVersion: berth.dev/v1, kind: AppService, metadata: {name: " + name + "}, spec: {image: app, " + field + "}}")
		s.kubectl("wait", "appservice/"+name, "--for=jsonpath={.status.problems[0].reason}=INVALID_SPEC", "--timeout=80s")
	}
	s.deploy("web", webSpec)
	s.kubectl("delete", "appservice", "limit", "patch")
}
