package diagnose

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/snapshot"
)

func TestAPullIsNotGivenUpWhileItIsBeingRetried(t *testing.T) {
	status := waitingFor("ImagePullBackOff", `Back-off pulling image "app": ErrImagePull: 503 Service Unavailable`)
	failure := kubeletEvent("Failed", `Failed to pull image "app": 503 Service Unavailable`, 3*time.Minute)
	require.NotZero(t, examine(corev1.Container{}, status, slices.Concat(kubeletEvent("Pulling", "", 4*time.Minute), failure)).Patience)
	retried := examine(corev1.Container{}, status, slices.Concat(kubeletEvent("Pulling", "", 2*time.Minute), failure))
	require.Equal(t, []any{"IMAGE_PULL_FAILED", time.Duration(0), false}, []any{retried.Reason, retried.Patience, retried.Fatal})
}

func TestAPullThatLacksItsSecretWaitsForIt(t *testing.T) {
	const denied = "pull access denied, repository does not exist or may require authorization: server message: insufficient_scope"
	status, attempt := waitingFor("ImagePullBackOff", denied), kubeletEvent("Failed", `Failed to pull image "app": `+denied, time.Minute)
	exam := newExaminer(corev1.Container{Image: "app"})
	require.True(t, exam.examine(status, attempt).Fatal, "with no Secret to wait for, the name is wrong")

	exam.template.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "db"}}
	require.Empty(t, exam.examine(status, attempt).Reason, "the plan names the missing Secret")

	exam.configs[child.Key{Kind: "Secret", Name: "db"}] = new(snapshot.Config)
	found := exam.examine(status, attempt)
	require.Equal(t, []any{false, time.Duration(0)}, []any{found.Fatal, found.Patience}, "the kubelet has yet to try the Secret")

	exam.faults = []berthv1.Fault{{Reason: found.Reason, Container: "web", Since: ago(2 * time.Minute)}}
	require.NotZero(t, exam.examine(status, attempt).Patience, "it has tried, in vain")
}

func TestABackOffWithNoCauseKeepsTheEarlierOne(t *testing.T) {
	const notFound = `rpc error: code = NotFound desc = failed to resolve reference "app:9": app:9: not found`
	exam, backOff := newExaminer(corev1.Container{Image: "app:9"}), waitingFor("ImagePullBackOff", `Back-off pulling image "app:9"`)
	first := exam.examine(waitingFor("ErrImagePull", notFound), nil)
	fromEvent := exam.examine(backOff, kubeletEvent("Failed", `Failed to pull image "app:9": `+notFound, 0))
	exam.known = []berthv1.Problem{first.Problem}
	for _, found := range []finding.Finding{fromEvent, exam.examine(backOff, nil)} {
		assert.Equal(t, "Image app:9 was not found in its registry.", found.Message)
		assert.True(t, found.Fatal)
	}
}
