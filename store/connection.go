package store

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Connection is a reconciler's right to report on its cluster. A cluster has
// one at a time, so reports that are made one after another on it are in order,
// and none from an earlier connection can land after them.
type Connection struct {
	store   *Store
	cluster string
	id      uuid.UUID
}

// Connect opens a cluster's connection, and ends the one before it.
func (s *Store) Connect(ctx context.Context, hello *pb.Hello) (*Connection, error) {
	c := &Connection{store: s, cluster: hello.GetCluster(), id: uuid.New()}
	err := bounded(ctx, func(ctx context.Context) error {
		tag, err := s.pool.Exec(ctx, `
			update clusters set connection = $2, last_seen_time = now(), reconciler_version = $3, kubernetes_version = $4
			where id = $1`,
			c.cluster, c.id, hello.GetReconcilerVersion(), hello.GetKubernetesVersion())
		if err == nil && tag.RowsAffected() == 0 {
			err = fmt.Errorf("%s %w; register it before starting its reconciler", names.Cluster(c.cluster), ErrNotFound)
		}
		return err
	})
	return c, err
}

// Report records a heartbeat and what the cluster says of its apps. News of an
// app that is not the cluster's, or has another uid, is dropped.
func (c *Connection) Report(ctx context.Context, report *pb.Report) error {
	defer c.store.written.raise()
	return bounded(ctx, func(ctx context.Context) error {
		return c.store.transact(ctx, func(tx pgx.Tx) error {
			if err := c.heartbeat(ctx, tx, report.GetOrphans()); err != nil {
				return err
			}
			return c.record(ctx, tx, report.GetApps())
		})
	})
}

// heartbeat also locks the cluster's row, so that Connect waits for this report.
func (c *Connection) heartbeat(ctx context.Context, tx pgx.Tx, orphans *pb.Orphans) error {
	tag, err := tx.Exec(ctx, `
		update clusters
		set last_seen_time = now(), orphans = case when $3 then coalesce($4, '{}'::text[]) else orphans end
		where id = $1 and connection = $2`,
		c.cluster, c.id, orphans != nil, orphans.GetNames())
	if err == nil && tag.RowsAffected() == 0 {
		return ErrConnectionReplaced
	}
	return err
}

func (c *Connection) record(ctx context.Context, tx pgx.Tx, reports []*pb.AppReport) error {
	if len(reports) == 0 {
		return nil
	}
	byUID := make(map[string]*pb.AppReport, len(reports))
	var environments, ids []string
	for _, report := range reports {
		name, _ := names.ParseApp(report.GetName())
		environments, ids, byUID[report.GetUid()] = append(environments, name.Environment), append(ids, name.ID), report
	}
	_, err := c.store.reviseApps(ctx, tx, statement{
		`
		where e.cluster = @cluster and (a.environment, a.id) in (select * from unnest(@environments::text[], @ids::text[]))
		order by a.environment, a.id for update of a`,
		pgx.NamedArgs{"cluster": c.cluster, "environments": environments, "ids": ids},
	}, func(row *appRow, now time.Time) {
		row.silent = false
		switch report := byUID[row.app.GetUid()]; {
		case report.GetGone() && row.app.GetDeleteTime() != nil:
			row.app = nil
		case report.GetStatus() != nil:
			row.takeReport(report.GetStatus(), now)
		}
	})
	return err
}

func (r *appRow) takeReport(status *pb.AppServiceStatus, now time.Time) {
	observed := status.GetObservedGeneration()
	if observed < r.report.GetObservedGeneration() || observed > r.app.GetGeneration() {
		return
	}
	status = proto.CloneOf(status)
	// A custom resource that was made again has forgotten what was ready.
	if ready := r.report.GetReadyGeneration(); status.GetReadyGeneration() < ready {
		status.ReadyGeneration = &ready
		if ready == observed && status.GetState() == pb.AppServiceStatus_PROGRESSING {
			status.State = pb.AppServiceStatus_DEGRADED
		}
	}
	if status.ReportTime = r.report.GetReportTime(); !proto.Equal(status, r.report) {
		status.ReportTime = timestamppb.New(now)
		r.report = status
	}
}
