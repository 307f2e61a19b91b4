package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// shopManifests are what a team runs before it has Berth.
const shopManifests = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: shop, tier: front}}
  template:
    metadata: {labels: {app: shop, tier: front, team: a}}
    spec:
      containers:
        - {name: proxy, image: "proxy:1"}
        - name: server
          image: shop:1
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {port: http}}
          envFrom: [{configMapRef: {name: settings}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  type: LoadBalancer
  selector: {app: shop}
  sessionAffinity: ClientIP
  externalTrafficPolicy: Local
  loadBalancerSourceRanges: [192.0.2.0/24]
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: simulated
  rules:
    - host: shop.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}]}
`

// shopSpec says the same, and lacks its closing brace.
const shopSpec = `{"adopt": true, "image": "shop:1", "containerName": "server",
	"selector": {"app": "shop", "tier": "front"}, "podLabels": {"team": "a"},
	"sidecars": [{"name": "proxy", "image": "proxy:1"}], "readinessProbe": {"httpGet": {"port": "http"}},
	"envFrom": [{"configMapRef": {"name": "settings"}}], "restartOnConfigChange": true,
	"ports": [{"name": "http", "containerPort": 8080, "servicePort": 80}], "service": {"name": "shop", "type": "LoadBalancer"},
	"routes": [{"host": "shop.example.com"}]`

func newShop(t *testing.T) *stack {
	s := newStack(t)
	s.patchEnvironment(`{"policy": {"allowAdopt": true}}`)
	s.kubectlApply(shopManifests)
	s.kubectl("rollout", "status", "deployment/web")
	return s
}

// shop describes what adoption must not change.
func (s *stack) shop() string {
	return s.kubectl("get", "deployment/web", "service/shop", "ingress/web", "-o", "jsonpath={.items[*].metadata.uid}{.items[*].spec}") + s.shopPods()
}

func (s *stack) shopPods() string { return s.kubectl("get", "pods", "-l", "app=shop", "-o", "name") }

func TestAdoptionRestartsNothingUntilTheSpecCallsForIt(t *testing.T) {
	s := newShop(t)
	before := s.shop()
	s.deploy("web", shopSpec+`}`)
	s.requireQuiet()
	require.Equal(t, before, s.shop())
	require.Equal(t, "web", read[corev1.Service](s, "shop").OwnerReferences[0].Name)
	until(s, "web", func(c *assert.CollectT, b *policyv1.PodDisruptionBudget) {
		require.EqualValues(c, 3, b.Status.ExpectedPods)
	})
	// The selector also finds a canary, which two budgets would keep from being evicted.
	s.kubectl("run", "canary", "--image=shop:2", "--labels=app=shop,tier=front,track=canary")
	s.kubectl("create", "poddisruptionbudget", "canary", "--selector=track=canary", "--max-unavailable=1")
	absent[policyv1.PodDisruptionBudget](s, "web")
	s.kubectl("delete", "pod/canary", "--now")
	s.kubectl("delete", "poddisruptionbudget/canary")
	s.kubectl("wait", "--for=create", "poddisruptionbudget/web", "--timeout=80s")

	s.patch("web", `{"adopt": null}`)
	s.ready("web")
	s.kubectl("delete", "appservice", "web")
	until(s, "web", func(c *assert.CollectT, app *berthv1.AppService) { require.Equal(c, berthv1.Ready, app.Status.State) })
	s.kubectl("annotate", "deployment", "web", "berth.dev/adopted-")
	s.requireRepairs("AppService/web", "Deployment/web metadata.annotations.berth.dev/adopted")
	s.kubectl("delete", "configmap", "settings")
	s.reach("web", "READY", "MISSING_CONFIG_MAP")
	s.kubectl("create", "configmap", "settings")
	s.reach("web", "READY")
	require.Equal(t, before, s.shop())

	// Undoing a first rollout that fails returns to the pods that still serve.
	s.patch("web", `{"image": "shop:sim-crash"}`)
	s.reach("web", "FAILED", "CRASH_LOOP")
	s.patch("web", `{"image": "shop:1", "rollout": {"minReadySeconds": 0}}`)
	s.ready("web")
	testkit.Eventually(t, func(c *assert.CollectT) { require.Equal(c, before, s.shop()) })

	for _, image := range []string{"shop:2", "shop:1"} {
		s.patch("web", `{"image": "`+image+`", "podLabels": null}`)
		s.ready("web")
		require.Len(t, s.pods("web"), 3)
		require.NotEmpty(t, s.pods("web")[0].Spec.TopologySpreadConstraints)
		require.NotContains(t, s.pods("web")[0].Labels, "team")
	}
	until(s, "web", func(c *assert.CollectT, b *policyv1.PodDisruptionBudget) {
		require.Equal(c, map[string]string{berthv1.LabelApp: "web"}, b.Spec.Selector.MatchLabels)
	})
}

func TestAnOrphanedAppRunsOnAndCanBeAdoptedAgain(t *testing.T) {
	s := newShop(t)
	before := s.shop()
	s.deploy("web", shopSpec+`}`)
	s.remove("web", "orphan=true")
	require.Equal(t, before, s.shop())
	require.NotContains(t, s.kubectl("get", "deployment/web", "service/shop", "ingress/web", "-o", "jsonpath={.items[*].metadata['labels','annotations','ownerReferences']}"), "berth.dev")

	s.deploy("own", fullSpec)
	s.call(http.MethodPost, "own:restart", "")
	s.ready("own")
	s.remove("own", "orphan=true")
	pods := s.podNames("own")
	s.deploy("own", `{"adopt": true, `+fullSpec[1:])
	require.Equal(t, pods, s.podNames("own"))
	require.Len(t, strings.Fields(s.kubectl("get", "deployments,services,hpa,pdb,ingresses,cronjobs,configmaps", "-l", berthv1.LabelApp+"=own", "-o", "name")), 7)
}

func TestAnAdoptedServicesSettingsHoldWheneverTheSpecLeavesThemOut(t *testing.T) {
	s := newShop(t)
	settings := func() string {
		return s.kubectl("get", "service/shop", "-o", "jsonpath={.spec['sessionAffinity','externalTrafficPolicy','loadBalancerSourceRanges']}")
	}
	s.deploy("web", shopSpec+`}`)
	require.Equal(t, `ClientIP Local ["192.0.2.0/24"]`, settings())
	s.patch("web", `{"service": {"sessionAffinity": "None", "loadBalancerSourceRanges": ["198.51.100.0/24"]}}`)
	s.ready("web")
	require.Equal(t, `None Local ["198.51.100.0/24"]`, settings())
	s.call(http.MethodPost, "web:rollback", "")
	s.ready("web")
	require.Equal(t, `ClientIP Local ["192.0.2.0/24"]`, settings())
}

func TestAnAdoptedServiceKeepsItsTargetByNumberUntilThatChanges(t *testing.T) {
	s := newShop(t)
	s.kubectl("patch", "service", "shop", "-p", `{"spec": {"ports": [{"port": 80, "targetPort": 8080}]}}`)
	before := s.shop()
	s.deploy("web", shopSpec+`}`)
	require.Equal(t, before, s.shop())
	for _, number := range []string{"9090", "8080"} {
		s.patch("web", `{"ports": [{"name": "http", "containerPort": `+number+`, "servicePort": 80}]}`)
		s.ready("web")
		require.Equal(t, "http", read[corev1.Service](s, "shop").Spec.Ports[0].TargetPort.String())
	}
}

func TestAnAdoptedAutoscalerKeepsItsCountAndItsBehaviour(t *testing.T) {
	s := newShop(t)
	s.kubectl("autoscale", "deployment", "web", "--min=2", "--max=9")
	s.kubectl("patch", "hpa", "web", "-p", `{"spec": {"behavior": {"scaleDown": {"selectPolicy": "Disabled"}}}}`)
	before, autoscaler := s.shop(), read[autoscalingv2.HorizontalPodAutoscaler](s, "web")
	require.Equal(t, []string{"AUTOSCALING_INACTIVE"}, reasonsOf(s.deploy("web", shopSpec+`, "autoscaling": {"maxReplicas": 9}}`)), "its pods have no requests")
	require.Equal(t, before, s.shop())
	adopted := read[autoscalingv2.HorizontalPodAutoscaler](s, "web")
	require.Equal(t, []any{autoscaler.UID, autoscaler.Spec}, []any{adopted.UID, adopted.Spec})
	require.NotEmpty(t, adopted.OwnerReferences)
}

func TestAdoptedPodsAreDiagnosedAndThoseThatDifferAreRolled(t *testing.T) {
	s := newShop(t)
	s.kubectl("set", "image", "deployment/web", "server=shop:sim-oom")
	s.apply("web", strings.Replace(shopSpec, "shop:1", "shop:sim-oom", 1)+`}`)
	s.reach("web", "FAILED", "OUT_OF_MEMORY")
	require.Empty(t, s.pods("web"), "none has Berth's label")

	s.remove("web", "orphan=true")
	s.deploy("web", strings.Replace(shopSpec, "shop:1", "shop:2", 1)+`}`)
	require.Len(t, s.pods("web"), 3)
}

func TestAdoptionRefusesWhatIsAnothersOrDoesNotFit(t *testing.T) {
	s := newShop(t)
	s.deploy("other", `{"image": "app", "ports": [{"containerPort": 80}]}`)
	owner := string(read[corev1.ConfigMap](s, "settings").UID)
	for _, c := range []struct{ object, edit, undo, from, to, message, hint string }{
		{
			from: `"app": "shop", "tier": "front"`, to: `"app": "shop"`,
			message: "selects its pods by app=shop,tier=front, the app by app=shop", hint: `selector {"app":"shop","tier":"front"}`,
		},
		{from: `"name": "shop"`, to: `"name": "other"`, message: "Service other belongs to app other", hint: "orphan"},
		{from: `"type": "LoadBalancer"`, to: `"headless": true`, message: "cluster IP", hint: "service.headless false"},
		{from: `"name": "shop"`, to: `"name": "new"`, message: "Ingress web also routes", hint: "routes"},
		{
			object: "service/shop", edit: `{"spec": {"selector": {"app": "blog"}}}`, undo: `{"spec": {"selector": {"app": "shop"}}}`,
			message: "does not select this app's pods", hint: "podLabels",
		},
		{
			object: "service/shop", edit: `{"metadata": {"annotations": {"meta.helm.sh/release-name": "shop"}}}`, undo: `{"metadata": {"annotations": null}}`,
			message: "managed by Helm", hint: "meta.helm.sh/release-name",
		},
		{
			object: "deployment/web", undo: `{"metadata": {"ownerReferences": null}}`,
			edit:    `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "settings", "uid": "` + owner + `", "controller": true}]}}`,
			message: "controlled by ConfigMap settings", hint: "release",
		},
	} {
		patch := func(body string) {
			if c.object != "" {
				s.kubectl("patch", c.object, "--type=merge", "-p", body)
			}
		}
		patch(c.edit)
		s.apply("web", strings.Replace(shopSpec, c.from, c.to, 1)+`}`)
		problem := s.wait("web", "", "FAILED").GetProblems()[0]
		require.Equal(t, "NAME_CONFLICT", problem.GetReason())
		assert.Contains(t, problem.GetMessage(), c.message)
		assert.Contains(t, problem.GetHint(), c.hint)
		require.NotContains(t, read[appsv1.Deployment](s, "web").Labels, berthv1.LabelApp, "nothing may be adopted unless all is")
		s.remove("web", "")
		patch(c.undo)
	}
	require.Len(t, strings.Fields(s.shopPods()), 3)
}
