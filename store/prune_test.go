package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// It counts every table, so a new one that nothing prunes fails it.
func TestTheDatabaseStopsGrowingUnderChurn(t *testing.T) {
	t.Parallel()
	s := open(t, Config{Retention: time.Microsecond, HistoryRetention: time.Microsecond, Poll: time.Hour})
	ctx := t.Context()
	_, err := s.WriteWebhook(ctx, Write{}, names.Webhook{Environment: "dev", ID: "hook"}, func(*pb.Webhook) (*pb.Webhook, error) {
		return &pb.Webhook{Url: "https://hooks.example.com"}, nil
	})
	require.NoError(t, err)
	connection, err := s.Connect(ctx, &pb.Hello{Cluster: "local"})
	require.NoError(t, err)

	writes := 0
	churn := func() map[string]int {
		for range 120 {
			writes++
			_, err := s.WriteApp(ctx, Write{Key: fmt.Sprint(writes), Digest: []byte{1}}, dev("lasting"), withImage(fmt.Sprint(writes)))
			require.NoError(t, err)
		}
		for i := range 5 {
			put(t, s, dev(fmt.Sprint("brief-", i)), withImage("1"))
			app := put(t, s, dev(fmt.Sprint("brief-", i)), deleting)
			require.NoError(t, connection.Report(ctx, &pb.Report{Apps: []*pb.AppReport{
				{Name: app.GetName(), Uid: app.GetUid(), News: &pb.AppReport_Gone{Gone: true}},
			}}))
		}
		settle(t, s)
		require.Greater(t, count(t, s, "deliveries"), 120)
		_, err := s.db.Exec(ctx, `update deliveries set queue_time = queue_time - interval '8 days'`)
		require.NoError(t, err)
		_, err = s.db.Exec(ctx, `update removed_apps set remove_time = remove_time - interval '31 days'`)
		require.NoError(t, err)
		for more := true; more; {
			more, err = s.prune(ctx)
			require.NoError(t, err)
		}
		return rowsByTable(t, s)
	}
	first := churn()
	require.Equal(t, 100, first["revisions"])
	require.Equal(t, first, churn())
}

func TestADeleteRecordOutlastsTheFeed(t *testing.T) {
	t.Parallel()
	s := open(t, Config{Retention: time.Microsecond})
	put(t, s, dev("old"), withImage("1"))
	put(t, s, dev("old"), deleting)
	put(t, s, dev("other"), withImage("1"))
	settle(t, s)
	_, err := s.prune(t.Context())
	require.NoError(t, err)
	require.Zero(t, count(t, s, "feed where id = 'old'"))

	record := watch(t, s, Scope{Cluster: "local"}, "", "").change().App
	require.Equal(t, dev("old").String(), record.GetName())
	require.NotNil(t, record.GetDeleteTime())
}

func rowsByTable(t *testing.T, s *Store) map[string]int {
	var tables []string
	require.NoError(t, s.db.QueryRow(t.Context(), `select array_agg(tablename::text) from pg_tables where schemaname = 'public'`).Scan(&tables))
	rows := map[string]int{}
	for _, table := range tables {
		rows[table] = count(t, s, table)
	}
	return rows
}

func TestAWebhookOutlivesItsEnvironmentOnlyWhileItHasDeliveries(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	_, err := s.WriteWebhook(t.Context(), Write{}, names.Webhook{Environment: "dev", ID: "hook"}, func(*pb.Webhook) (*pb.Webhook, error) {
		return &pb.Webhook{Url: "https://hooks.example.com"}, nil
	})
	require.NoError(t, err)
	_, err = s.WriteEnvironment(t.Context(), Write{}, "dev", func(*pb.Environment) (*pb.Environment, error) { return nil, nil })
	require.NoError(t, err)
	_, err = s.prune(t.Context())
	require.NoError(t, err)
	require.Equal(t, 1, count(t, s, "webhooks"))

	_, err = s.db.Exec(t.Context(), `update deliveries set state = 'DELIVERED'`)
	require.NoError(t, err)
	_, err = s.prune(t.Context())
	require.NoError(t, err)
	require.Zero(t, count(t, s, "webhooks")+count(t, s, "deliveries"))
}
