package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func TestChangesThatKubernetesCannotMakeInPlace(t *testing.T) {
	const (
		port       = `"ports": [{"containerPort": 80}]`
		autoscaled = `"autoscaling": {"maxReplicas": 3}`
	)
	disk := func(fields string) string { return `"storage": [{"name": "data", ` + fields + `}]` }
	for name, c := range map[string]struct{ stored, applied, want string }{
		"keeps the selector":              {`"selector": {"app": "a"}`, `"selector": {"app": "a"}, ` + port, ""},
		"changes the selector":            {`"selector": {"app": "a"}`, `"selector": {"app": "b"}`, "spec.selector"},
		"drops the selector":              {`"selector": {"app": "a"}`, port, "spec.selector"},
		"turns headless":                  {port, port + `, "service": {"headless": true}`, "spec.service.headless"},
		"spells out the same name":        {port, port + `, "service": {"headless": true, "name": "web"}`, "spec.service.headless"},
		"turns headless by a new name":    {port, port + `, "service": {"headless": true, "name": "pods"}`, ""},
		"gains a headless Service":        {`"replicas": 1`, port + `, "service": {"headless": true}`, ""},
		"grows a disk":                    {disk(`"size": "1G"`), disk(`"size": "1Gi"`), ""},
		"shrinks a disk":                  {disk(`"size": "1Gi"`), disk(`"size": "1G"`), "spec.storage[0].size"},
		"changes a disk's class":          {disk(`"size": "1Gi"`), disk(`"size": "1Gi", "storageClass": "fast"`), "spec.storage[0].storageClass"},
		"adds a disk to a kept scale":     {`"replicas": 3`, disk(`"size": "1Gi"`), "spec.replicas"},
		"adds a disk to an autoscaler":    {autoscaled, disk(`"size": "1Gi"`), "spec.autoscaling"},
		"swaps the autoscaler for a disk": {autoscaled, disk(`"size": "1Gi"`) + `, "replicas": 1`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			stored := testkit.App(t, `{"name": "environments/dev/appServices/web", "spec": {"image": "a", `+c.stored+`}}`)
			next := spec.Apply(stored, testkit.App(t, `{"spec": {"image": "a", `+c.applied+`}}`))
			require.Equal(t, c.want, strings.Join(blamed(t, spec.Admit(stored, next)), " "))
		})
	}
}

func TestDroppingTheAutoscalerTakesACount(t *testing.T) {
	stored := testkit.App(t, `{"spec": {"image": "a", "autoscaling": {"maxReplicas": 3}}}`)
	require.Equal(t, []string{"spec.replicas"}, blamed(t, spec.Admit(stored, testkit.App(t, `{"spec": {"image": "a"}}`))))
	require.NoError(t, spec.Admit(stored, testkit.App(t, `{"spec": {"image": "a", "replicas": 3}}`)))
}
