package store

import (
	"context"
	"fmt"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/store/internal/pg"
)

const undeleteMethod = "UndeleteAppService"

// undeleteRetention is how long a deleted app can be brought back.
const undeleteRetention = 30 * 24 * time.Hour

// pruneRemovedAppsSQL takes a batch's size and an age.
const pruneRemovedAppsSQL = `
	with pruned as (
		delete from removed_apps where uid = any (array(
			select uid from removed_apps where remove_time < now() - $2::interval limit $1 for update skip locked))
		returning uid),
	forgotten as (delete from revisions where uid = any (array(select uid from pruned)))
	select from pruned`

// UndeleteVerb returns the app that takes the place of a deleted one.
type UndeleteVerb func(basis Basis, deleted *pb.AppService) (*pb.AppService, error)

// UndeleteApp creates an app from the last one that had its name, and gives it that one's revisions.
// It has a new uid, since watchers and clusters have been told that the old one is gone for good.
func (s *Store) UndeleteApp(ctx context.Context, w Write, name names.App, verb UndeleteVerb) (Result[*pb.AppService], error) {
	return write(ctx, s, w, false, func(ctx context.Context, tx pg.Querier) (*pb.AppService, error) {
		var deleted *pb.AppService
		apps, err := s.writeApps(ctx, tx, w, AppWrite{Name: name, IfMatch: w.IfMatch, Verb: func(basis Basis) (_ *pb.AppService, err error) {
			if deleted, err = pg.Message[*pb.AppService](tx.QueryRow(ctx, `
				delete from removed_apps where uid = (
					select uid from removed_apps where environment = $1 and id = $2 and remove_time > now() - $3::interval
					order by remove_time desc limit 1 for update)
				returning resource`, name.Environment, name.ID, undeleteRetention)); pg.IgnoreNoRows(err) != nil {
				return nil, err
			}
			if deleted == nil && basis.App == nil {
				return nil, NotFound(fmt.Sprintf("an app %s that was deleted in the last 30 days", name))
			}
			return verb(basis, deleted)
		}})
		if err != nil {
			return nil, err
		}
		_, err = tx.Exec(ctx, `update revisions set uid = $2 where uid = $1`, deleted.GetUid(), apps[0].GetUid())
		return apps[0], err
	})
}
