package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func TestOldPodsDoNotMakeANewGenerationReady(t *testing.T) {
	s := newStack(t)
	s.deploy("web", `{"image": "app:1", "replicas": 3}`)
	s.patch("web", `{`+slowToStart+`}`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		app, err := s.server.API.GetAppService(t.Context(), &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: "web"})
		require.NoError(c, err)
		counts := app.GetStatus().GetReplicas()
		require.Equal(c, []int32{2, 1, 3}, []int32{app.GetStatus().GetObservedGeneration(), counts.GetUpdated(), counts.GetAvailable()})
	})
	status := s.wait("web", "timeout=0.5s", "TIMEOUT")
	require.Equal(t, pb.AppServiceStatus_PROGRESSING, status.GetState())
	require.EqualValues(t, 1, status.GetReadyGeneration())

	s.patch("web", `{"image": "app2:sim-never-ready", "rollout": {"deadlineSeconds": 1}}`)
	// Swapping the one new pod for another counts as progress, so a first timeout may not last.
	s.settle()
	s.reach("web", "FAILED", "DEADLINE_EXCEEDED")
	s.patch("web", `{"rollout": {"deadlineSeconds": 600}}`)
	s.reach("web", "PROGRESSING", "DEADLINE_EXCEEDED")
	s.deploy("web", `{"image": "app:1"}`)
}

func TestAFailureHasOneReasonAndIsNotBlamedOnTheFix(t *testing.T) {
	s := newStack(t)
	for tag, reason := range map[string]string{"sim-pull-error": "IMAGE_PULL_FAILED", "sim-crash": "CRASH_LOOP", "sim-oom": "OUT_OF_MEMORY"} {
		for _, strategy := range []string{"RollingUpdate", "Recreate"} {
			rest := `", "replicas": 3, "resources": {"limits": {"memory": "64Mi"}}, "rollout": {"strategy": "` + strategy + `"}}`
			s.apply("web", `{"image": "app:`+tag+rest)
			problems := s.wait("web", "", "FAILED").GetProblems()
			require.Len(t, problems, 1)
			require.Equal(t, reason, problems[0].GetReason())
			require.Equal(t, "web", problems[0].GetContainer())
			require.NotEmpty(t, problems[0].GetHint())

			require.Empty(t, s.deploy("web", `{"image": "app:1`+rest).GetProblems())
		}
	}
}

func TestAnAppThatLosesPodsIsDegradedUntilTheyReturn(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.kubectl("create", "quota", "none", "--hard=pods=0")
	s.kubectl("wait", "quota/none", "--for=jsonpath={.status.hard.pods}=0")
	s.kubectl("delete", "pod", s.podNames("web")[0])
	s.reach("web", "DEGRADED", "QUOTA_EXCEEDED")

	s.kubectl("delete", "quota", "none")
	s.reach("web", "READY")
}

func TestAReturnToAnEarlierTemplateHasADeadline(t *testing.T) {
	s := newStack(t)
	const broken = `{` + slowToStart + `, "replicas": 1, "rollout": {"strategy": "Recreate", "deadlineSeconds": 1}}`
	s.apply("web", broken)
	s.reach("web", "FAILED", "DEADLINE_EXCEEDED")
	s.deploy("web", `{"image": "app", "replicas": 1, "rollout": {"strategy": "Recreate"}}`)
	s.apply("web", broken)
	s.reach("web", "FAILED", "DEADLINE_EXCEEDED")
}
