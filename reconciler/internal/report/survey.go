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
	// maxStrayBytes keeps a report well within gRPC's limit of 4 MiB.
	maxStrayBytes = 1 << 20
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

	// What the server has been told: orphans, and the resource version of each stray.
	orphans *pb.Orphans
	strays  map[string]string
}

// update sends what has changed, and at least one report. The orphans go last, as
// the first list of them says that the strays are complete.
func (s *survey) update(ctx context.Context) error {
	var objects berthv1.AppServiceList
	if err := s.cache.List(ctx, &objects, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var orphans []string
	var news []*pb.Stray
	strays := map[string]string{}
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
		if strays[key] = object.ResourceVersion; s.strays[key] != object.ResourceVersion {
			news = append(news, mirror.Recall(object))
		}
	}
	for key := range s.strays {
		if _, still := strays[key]; !still {
			news = append(news, &pb.Stray{Key: key})
		}
	}
	s.strays = strays
	if err := s.sendStrays(news); err != nil {
		return err
	}
	return s.sendOrphans(orphans)
}

func (s *survey) sendStrays(strays []*pb.Stray) error {
	for len(strays) > 0 {
		count, size := 0, 0
		for ; count < min(len(strays), batchSize) && size < maxStrayBytes; count++ {
			size += proto.Size(strays[count])
		}
		if err := s.send(&pb.Report{Strays: strays[:count]}); err != nil {
			return err
		}
		strays = strays[count:]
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
