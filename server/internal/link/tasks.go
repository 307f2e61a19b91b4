package link

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// sendTaskOrders tells the cluster what to do about each task that has not ended.
func (s *session) sendTaskOrders(ctx context.Context) error {
	for order, err := range s.connection.TaskOrders(ctx) {
		if err == nil {
			err = s.send(&pb.SyncResponse{TaskOrder: order})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// limitTasks is [limitReport] for the news of tasks.
func limitTasks(reports []*pb.TaskReport) error {
	const mostTasks, mostProblems, mostBytes = 100, 4, 32 << 10
	if len(reports) > mostTasks {
		return tooMuch("a report on over %d tasks", mostTasks)
	}
	for _, report := range reports {
		shorten(report.ProtoReflect(), maxTextBytes, mostProblems)
		keys := []string{report.GetTask().GetName(), report.GetTask().GetJob(), report.GetAppUid(), report.GetRunUid()}
		if proto.Size(report) > mostBytes || slices.ContainsFunc(keys, func(key string) bool { return len(key) > maxKeyBytes || strings.ContainsRune(key, 0) }) {
			return spec.Invalid("tasks", "has a report that is too large, or a name that no task can have")
		}
	}
	return nil
}
