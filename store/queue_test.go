package store

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/store/internal/queue"
)

func TestAJobOutlivesTheServerThatTookItAndAnyFailure(t *testing.T) {
	t.Parallel()
	s := open(t, Config{})
	const kind queue.Kind[int] = "test"
	var batch pgx.Batch
	kind.Add(&batch, "key", 7)
	require.NoError(t, s.db.SendBatch(t.Context(), &batch).Close())

	ctx, cancel := context.WithCancel(testkit.Context(t))
	defer cancel()
	var runs atomic.Int32
	abandoned := make(chan *queue.Job[int], 1)
	queue.Worker[int]{
		Kind: kind, Concurrency: 2, Lease: 200 * time.Millisecond, Poll: 10 * time.Millisecond,
		Handle: func(ctx context.Context, job *queue.Job[int]) error {
			assert.Equal(t, 7, job.Args)
			switch runs.Add(1) {
			case 1:
				abandoned <- job
				<-ctx.Done()
			case 2:
				return queue.ErrNotYet
			default:
				assert.ErrorIs(t, (<-abandoned).Extend(ctx, s.db, time.Hour), pgx.ErrNoRows, "the first lease is over")
				cancel()
			}
			return nil
		},
	}.Run(ctx, s.db)
	require.EqualValues(t, 3, runs.Load())
	require.Zero(t, count(t, s, "jobs"))
}
