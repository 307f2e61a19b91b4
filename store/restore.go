package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store/internal/pg"
)

// A watermark names the latest event of the history. Clusters and servers keep one,
// and a database that later lacks that event has gone back in time. It is sealed,
// since that verdict stops tokens everywhere, and no single cluster may forge it.
type watermark struct {
	Position int64
	Event    uuid.UUID
	Time     time.Time
}

const watermarkPurpose = "watermark"

// openWatermark returns the zero watermark for text that this database has not sealed.
// It fails while the store has no key yet, or a true one would be taken for that.
func (s *Store) openWatermark(text string) (mark watermark, err error) {
	plain, err := s.openPageToken(watermarkPurpose, text)
	switch {
	case text == "" && err == nil, errors.Is(err, ErrBadPageToken):
		return mark, nil
	case err == nil:
		err = json.Unmarshal([]byte(plain), &mark)
	}
	return mark, err
}

// IsWatermark reports whether text is a watermark of this database, or of one that it is a copy of.
func (s *Store) IsWatermark(text string) bool {
	mark, err := s.openWatermark(text)
	return err == nil && mark.Position > 0
}

// AdvanceWatermark returns the present watermark, and records a restore if the previous one is lost.
func (s *Store) AdvanceWatermark(ctx context.Context, previous string) (string, error) {
	before, err := s.openWatermark(previous)
	if err != nil {
		return previous, err
	}
	latest, err := pg.Get(ctx, func(ctx context.Context) (mark watermark, err error) {
		err = s.db.QueryRow(ctx, `select position, id, create_time from events order by position desc limit 1`).Scan(&mark.Position, &mark.Event, &mark.Time)
		return mark, pg.IgnoreNoRows(err)
	})
	if err != nil || latest.Event == before.Event {
		return previous, err
	}
	if _, err := s.checkWatermark(ctx, previous); err != nil {
		return previous, err
	}
	plain, err := json.Marshal(latest)
	return s.sealPageToken(watermarkPurpose, string(plain)), err
}

// checkWatermark records a restore if the history lacks a watermark's event, and
// then returns the time of that event.
func (s *Store) checkWatermark(ctx context.Context, text string) (lost time.Time, err error) {
	mark, err := s.openWatermark(text)
	if err != nil || mark.Position == 0 {
		return lost, err
	}
	// The oldest events expire first, so one that has expired leaves none before it.
	missing, err := pg.Get(ctx, func(ctx context.Context) (missing bool, err error) {
		err = s.db.QueryRow(ctx, `select id <> $2 and $3::timestamptz > now() - $4::interval from events where position <= $1 order by position desc limit 1`,
			mark.Position, mark.Event, mark.Time, s.config.HistoryRetention).Scan(&missing)
		return missing, pg.IgnoreNoRows(err)
	})
	if err != nil || !missing {
		return lost, err
	}
	w := Write{Origin: Itself}
	w.Message = "The database lacks writes that it once had, as after a restore."
	_, err = s.restores().write(ctx, w, latestRestore, func(stored *pb.Restore) (*pb.Restore, error) {
		if stored != nil && !mark.Time.After(stored.GetDetectTime().AsTime()) {
			return stored, nil // Each cluster brings its own proof of the same restore.
		}
		detected := slices.MaxFunc([]time.Time{time.Now(), mark.Time}, time.Time.Compare)
		return &pb.Restore{CreateTime: stored.GetCreateTime(), DetectTime: timestamppb.New(detected)}, nil
	})
	return mark.Time, err
}

const latestRestore = "latest"

// restorePending is the SQL test of whether a restore waits for an admin.
const restorePending = `exists (select from restores where not accepted)`

func (s *Store) restores() table[*pb.Restore] {
	return table[*pb.Restore]{
		store: s, name: "restores", collection: "restores", columns: "resource", scan: pg.Message[*pb.Restore],
		fixed: func(*pb.Restore) pgx.NamedArgs { return nil },
		saved: func(ctx context.Context, tx pg.Querier, _ string, _, next *pb.Restore) error {
			_, err := tx.Exec(ctx, `update restores set accepted = $1`, next.GetAccepted())
			return err
		},
	}
}

// GetRestore returns the last restore that was noticed.
func (s *Store) GetRestore(ctx context.Context) (*pb.Restore, error) {
	return s.restores().get(ctx, latestRestore)
}

// WriteRestore applies a verb to it.
func (s *Store) WriteRestore(ctx context.Context, w Write, verb Verb[*pb.Restore]) (Result[*pb.Restore], error) {
	return s.restores().write(ctx, w, latestRestore, verb)
}
