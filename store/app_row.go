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
	// doubted is the column of that name. Only reviseApps reads it.
	doubted int32
}

// clone returns a row whose app can be changed without touching this one's.
func (r appRow) clone() appRow {
	r.app = proto.CloneOf(r.app)
	return r
}

// forgetReport keeps only what is history.
func (r *appRow) forgetReport() {
	r.report = &pb.AppServiceStatus{ReadyGeneration: new(r.report.GetReadyGeneration()), Repairs: r.report.GetRepairs()}
}
