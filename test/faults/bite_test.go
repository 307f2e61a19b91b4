package faults

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
)

// A fault that did nothing would let every check pass.
func TestFaultsReachAnOpenSession(t *testing.T) {
	t.Parallel()
	s := &system{t: t, ctx: t.Context(), links: map[target][]*link{}}
	s.makeFolders()
	t.Cleanup(s.stopInfrastructure)
	require.NoError(t, s.startPostgres())
	url := s.linkURL(databaseLink, s.postgres.URL(database))

	for _, f := range []fault{
		{kind: kind{kill, thePostgres}},
		{kind: kind{freeze, thePostgres}},
		{kind: kind{restart, thePostgres}},
		{kind: kind{cut, databaseLink}},
		{kind: kind{delay, databaseLink}, Latency: time.Second},
		{kind: kind{blackHole, databaseLink}, Lose: true},
		{kind: kind{blackHole, databaseLink}, OneWay: true},
	} {
		session, err := pgx.Connect(testkit.Context(t), url)
		require.NoError(t, err, "before %s", f.kind)
		heal, err := s.strike(&f)
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		answer := session.Ping(ctx)
		cancel()
		require.NoError(t, heal())
		require.Error(t, answer, "the session answered despite %s", f.kind)
		_ = session.Close(t.Context())
	}
}
