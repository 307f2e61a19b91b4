package quota_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/quota"
	"berth.dev/berth/internal/testkit"
)

func cores(cpu string) string { return `"resources": {"requests": {"cpu": "` + cpu + `"}}` }

func app(t *testing.T, fields string) *pb.AppService {
	if fields == "" {
		return nil
	}
	return testkit.App(t, `{"spec": {`+fields+`}, "status": {"state": "READY"}}`)
}

func TestATasksRefusalNamesTheSidecarAsTheSpecHasIt(t *testing.T) {
	s := app(t, cores("1")+`, "initContainers": [{"name": "setup"}, {"name": "proxy", "restartPolicy": "Always"}]`).GetSpec()
	err := quota.CheckTask(&pb.Quota{Cpu: structpb.NewNumberValue(4)}, quota.Amount{}, s, s.GetResources())
	require.ErrorContains(t, err, "spec.initContainers[1].resources")
	require.NotContains(t, err.Error(), "initContainers[0]")
}

func TestAnAppCountsAtItsLargestScale(t *testing.T) {
	for fields, cpu := range map[string]string{
		cores("100m"): "200m",
		cores("100m") + `, "autoscaling": {"minReplicas": 1, "maxReplicas": 30}`:                                          "3",
		`"replicas": 3, "resources": {"limits": {"cpu": 2}}`:                                                              "6",
		cores("1") + `, "sidecars": [{` + cores("500m") + `}]`:                                                            "3",
		cores("1") + `, "initContainers": [{` + cores("500m") + `}]`:                                                      "2",
		cores("1") + `, "initContainers": [{"restartPolicy": "Always", ` + cores("1") + `}, {` + cores("3") + `}]`:        "8",
		cores("1") + `, "replicas": 0, "jobs": [{}, {` + cores("4") + `}, {"suspend": true}]`:                             "5",
		cores("1") + `, "replicas": 0, "jobs": [{}], "initContainers": [{"restartPolicy": "Always", ` + cores("1") + `}]`: "2",
		cores("1") + `, "replicas": 0, "jobs": [{}], "initContainers": [{` + cores("9") + `}]`:                            "1",
		cores("1") + `, "preDeploy": {` + cores("4") + `}`:                                                                "6",
		cores("1") + `, "replicas": 8, "rollout": {"canary": {"steps": [{"percent": 20}]}}`:                               "10",
		cores("8P") + `, "replicas": 2147483647, "jobs": [{}]`:                                                            "9223372036854775807m",
	} {
		require.Equal(t, cpu, quota.Of(app(t, fields)).Usage().GetCpu(), fields)
	}
	disks := app(t, `"resources": {"requests": {"memory": "512Mi"}}, "storage": [{"size": "1Gi"}, {"size": "2Gi"}]`)
	testkit.EqualProto(t, &pb.Usage{Cpu: "0", Memory: "512Mi", Storage: "3Gi"}, quota.Of(disks).Usage())
}

func TestWhatAQuotaOfFourCoresRefuses(t *testing.T) {
	limit := &pb.Quota{Cpu: structpb.NewNumberValue(4)}
	const one, many = `, "replicas": 1`, `, "replicas": 30`
	for name, c := range map[string]struct {
		from, to, restored string
		failed             bool
		others             int64
		refusal            string
	}{
		"an exact fit":                    {to: cores("2")},
		"one thousandth more":             {to: cores("2"), others: 1, refusal: "policy.quota.cpu is 4"},
		"no requests":                     {to: `"image": "a"`, refusal: "spec.resources.requests"},
		"a request of zero":               {to: cores("0"), refusal: "spec.resources.requests"},
		"a silent sidecar":                {to: cores("1") + `, "sidecars": [{}]`, refusal: "spec.sidecars[0].resources"},
		"a silent job":                    {to: cores("1") + `, "jobs": [{"resources": {}}]`, refusal: "spec.jobs[0].resources"},
		"a patch of requests":             {to: cores("1") + `, "podPatch": {"spec": {"containers": [{"resources": {}}]}}`, refusal: "spec.podPatch"},
		"an older silent app shrinks":     {from: `"replicas": 3`, to: `"replicas": 2`},
		"an older silent app grows":       {from: `"replicas": 3`, to: `"replicas": 4`, refusal: "spec.resources.requests"},
		"an older silent app goes back":   {from: `"image": "b"` + many, to: `"image": "a"` + many, restored: `"image": "a"` + one},
		"shrinking while over":            {from: cores("9"), to: cores("8")},
		"going back while over":           {from: cores("3"), to: cores("9"), restored: cores("9")},
		"going back from a failure":       {from: cores("1"), to: cores("2"), restored: cores("2"), others: 2000, failed: true, refusal: "makes 6"},
		"going back into a full quota":    {from: cores("1"), to: cores("2"), restored: cores("2"), others: 2000, refusal: "makes 6"},
		"going back at a far wider scale": {from: cores("100m") + many, to: cores("4") + many, restored: cores("4") + one, failed: true, refusal: "makes 120"},
		"going back to silence, wider":    {from: cores("100m") + many, to: `"image": "a"` + many, restored: `"image": "a"` + one, refusal: "spec.resources.requests"},
	} {
		change := quota.Change{From: app(t, c.from), To: app(t, c.to), Restored: app(t, c.restored).GetSpec()}
		if c.failed {
			change.From.Status.State = pb.AppServiceStatus_FAILED
		}
		err := quota.Check(limit, quota.Of(change.To).Plus(quota.Amount{c.others}), change)
		if c.refusal == "" {
			require.NoError(t, err, name)
			continue
		}
		require.ErrorIs(t, err, spec.ErrPolicy, name)
		require.ErrorContains(t, err, c.refusal, name)
		require.True(t, change.Concerns(limit), name)
	}
}

func TestOneWriteCanMoveRequestsBetweenAppsWhileOver(t *testing.T) {
	shrinks, grows := quota.Change{From: app(t, cores("5")), To: app(t, cores("2"))}, quota.Change{From: app(t, cores("1")), To: app(t, cores("3"))}
	require.NoError(t, quota.Check(&pb.Quota{Cpu: structpb.NewNumberValue(4)}, quota.Amount{10_000}, shrinks, grows))
}
