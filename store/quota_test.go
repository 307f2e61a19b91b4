package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
)

func TestUsageCountsTheAppsThatAnEarlierReleaseStored(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	requesting := testkit.App(t, `{"spec": {"image": "app", "resources": {"requests": {"cpu": "250m", "memory": "1Gi"}}}}`).GetSpec()
	for _, id := range []string{"old-1", "old-2", "new"} {
		put(t, s, dev(id), editing(func(app *pb.AppService) { app.Spec = requesting }))
	}
	_, err := s.db.Exec(t.Context(), `update app_services set requests = null where id like 'old-%'`)
	require.NoError(t, err)

	environment := &pb.Environment{Name: "environments/dev"}
	require.NoError(t, s.ShowUsage(t.Context(), environment))
	testkit.EqualProto(t, &pb.Usage{Cpu: "1500m", Memory: "6Gi", Storage: "0"}, environment.GetUsage())
}
