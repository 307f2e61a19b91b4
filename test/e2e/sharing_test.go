package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/test/harness"
)

// admit registers a mutating webhook for one kind in the namespace, and waits
// until it is in force.
func admit[T any, P pointer[T]](s *stack, group, kind string, mutate func(P) error) {
	s.addWebhook(group, kind, mutating(mutate))
}

func mutating[T any, P pointer[T]](mutate func(P) error) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		object := P(new(T))
		if err := json.Unmarshal(request.Object.Raw, object); err != nil || object.GetName() == "probe" {
			return admission.Denied("the webhook is in force")
		}
		if err := mutate(object); err != nil {
			return admission.Denied(err.Error())
		}
		mutated, _ := json.Marshal(object)
		return admission.PatchResponseFromRaw(request.Object.Raw, mutated)
	})}
}

func (s *stack) addWebhook(group, kind string, handler http.Handler) {
	hook := httptest.NewTLSServer(handler)
	s.t.Cleanup(hook.Close)
	require.NoError(s.t, kube.Create(s.t.Context(), &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-" + strings.ToLower(kind)},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "platform.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig: admissionv1.WebhookClientConfig{
				URL: &hook.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw}),
			},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{strings.ToLower(kind) + "s"}},
			}},
		}},
	}))
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		output, _ := s.tryKubectl("create", "--dry-run=server", "-f", harness.File(s.t, "apiVersion: "+path.Join(group, "v1")+"\nkind: "+kind+"\nmetadata: {name: probe}"))
		require.Contains(c, output, "the webhook is in force")
	})
}

func TestWhatOthersOwnStaysWhileHandEditsAreUndone(t *testing.T) {
	s := newStack(t)
	admit(s, "apps", "Deployment", func(d *appsv1.Deployment) error {
		pod := &d.Spec.Template.Spec
		pod.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("250m")
		if !slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == "mesh" }) {
			pod.Containers = append(pod.Containers, corev1.Container{Name: "mesh", Image: "mesh"})
		}
		return nil
	})
	s.deploy("web", webSpec)
	s.requireQuiet()
	require.Len(t, s.pods("web")[0].Spec.Containers, 2)
	require.Equal(t, 1, s.replicaSets("web"))

	// A new AppService has no record of what was written, and must not mistake admission for drift.
	generation := s.deployment("web").Generation
	s.kubectl("delete", "appservice", "web")
	until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) { require.Equal(c, berthv1.Ready, app.Status.State) })
	require.Equal(t, generation, s.deployment("web").Generation)

	old := s.podNames("web")
	s.kubectl("rollout", "restart", "deployment/web")
	s.kubectl("rollout", "status", "deployment/web")
	s.requireQuiet()
	require.NotSubset(t, old, s.podNames("web")[:1])
	require.Equal(t, 2, s.replicaSets("web"))

	restarted := s.deployment("web").Spec.Template
	require.Contains(t, restarted.Annotations, "kubectl.kubernetes.io/restartedAt")
	s.kubectl("set", "env", "deployment/web", "-c", "web", "DEBUG=1")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.Equal(c, restarted, d.Spec.Template) })
	s.kubectl("rollout", "status", "deployment/web")
	s.reach("web", "READY")
	s.requireQuiet()
	require.Contains(t, s.kubectl("events", "--for", "appservice/web"), "put back spec.template.spec.containers[0].env")
}

func TestAWebhookThatOverrulesScaleAndLabelsIsNotFought(t *testing.T) {
	s := newStack(t)
	admit(s, "apps", "Deployment", func(d *appsv1.Deployment) error {
		d.Labels["team"], d.Spec.Replicas = "platform", new(min(max(*d.Spec.Replicas, 3), 6))
		return nil
	})
	s.call(http.MethodPut, "web", `{"labels": {"team": "shop"}, "spec": `+webSpec+`}`)
	require.EqualValues(t, 3, s.ready("web").GetReplicas().GetReady())
	s.requireQuiet()

	s.kubectl("scale", "deployment", "web", "--replicas=6")
	until(s, "web", func(c *assert.CollectT, d *appsv1.Deployment) { require.EqualValues(c, 3, *d.Spec.Replicas) })

	s.patch("web", `{"replicas": 9}`)
	require.Equal(t, []string{"ADMISSION_DENIED"}, reasonsOf(s.wait("web", "", "FAILED")))
}

func TestAnAppServiceThatAdmissionAltersSaysSo(t *testing.T) {
	s := newStack(t)
	admit(s, "berth.dev", "AppService", func(app *berthv1.AppService) error {
		app.Spec.Image = "mirror/app"
		return nil
	})
	s.apply("web", webSpec)
	require.Equal(t, []string{"ADMISSION_DENIED"}, reasonsOf(s.wait("web", "", "FAILED")))
	s.settle()
	absent[appsv1.Deployment](s, "web")
	s.remove("web", "")
}

func TestAWebhooksRefusalIsReported(t *testing.T) {
	s := newStack(t)
	admit(s, "apps", "Deployment", func(d *appsv1.Deployment) error {
		if image(d) == "forbidden" {
			return assert.AnError
		}
		return nil
	})
	s.deploy("web", webSpec)
	s.patch("web", `{"image": "forbidden"}`)
	require.Equal(t, []string{"ADMISSION_DENIED"}, reasonsOf(s.wait("web", "", "FAILED")))
	s.deploy("web", webSpec)
}

const fullSpec = `{"image": "app", "autoscaling": {"maxReplicas": 4}, "resources": {"requests": {"cpu": "10m"}},
	"ports": [{"name": "http", "containerPort": 80}], "routes": [{"host": "a.example.com"}],
	"files": [{"path": "/etc/app.conf", "content": "a"}], "jobs": [{"name": "tidy", "schedule": "0 0 1 1 *", "args": ["tidy"]}]}`

func TestHandEditsOfEveryKindArePutBack(t *testing.T) {
	s := newStack(t)
	s.deploy("web", fullSpec)
	for object, patch := range map[string]string{
		"service/web":             `{"ports": [{"name": "http", "port": 81}], "type": "NodePort", "sessionAffinity": "ClientIP"}`,
		"hpa/web":                 `{"maxReplicas": 40, "behavior": {"scaleDown": {"selectPolicy": "Disabled"}}}`,
		"poddisruptionbudget/web": `{"maxUnavailable": 0}`,
		"ingress/web":             `{"tls": [{"secretName": "x"}]}`,
		"cronjob/web-tidy":        `{"suspend": true, "startingDeadlineSeconds": 5}`,
	} {
		// For the Service this includes its cluster IP.
		original := s.kubectl("get", object, "-o", "jsonpath={.metadata.uid}{.spec}")
		s.kubectl("patch", object, "--type=merge", "-p", `{"spec": `+patch+`}`)
		testkit.Eventually(t, func(c *assert.CollectT) {
			now, _ := s.tryKubectl("get", object, "-o", "jsonpath={.metadata.uid}{.spec}")
			require.Equal(c, original, now)
		})
	}
	s.requireQuiet()
}

func TestSomeoneElsesObjectIsNeitherChangedNorDeleted(t *testing.T) {
	s := newStack(t)
	for object, create := range map[string]string{
		"deployment/web":   "create deployment web --image=theirs",
		"service/web":      "create service clusterip web --tcp=1:1",
		"hpa/web":          "autoscale deployment other --name=web --max=3",
		"ingress/web":      "create ingress web --rule=b.example.com/=x:1",
		"cronjob/web-tidy": "create cronjob web-tidy --image=theirs --schedule=@yearly",
	} {
		s.kubectl("create", "deployment", "other", "--image=theirs")
		s.kubectl(strings.Fields(create)...)
		const identity = "jsonpath={.metadata.uid}{.metadata.labels}{.metadata.ownerReferences}{.spec}"
		original := s.kubectl("get", object, "-o", identity)

		s.apply("web", fullSpec)
		require.Equal(t, []string{"NAME_CONFLICT"}, reasonsOf(s.wait("web", "", "FAILED")), object)
		s.remove("web", "")
		require.Equal(t, original, s.kubectl("get", object, "-o", identity))
		s.kubectl("delete", object, "deployment/other")
	}

	s.kubectlApply(plainResource)
	s.apply("web", fullSpec)
	require.Equal(t, []string{"NAME_CONFLICT"}, reasonsOf(s.wait("web", "", "FAILED")))
	s.kubectl("delete", "appservice", "web")
	s.reach("web", "READY")
}

func TestTheLongestIDWorksForEveryChild(t *testing.T) {
	s := newStack(t)
	long := strings.Repeat("a", 62)
	for _, id := range []string{long + "x", long + "y"} {
		s.deploy(id, `{"image": "app", "ports": [{"containerPort": 80}], "routes": [{"host": "`+id+`.example.com"}],
			"files": [{"path": "/a"}], "storage": [{"name": "`+id+`", "size": "1Gi"}], "jobs": [{"name": "`+id+`", "schedule": "@yearly", "args": ["a"]}]}`)
	}
	require.Len(t, strings.Fields(s.kubectl("get", "cronjobs,pvc", "-o", "name")), 4)
	s.server.Call(http.MethodPut, apps+"/"+long+"xy", `{"spec": {"image": "app"}}`).Failed(t, http.StatusBadRequest, "INVALID_FIELD", "appServiceId")
}

// Istio, Linkerd and the Vertical Pod Autoscaler change pods as they are admitted. Reloader changes the Deployment.
func TestAMeshAVerticalAutoscalerAndReloaderAreNotFought(t *testing.T) {
	s := newStack(t)
	admit(s, "", "Pod", func(pod *corev1.Pod) error {
		if pod.ResourceVersion == "" {
			pod.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("250m")
			pod.Spec.Containers = slices.Insert(pod.Spec.Containers, 0, corev1.Container{Name: "linkerd-proxy", Image: "proxy"})
			pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{Name: "istio-init", Image: "proxy"})
		}
		return nil
	})
	require.Equal(t, controlPlane.Digest("nginx:1.27"), s.deploy("web", webSpec).GetImageDigest())
	s.kubectl("set", "env", "deployment/web", "STAKATER_DB_SECRET=1f2e")
	s.kubectl("rollout", "status", "deployment/web")
	s.requireQuiet()
	require.Equal(t, 2, s.replicaSets("web"))
	require.Equal(t, "STAKATER_DB_SECRET", s.deployment("web").Spec.Template.Spec.Containers[0].Env[1].Name)
	require.Empty(t, s.reach("web", "READY").GetRepairs())
}
