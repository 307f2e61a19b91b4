package release

import (
	"cmp"
	"errors"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/migration"
)

// Outcome is what a change makes of an app.
type Outcome struct {
	// Before is nil for a new app.
	Before, After *pb.AppService
	Environment   *pb.Environment
	// Guarded says that a freeze would not allow it, so that it needs approval wherever that is asked for.
	Guarded bool
}

// CanCreate reports whether a change needs no app to start from.
func CanCreate(c *pb.Change) bool { return c.GetSpec() != nil || c.GetAppService() != nil }

// Make returns the app with a change made, before admission. The app must exist, unless the change can create it.
func (r *Record) Make(i int, s Subject, now time.Time) (*pb.AppService, error) {
	switch c := r.Changes[i]; {
	case c.GetImage() != "":
		return spec.Update(s.App, &pb.AppService{Spec: &pb.AppServiceSpec{Image: c.GetImage()}}, nil)
	case CanCreate(c):
		body := cmp.Or(c.GetAppService(), &pb.AppService{Labels: s.App.GetLabels(), Annotations: s.App.GetAnnotations(), Spec: c.GetSpec()})
		if c.GetKeepImages() {
			body = spec.KeepImages(s.App, body)
		}
		next := spec.Apply(s.App, body)
		if body == c.GetAppService() {
			return next, nil // The gate has validated it as it is.
		}
		return next, spec.Validate(next)
	case c.GetPatch() != nil:
		values, paths, err := ParsePatch(c)
		if err != nil {
			return nil, err
		}
		return spec.Update(s.App, values, paths)
	case c.GetPromote() != "":
		return proto.CloneOf(r.Notes.Changes[i].Source.ApplyTo(s.App)), nil
	case c.GetRestart():
		return spec.Restart(s.Environment.GetPolicy(), s.App, now), nil
	case c.GetRollback():
		target, err := rollbackTarget(c, s)
		if err != nil {
			return nil, err
		}
		next, err := s.rollBack(target)
		return proto.CloneOf(next), err
	default:
		next := proto.CloneOf(s.App)
		next.DeleteTime, next.Deletion, next.LostWrite = timestamppb.New(now), c.GetDelete(), nil
		if proto.Size(next.GetDeletion()) == 0 {
			next.Deletion = nil
		}
		return next, nil
	}
}

// ParsePatch returns the values and the mask paths of a change's patch, if it has one.
func ParsePatch(c *pb.Change) (values *pb.AppService, paths []string, _ error) {
	if c.GetPatch() == nil {
		return nil, nil, nil
	}
	data, err := protojson.Marshal(c.GetPatch())
	if err != nil {
		return nil, nil, spec.Invalid("patch", "must hold only what JSON can")
	}
	values = new(pb.AppService)
	if paths, err = spec.ParseMergePatch(data, values); err == nil && !proto.Equal(values, spec.Replace(new(pb.AppService), values)) {
		err = spec.Invalid("patch", "can set only spec, labels and annotations; an etag goes beside it")
	}
	return values, paths, err
}

// rollBack is the rollback that a direct call would make.
func (s Subject) rollBack(target *lifecycle.Revision) (*pb.AppService, error) {
	next, err := lifecycle.RollBack(s.App, target, s.Environment.GetPolicy())
	if err != nil || next == s.App {
		return next, err
	}
	return next, lifecycle.NoteMigrations(next, s.History)
}

func rollbackTarget(c *pb.Change, s Subject) (*lifecycle.Revision, error) {
	if c.GetSourceRevision() == 0 {
		return lifecycle.RollbackTarget(s.App, s.History)
	}
	target, err := s.revision(c.GetSourceRevision())
	if err == nil && target == nil {
		err = spec.Invalid("sourceRevision", "is not among the app's kept revisions; berth history lists them")
	}
	return target, err
}

// IsGuarded reports whether a change, once it is admitted, is more than a freeze would allow.
func IsGuarded(c *pb.Change, s Subject, next *pb.AppService) (bool, error) {
	guarded := &pb.Policy{RequiredApprovals: 1}
	if !c.GetRollback() {
		return spec.NeedsApproval(s.App, next, guarded), nil
	}
	target, err := rollbackTarget(c, s)
	if err == nil {
		_, err = lifecycle.RollBack(s.App, target, guarded)
	}
	if errors.Is(err, spec.ErrApprovalRequired) {
		return true, nil
	}
	return false, err
}

// Describe records what a change amounts to.
func (r *Record) Describe(i int, o Outcome) {
	c, note := r.Changes[i], &r.Notes.Changes[i]
	note.Reviewed, note.Guarded = o.Before.GetEtag(), o.Guarded
	if note.Source != nil {
		c.SourceRevision = note.Source.Revision
	}
	before, after := o.Before, o.After
	c.Diff, c.TargetImage, c.TargetDigest = Diff(before, after), after.GetSpec().GetImage(), spec.DigestOf(after)
	switch {
	case before == nil:
		c.Action = pb.Change_CREATE
	case after.GetDeleteTime() != nil:
		c.Action = pb.Change_DELETE
	case len(c.GetDiff()) > 0, c.GetRestart(), before.GetLostWrite() != nil,
		!proto.Equal(before.GetRestartTime(), after.GetRestartTime()), !spec.SameSecrets(before, after):
		c.Action = pb.Change_UPDATE
	default:
		c.Action = pb.Change_NONE
	}
	c.RestartsPods = c.GetAction() == pb.Change_UPDATE && !keepsPods(before, after)
	c.TagOnly = (before == nil || c.GetRestartsPods()) && len(spec.TaggedImages(after)) > 0
	c.RunsMigration = !c.GetRollback() && migration.Runs(before, after)
	c.CrossesMigration = c.GetRollback() && c.GetAction() == pb.Change_UPDATE && len(after.GetRollback().GetCrossedMigrations()) > 0
}

// keepsPods is [lifecycle.SamePods], but knows that pinning the digest which the pods run replaces none.
func keepsPods(before, after *pb.AppService) bool {
	if after.GetPinnedDigest() != "" && after.GetPinnedDigest() == before.GetStatus().GetImageDigest() {
		before = proto.CloneOf(before)
		before.PinnedDigest = after.GetPinnedDigest()
	}
	return lifecycle.SamePods(before, after)
}
