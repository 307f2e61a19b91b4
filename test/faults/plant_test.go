package faults

import (
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	kube "sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit"
	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// saboteur does to the running system what a bug might, behind Berth's back.
type saboteur struct {
	*run
	t *testing.T
	// app has had two writes.
	app          string
	older, newer call
	// subject is what the check must blame.
	subject string
	// meanwhile runs when the system should be quiet.
	meanwhile func()
}

// plantFaults shows that each check can fail. Each has an app of its own.
func (r *run) plantFaults() {
	var saboteurs []*saboteur
	for i := range checks {
		app := fmt.Sprint("planted-", i)
		s := &saboteur{run: r, t: r.t, app: app, subject: app, meanwhile: func() {}}
		s.older = s.insist(r.auditor.put(apply, app, goodTag))
		s.newer = s.insist(r.auditor.write(patch, app))
		saboteurs = append(saboteurs, s)
	}
	for i, s := range saboteurs {
		r.t.Run("planted against "+checks[i].name, func(t *testing.T) {
			s.t = t
			s.requireCaughtBy(checks[i])
		})
	}
}

// requireCaughtBy requires that the check has no complaint before the fault is planted, and one after.
func (s *saboteur) requireCaughtBy(c check) {
	blames := func(collect *assert.CollectT, finds ...func(*evidence) []violation) bool {
		e, err := s.gather(s.meanwhile)
		require.NoError(collect, err)
		require.NoError(collect, s.addEvents(e))
		return slices.ContainsFunc(finds, func(find func(*evidence) []violation) bool {
			return slices.ContainsFunc(find(e), func(v violation) bool { return v.subject == s.subject })
		})
	}
	testkit.Eventually(s.t, func(collect *assert.CollectT) {
		assert.False(collect, blames(collect, everythingAgrees, watchersHaveTheFinalState, c.find), "nothing is planted yet")
	})
	c.plant(s)
	testkit.Eventually(s.t, func(collect *assert.CollectT) { assert.True(collect, blames(collect, c.find), "the check missed it") })
}

func (s *saboteur) loseAWrite() { s.overwrite(s.older.Reply) }

func (s *saboteur) serveAStaleRead() {
	s.loseAWrite()
	s.insist(request{Client: clients, Verb: get, App: s.app})
}

func (s *saboteur) forgetAKey() {
	s.insist(s.auditor.write(patch, s.app))
	s.sql(`delete from idempotency_keys where key = $1`, s.newer.Key)
	s.insist(s.newer.request)
}

func (s *saboteur) announceAnOldState() {
	s.loseAWrite()
	s.sql(`
		insert into outbox (cluster, environment, id, uid, gone)
		select $1, environment, id, uid, false from app_services where id = $2`, clusterID, s.app)
}

func (s *saboteur) writeBehindTheFeed() {
	app := s.stored()
	app.Etag, app.Spec.Image = "unannounced", "example.com/unannounced:1"
	s.overwrite(app)
}

func (s *saboteur) claimReadiness() {
	written := s.insist(s.auditor.rollOut(patch, s.app, badTag)).Reply
	app := proto.CloneOf(written)
	app.Status.State = pb.AppServiceStatus_READY
	// A true report may get in between.
	require.NoError(s.t, s.await(func() error {
		s.overwrite(app)
		if w := s.wait(s.ctx, 0, written); w.Answer.GetOutcome() != pb.WaitAppServiceResponse_READY {
			return fmt.Errorf("the lie was not served: %v %s", w.Answer, w.Error)
		}
		return nil
	}))
}

func (s *saboteur) mirrorAnOldWrite() {
	s.annotate(new(berthv1.AppService), berthv1.AnnotationWriteTime, writeTime(s.older.Reply).Format(time.RFC3339Nano))
}

func (s *saboteur) deployAnOldGeneration() {
	s.annotate(new(appsv1.Deployment), annotationPods, `{"revision": 0}`)
}

func (s *saboteur) keepEditing() {
	s.meanwhile = func() {
		s.annotate(new(appsv1.Deployment), "example.com/edited", time.Now().String())
		s.pause(100 * time.Millisecond)
	}
}

func (s *saboteur) abortAServer() {
	s.subject = "berthd"
	require.NoError(s.t, s.servers[1].Running().Signal(syscall.SIGABRT))
}

// insist repeats a request until it succeeds.
func (s *saboteur) insist(q request) (c call) {
	testkit.Eventually(s.t, func(collect *assert.CollectT) {
		c = s.send(0, q)
		require.NotNil(collect, c.Reply, "%s %s", c.Refusal, c.Error)
	})
	return c
}

func (s *saboteur) stored() *pb.AppService {
	return proto.CloneOf(s.insist(request{Client: clients, Verb: get, App: s.app}).Reply)
}

func (s *saboteur) overwrite(app *pb.AppService) {
	resource, err := proto.Marshal(app)
	require.NoError(s.t, err)
	s.sql(`update app_services set resource = $1, version = version + 1 where id = $2`, resource, s.app)
}

func (s *saboteur) sql(statement string, args ...any) {
	conn, err := pgx.Connect(s.ctx, s.postgres.URL(database))
	require.NoError(s.t, err)
	defer conn.Close(s.ctx)
	tag, err := conn.Exec(s.ctx, statement, args...)
	require.NoError(s.t, err)
	require.EqualValues(s.t, 1, tag.RowsAffected())
}

func (s *saboteur) annotate(object kube.Object, key, value string) {
	ctrllog.SetLogger(logr.Discard())
	admin, err := kube.New(s.cluster.RESTConfig(), kube.Options{Scheme: scheme})
	require.NoError(s.t, err)
	object.SetNamespace(environment)
	object.SetName(s.app)
	require.NoError(s.t, admin.Patch(s.ctx, object, kube.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, key, value))))
}
