package render_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
)

func TestASilentSpecGetsSafeDefaultsAndANamedValueWins(t *testing.T) {
	const web = "ports: [{containerPort: 53, protocol: UDP}, {containerPort: 9, expose: false}, {containerPort: 80}], "
	for spec, want := range map[string]string{
		``:                                       "listen 0, drain 0, grace 30, soak 10, unavailable 0",
		web:                                      "listen 80, drain 5, grace 35, soak 10, unavailable 0",
		web + `service: {enabled: false}`:        "listen 0, drain 0, grace 30, soak 10, unavailable 0",
		web + `readinessProbe: {}`:               "listen 0, drain 5, grace 35, soak 10, unavailable 0",
		web + `rollout: {readyWhen: Started}`:    "listen 0, drain 5, grace 35, soak 10, unavailable 0",
		web + `rollout: {drainSeconds: 0}`:       "listen 80, drain 0, grace 30, soak 10, unavailable 0",
		web + `lifecycle: {preStop: {exec: {}}}`: "listen 80, drain 0, grace 30, soak 10, unavailable 0",
		web + `control: {routing: {drainSeconds: 20}}, terminationGracePeriodSeconds: 1`: "listen 80, drain 20, grace 21, soak 10, unavailable 0",
		`rollout: {minReadySeconds: 0, maxUnavailable: 1}`:                               "listen 0, drain 0, grace 30, soak 0, unavailable 1",
		`rollout: {maxSurge: 0%, deadlineSeconds: 5}`:                                    "listen 0, drain 0, grace 30, soak 4, unavailable <nil>",
	} {
		app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
		require.NoError(t, yaml.UnmarshalStrict([]byte("{image: app, "+spec+"}"), &app.Spec))
		objects, err := render.Objects(app)
		require.NoError(t, err)
		render.DefaultOptions(app).AddTo(app, objects...)

		d := child.First[*appsv1.Deployment](objects).Spec
		pod := d.Template.Spec
		var listen, drain int64
		if probe := pod.Containers[0].StartupProbe; render.IsListenCheck(probe) {
			listen = int64(probe.TCPSocket.Port.IntVal)
		}
		if hooks := pod.Containers[0].Lifecycle; hooks != nil && hooks.PreStop.Sleep != nil {
			drain = hooks.PreStop.Sleep.Seconds
		}
		assert.Equal(t, want, fmt.Sprintf("listen %d, drain %d, grace %d, soak %d, unavailable %s", listen, drain,
			ptr.Deref(pod.TerminationGracePeriodSeconds, 30), d.MinReadySeconds, d.Strategy.RollingUpdate.MaxUnavailable), spec)
	}
}
