package store

import (
	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// appRow is a row of app_services, with its environment's cluster.
type appRow struct {
	name    names.App
	cluster string
	// version is 0, and app nil, if there is no such row.
	version int64
	app     *pb.AppService
	report  *pb.AppServiceStatus
	silent  bool
}

// clone returns a row whose app can be changed without touching this one's.
func (r appRow) clone() appRow {
	r.app = proto.CloneOf(r.app)
	return r
}
