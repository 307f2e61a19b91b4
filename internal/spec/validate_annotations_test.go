package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func TestAnnotationsThatKubernetesReads(t *testing.T) {
	const (
		ranges = "service.beta.kubernetes.io/load-balancer-source-ranges"
		hints  = "service.kubernetes.io/topology-aware-hints"

		port     = `, "ports": [{"containerPort": 80}]`
		balancer = port + `, "service": {"type": "LoadBalancer"}`
		autoMode = port + `, "service": {"annotations": {"service.kubernetes.io/topology-mode": "Auto"}}`
	)
	for name, c := range map[string]struct {
		key, value, spec string
		refused          bool
	}{
		"ranges on a load balancer":     {ranges, "192.0.2.0/24, 2001:db8::/32", balancer, false},
		"ranges on another Service":     {ranges, "192.0.2.0/24", port, true},
		"ranges with no Service":        {ranges, "any", "", false},
		"ranges that are overridden":    {ranges, "any", port + `, "service": {"type": "LoadBalancer", "annotations": {"` + ranges + `": ""}}`, false},
		"a range that is an address":    {ranges, "192.0.2.1/24", balancer, true},
		"hints that match the mode":     {hints, "Auto", autoMode, false},
		"hints that differ":             {hints, "Disabled", autoMode, true},
		"an Ingress class":              {"kubernetes.io/ingress.class", "a", port + `, "routes": [{"host": "a.com"}]`, true},
		"a storage class":               {"volume.beta.kubernetes.io/storage-class", "a", `, "storage": [{"name": "a", "size": "1Gi"}]`, true},
		"what an autoscaler would drop": {"autoscaling.alpha.kubernetes.io/metrics", "[]", "", true},
	} {
		t.Run(name, func(t *testing.T) {
			var want string
			if c.refused {
				want = fmt.Sprintf("annotations[%q]", c.key)
			}
			app := testkit.App(t, fmt.Sprintf(`{"annotations": {%q: %q}, "spec": {"image": "a"%s}}`, c.key, c.value, c.spec))
			require.Equal(t, want, strings.Join(blamed(t, spec.Validate(app)), " "))
		})
	}
	checkSpecs(t, map[string]string{
		`"service": {"annotations": {"` + ranges + `": ""}}` + port: `spec.service.annotations["` + ranges + `"]`,
	})
}
