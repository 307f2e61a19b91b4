package upgrade

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

func TestEveryReleaseOpensWholeAndRestartsNothing(t *testing.T) {
	if *recording != "" {
		require.True(t, t.Run("record", func(t *testing.T) { record(t, *recording) }))
	}
	folders, err := filepath.Glob("testdata/v*")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, path := range folders {
		t.Run(filepath.Base(path), func(t *testing.T) { takeOver(t, folder(path)) })
	}
}

func takeOver(t *testing.T, old folder) {
	kept, objects := decode[held](t, old.read(t, heldFile)), decode[documents](t, old.read(t, clusterFile))
	// The operator fills this in on every pass, which shows that it has seen each app.
	for key, object := range objects {
		if strings.HasPrefix(key, appServices) {
			unstructured.RemoveNestedField(object, "status", "selector")
		}
	}
	s, age := newSite(t, objects), time.Since(kept.RecordTime).Truncate(time.Second)
	s.restoreDatabase(old, age)
	s.startServer()
	s.startReconciler(kept.ReconcilerToken)
	s.awaitAPassOverEveryApp()

	s.requireAnswers(decode[documents](t, old.read(t, answersFile)), age)
	s.requireCallersGoOn(kept)
	s.requireDeliveriesGoOn(kept.WebhookSecrets)
	require.NotEmpty(t, running(objects))
	require.Equal(t, running(objects), running(s.objects()), "pods were restarted")

	// The new app is queued behind the old ones, in the mirror as in the operator.
	config := harness.File(t, strings.ReplaceAll(string(old.read(t, configFile)), kept.Server, s.server.GRPC))
	s.berth(config, "apply", "--wait", "-f", harness.File(t, "name: newcomer\nspec: {image: nginx, replicas: 1}"))
	writes := s.writes()
	require.Contains(t, writes, "create deployments/newcomer")
	require.Empty(t, slices.DeleteFunc(writes, func(write string) bool { return strings.HasSuffix(write, "/newcomer") }), "objects were rewritten")

	first := s.roll(http.MethodPost, dev+"site", ":rollback", `{"revision": 1}`, "READY")
	require.Equal(t, "nginx:1.26", first.GetSpec().GetImage())
	s.roll(http.MethodDelete, dev+"broken", "", "", "DELETED")
}

func (s *site) awaitAPassOverEveryApp() {
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		apps := s.list(c, kinds[appServices])
		require.NotEmpty(c, apps)
		for _, app := range apps {
			selector, _, _ := unstructured.NestedString(app.Object, "status", "selector")
			require.NotEmpty(c, selector, app.GetName())
		}
	})
}

func (s *site) requireCallersGoOn(kept held) {
	t, write := s.t, kept.KeyedWrite
	repeat := s.server.Call(http.MethodPost, write.Path, write.Body, "Idempotency-Key", write.Key)
	require.Equal(t, write.Etag, repeat.App(t).GetEtag())
	require.Equal(t, "true", repeat.Header.Get("Idempotent-Replayed"))

	testkit.Call(t, http.MethodGet, s.server.REST+dev+"site", "", "Authorization", "Bearer "+kept.RevokedToken).
		Failed(t, http.StatusUnauthorized, "UNAUTHENTICATED")

	watch, err := s.server.API.WatchAppServices(testkit.Context(t), &pb.WatchAppServicesRequest{Environment: "dev", AppService: "retired", Cursor: kept.Cursor})
	require.NoError(t, err)
	for event := new(pb.WatchAppServicesResponse); event.GetType() != pb.WatchAppServicesResponse_DELETED; {
		event, err = watch.Recv()
		require.NoError(t, err)
	}
}

func (s *site) requireDeliveriesGoOn(secrets []string) {
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(s.t, err)
		for _, secret := range secrets {
			if signer, err := standard.NewWebhook(secret); assert.NoError(s.t, err) {
				assert.NoError(s.t, signer.Verify(body, r.Header))
			}
		}
	}))
	s.t.Cleanup(receiver.Close)
	s.do(http.MethodPatch, audit, `{"disabled": false, "url": "`+receiver.URL+`"}`)
	s.awaitDeliveries(2)
}
