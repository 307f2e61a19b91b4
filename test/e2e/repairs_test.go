package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// requireRepairs waits until the API shows exactly these repairs of "web", each as
// its object and its fields.
func (s *stack) requireRepairs(want ...string) (repairs []*pb.Repair) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		app, err := s.server.API.GetAppService(s.t.Context(), &pb.GetAppServiceRequest{Environment: "dev", AppServiceId: "web"})
		require.NoError(c, err)
		repairs = app.GetStatus().GetRepairs()
		var got []string
		for _, repair := range repairs {
			got = append(got, strings.Join(append([]string{repair.GetObject()}, repair.GetFields()...), " "))
		}
		require.Equal(c, want, got)
	})
	return repairs
}

func TestTheLastTenRepairsAreReportedByName(t *testing.T) {
	s := newStack(t)
	s.call(http.MethodPut, "web", `{"labels": {"team": "a"}, "annotations": {"note": "x"}, "spec": `+webSpec+`}`)
	s.ready("web")
	var want []string
	ids := map[string]bool{}
	edits := [][2]string{
		{"delete appservice web", "AppService/web"},
		{"scale appservice web --replicas=5", "AppService/web spec.replicas"},
		{"label appservice web team-", "AppService/web metadata.labels.team"},
		{"set image deployment/web web=hunter2", "Deployment/web spec.template.spec.containers[0].image"},
		{"scale deployment web --replicas=5", "Deployment/web spec.replicas"},
		{"label --overwrite deployment web team=b", "Deployment/web metadata.labels.team"},
		{"label deployment web berth.dev/app-", "Deployment/web metadata.labels.berth.dev/app"},
		{"annotate service web note-", "Service/web metadata.annotations.note"},
		{"delete service web", "Service/web"},
		{"delete service web", "Service/web"},
		{"delete deployment web", "Deployment/web"},
	}
	for _, edit := range edits {
		s.kubectl(strings.Fields(edit[0])...)
		want = append(want[max(0, len(want)-9):], edit[1])
		for _, repair := range s.requireRepairs(want...) {
			require.Positive(t, repair.GetTime().GetSeconds())
			ids[repair.GetId()] = true
		}
		s.reach("web", "READY")
	}
	require.Len(t, ids, len(edits))
}

func TestOnlyChangesMadeOutsideBerthAreRepairs(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	s.call(http.MethodPatch, "web", `{"labels": {"team": "a"}}`)
	s.kubectl("wait", "deployment/web", "--for=jsonpath={.metadata.labels.team}=a", "--timeout=80s")
	s.call(http.MethodPost, "web:scale", `{"replicas": 3}`)
	s.ready("web")
	s.kubectl("label", "deployment", "web", "theirs=kept")
	s.patch("web", `{"image": "app:2"}`)
	s.ready("web")

	s.call(http.MethodPost, "web:pause", "")
	s.reach("web", "READY", "PAUSED")
	s.kubectl("scale", "deployment", "web", "--replicas=1")
	s.call(http.MethodPost, "web:resume", "")
	s.requireRepairs("Deployment/web spec.replicas")
}

func TestARepairOutlastsAConflictOverTheStatus(t *testing.T) {
	s := newStack(t)
	s.deploy("web", webSpec)
	// While the repair is in admission, the AppService moves on from the version that the pass holds.
	var moved atomic.Bool
	admit(s, "apps", "Deployment", func(d *appsv1.Deployment) error {
		if *d.Spec.Replicas == 5 || d.Annotations["edited"] == "" || moved.Swap(true) {
			return nil
		}
		app := &berthv1.AppService{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"}}
		return kube.Patch(t.Context(), app, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"annotations": {"berth.dev/poke": "1"}}}`)))
	})
	s.kubectl("patch", "deployment", "web", "-p", `{"metadata": {"annotations": {"edited": "yes"}}, "spec": {"replicas": 5}}`)
	s.requireRepairs("Deployment/web spec.replicas")
	require.True(t, moved.Load())
}
