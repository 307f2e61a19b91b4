package spec_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func TestChangesThatKubernetesCannotMakeInPlace(t *testing.T) {
	const (
		port       = `"ports": [{"containerPort": 80}]`
		autoscaled = `"autoscaling": {"maxReplicas": 3}`
	)
	disk := func(fields string) string { return `"storage": [{"name": "data", ` + fields + `}]` }
	nodePort := func(number, service string) string {
		return `"ports": [{"containerPort": 80, "nodePort": ` + number + `}], "service": {"type": "NodePort", "name": "` + service + `"}`
	}
	for name, c := range map[string]struct{ stored, applied, want string }{
		"keeps the selector":              {`"selector": {"app": "a"}`, `"selector": {"app": "a"}, ` + port, ""},
		"changes the selector":            {`"selector": {"app": "a"}`, `"selector": {"app": "b"}`, "spec.selector"},
		"drops the selector":              {`"selector": {"app": "a"}`, port, "spec.selector"},
		"turns headless":                  {port, port + `, "service": {"headless": true}`, "spec.service.headless"},
		"spells out the same name":        {port, port + `, "service": {"headless": true, "name": "web"}`, "spec.service.headless"},
		"turns headless by a new name":    {port, port + `, "service": {"headless": true, "name": "pods"}`, ""},
		"renames and keeps a node port":   {nodePort("30080", "a"), nodePort("30080", "b"), "spec.ports[0].nodePort"},
		"renames with another node port":  {nodePort("30080", "a"), nodePort("30081", "b"), ""},
		"keeps a name and a node port":    {nodePort("30080", "a"), nodePort("30080", "a"), ""},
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
			require.Equal(t, c.want, strings.Join(blamed(t, spec.Admit(stored, next, nil)), " "))
		})
	}
}

func TestDroppingTheAutoscalerTakesACount(t *testing.T) {
	stored := testkit.App(t, `{"spec": {"image": "a", "autoscaling": {"maxReplicas": 3}}}`)
	require.Equal(t, []string{"spec.replicas"}, blamed(t, spec.Admit(stored, testkit.App(t, `{"spec": {"image": "a"}}`), nil)))
	require.NoError(t, spec.Admit(stored, testkit.App(t, `{"spec": {"image": "a", "replicas": 3}}`), nil))
}

func TestAWriteThatTheClusterRefusedNeverBlocksTheWayBack(t *testing.T) {
	const (
		port80, port81 = `"ports": [{"containerPort": 80}]`, `"ports": [{"containerPort": 81, "servicePort": 80}]`
		headless       = port80 + `, "service": {"headless": true}`
		failed         = `"readyGeneration": 1`
		ready          = `"readyGeneration": 2`
		notResized     = ready + `, "problems": [{"reason": "STORAGE_NOT_RESIZED"}]`
		noClaim        = failed + `, "problems": [{"reason": "QUOTA_EXCEEDED", "message": "persistentvolumeclaims \"web-data\" is forbidden"}]`
		noPod          = failed + `, "problems": [{"reason": "QUOTA_EXCEEDED", "message": "pods \"web-1\" is forbidden"}]`
	)
	disk := func(size, class string) string {
		return `"storage": [{"name": "data", "size": "` + size + `", "storageClass": "` + class + `"}]`
	}
	for name, c := range map[string]struct{ lastReady, stored, status, applied, want string }{
		"back to the port that serves":  {port80, port81, failed, port80, ""},
		"on to a third port":            {port80, port81, failed, `"ports": [{"containerPort": 82, "servicePort": 80}]`, "spec.ports[0].containerPort"},
		"from a port that serves":       {port80, port81, ready, port80, "spec.ports[0].containerPort"},
		"back to a Service's address":   {port80, headless, failed, port80, ""},
		"from a live headless Service":  {port80, headless, ready, port80, "spec.service.headless"},
		"back to the size that ran":     {disk("1Gi", "a"), disk("9Gi", "a"), failed, disk("1Gi", "a"), ""},
		"below the size that ran":       {disk("2Gi", "a"), disk("9Gi", "a"), failed, disk("1Gi", "a"), "spec.storage[0].size"},
		"from a size it never had":      {disk("9Gi", "a"), disk("9Gi", "a"), notResized, disk("1Gi", "a"), ""},
		"to another class as well":      {disk("9Gi", "a"), disk("9Gi", "a"), notResized, disk("1Gi", "b"), "spec.storage[0].storageClass"},
		"back to the class that ran":    {disk("1Gi", "a"), disk("1Gi", "b"), failed, disk("1Gi", "a"), ""},
		"from a claim that was refused": {port80, disk("9Gi", "a"), noClaim, disk("1Gi", "b"), ""},
		"from a claim that was made":    {port80, disk("9Gi", "a"), noPod, disk("1Gi", "b"), "spec.storage[0].size spec.storage[0].storageClass"},
	} {
		app := func(fields string) *pb.AppService { return testkit.App(t, `{"spec": {"image": "a", `+fields+`}}`) }
		stored := testkit.App(t, `{"rolloutGeneration": 2, "status": {`+c.status+`}, "spec": {"image": "a", `+c.stored+`}}`)
		err := spec.Admit(stored, spec.Apply(stored, app(c.applied)), app(c.lastReady).GetSpec())
		require.Equal(t, c.want, strings.Join(blamed(t, err), " "), name)
	}
}
