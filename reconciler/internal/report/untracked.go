package report

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/mirror"
)

const maxOrphans = 1000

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

// survey tells the server what has changed among the apps of which the cluster knows
// better. It sends at least one report. The orphans go last, as the first list of
// them says that the rest is complete.
func (s *stream) survey(ctx context.Context) error {
	var objects berthv1.AppServiceList
	if err := s.cache.List(ctx, &objects, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	var orphans []string
	var due []news[*pb.Stray]
	untracked := map[string]bool{}
	note := func(key, version string, describe func() *pb.Stray) {
		if !untracked[key] && s.told.untracked[key].name != version {
			due = append(due, news[*pb.Stray]{key, version, describe()})
		}
		untracked[key] = true
	}
	for i := range objects.Items {
		object, key := &objects.Items[i], client.ObjectKeyFromObject(&objects.Items[i])
		entry, _ := s.intents.Get(key)
		app := entry.Intent.GetAppService()
		orphaned := app.GetUid() != object.IntentUID()
		if !object.Mirrored() || object.DeletionTimestamp != nil || !orphaned && app.GetLostWrite() == nil {
			continue
		}
		if orphaned {
			orphans = append(orphans, key.String())
		}
		note(key.String(), object.ResourceVersion, func() *pb.Stray { return mirror.ToIntent(object) })
	}
	for key, name := range s.intents.LostDeletes() {
		note(key.String(), "deleted", func() *pb.Stray {
			return &pb.Stray{Key: key.String(), Intent: &pb.Intent{AppService: &pb.AppService{Name: name, LostWrite: &pb.LostWrite{Deleted: true}}}}
		})
	}
	for key, last := range s.told.untracked {
		switch {
		case untracked[key]:
		case last.name != "":
			due = append(due, news[*pb.Stray]{key, "", &pb.Stray{Key: key}})
		case last.receipt.Load():
			delete(s.told.untracked, key)
		}
	}
	if err := s.sendCopies(ctx, due); err != nil {
		return err
	}
	if err := sendAll(due, s.told.untracked, func(apps []*pb.Stray) (*Receipt, error) { return s.send(&pb.Report{Strays: apps}) }); err != nil {
		return err
	}
	return s.sendOrphans(orphans)
}

func (s *stream) sendOrphans(names []string) error {
	slices.Sort(names)
	orphans := &pb.Orphans{Names: names[:min(len(names), maxOrphans)]}
	if s.told.orphans[""].name == digest(orphans) {
		_, err := s.send(new(pb.Report))
		return err
	}
	receipt, err := s.send(&pb.Report{Orphans: orphans})
	s.told.orphans[""] = version{digest(orphans), receipt}
	return err
}
