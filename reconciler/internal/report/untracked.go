package report

import (
	"context"
	"slices"

	"google.golang.org/protobuf/proto"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/mirror"
)

const (
	maxOrphans = 1000
	// maxBatchBytes keeps a report well within gRPC's limit of 4 MiB.
	maxBatchBytes = 1 << 20
)

// Stamps returns which write each mirrored AppService holds.
func (r *Reporter) Stamps(ctx context.Context) (stamps []*pb.Stamp, err error) {
	var objects berthv1.AppServiceList
	err = r.cache.List(ctx, &objects, client.UnsafeDisableDeepCopy)
	for i := range objects.Items {
		if stamp := mirror.StampOf(&objects.Items[i]); stamp != nil {
			stamps = append(stamps, stamp)
		}
	}
	return stamps, err
}

// survey tells the server, on one connection, what the cluster runs and the store lacks.
type survey struct {
	*Reporter
	send func(*pb.Report) error

	// What the server has been told: orphans, and the resource version of each untracked app.
	orphans   *pb.Orphans
	untracked map[string]string
}

// update sends what has changed, and at least one report. The orphans go last, as
// the first list of them says that the untracked apps are complete.
func (s *survey) update(ctx context.Context) error {
	var objects berthv1.AppServiceList
	if err := s.cache.List(ctx, &objects, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var orphans []string
	var news []*pb.Stray
	untracked := map[string]string{}
	for i := range objects.Items {
		object := &objects.Items[i]
		entry, _ := s.intents.Get(client.ObjectKeyFromObject(object))
		app := entry.Intent.GetAppService()
		orphaned := app.GetUid() != object.IntentUID()
		if !object.Mirrored() || object.DeletionTimestamp != nil || !orphaned && app.GetLostWrite() == nil {
			continue
		}
		key := client.ObjectKeyFromObject(object).String()
		if orphaned {
			orphans = append(orphans, key)
		}
		if untracked[key] = object.ResourceVersion; s.untracked[key] != object.ResourceVersion {
			news = append(news, mirror.ToIntent(object))
		}
	}
	for key := range s.untracked {
		if _, still := untracked[key]; !still {
			news = append(news, &pb.Stray{Key: key})
		}
	}
	s.untracked = untracked
	if err := s.sendUntracked(news); err != nil {
		return err
	}
	return s.sendOrphans(orphans)
}

func (s *survey) sendUntracked(untracked []*pb.Stray) error {
	for len(untracked) > 0 {
		count, size := 0, 0
		for ; count < min(len(untracked), batchSize) && size < maxBatchBytes; count++ {
			size += proto.Size(untracked[count])
		}
		if err := s.send(&pb.Report{Strays: untracked[:count]}); err != nil {
			return err
		}
		untracked = untracked[count:]
	}
	return nil
}

func (s *survey) sendOrphans(names []string) error {
	slices.Sort(names)
	names = names[:min(len(names), maxOrphans)]
	if s.orphans != nil && slices.Equal(names, s.orphans.GetNames()) {
		return s.send(new(pb.Report))
	}
	s.orphans = &pb.Orphans{Names: names}
	return s.send(&pb.Report{Orphans: s.orphans})
}
