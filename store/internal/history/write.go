// Package history tells what a write or a report amounts to, as events. They
// name what changed, and never hold a variable's value, a file's content or
// anything that a container said.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle"
)

// OfWrite describes a write to any resource but an app. Nil stands for one that does not exist.
func OfWrite(before, after proto.Message) *pb.Event {
	event := ofResource(before, after)
	if next, isEnvironment := after.(*pb.Environment); isEnvironment {
		stored, _ := before.(*pb.Environment)
		ofEnvironment(event, stored, next)
	}
	return event
}

func ofResource(before, after proto.Message) *pb.Event {
	revoked, _ := before.(*pb.Token)
	issued, _ := after.(*pb.Token)
	switch {
	case issued != nil:
		return &pb.Event{Type: pb.Event_CREATED, Summary: "Issued " + describeToken(issued) + "."}
	case revoked != nil:
		return &pb.Event{Type: pb.Event_DELETED, Summary: "Revoked " + describeToken(revoked) + "."}
	case !before.ProtoReflect().IsValid():
		return &pb.Event{Type: pb.Event_CREATED, Summary: "Created."}
	case !after.ProtoReflect().IsValid():
		return &pb.Event{Type: pb.Event_DELETED, Summary: "Deleted."}
	}
	fields := ChangedFields(before, after)
	return &pb.Event{Type: pb.Event_UPDATED, ChangedFields: fields, Summary: "Changed " + enumerate(fields) + "."}
}

// describeToken says all that a token could do, since its row goes when it is revoked.
func describeToken(token *pb.Token) string {
	var grants []string
	for _, grant := range token.GetGrants() {
		var labels []string
		for _, key := range slices.Sorted(maps.Keys(grant.GetSelector())) {
			labels = append(labels, key+"="+grant.GetSelector()[key])
		}
		grants = append(grants, grant.GetRole()+" of "+cmp.Or(grant.GetEnvironment(), grant.GetCluster(), strings.Join(labels, ",")))
	}
	return fmt.Sprintf("%q: %s", token.GetDisplayName(), strings.Join(grants, "; "))
}

// OfAppWrite describes a write to an app. before is nil for a new one.
func OfAppWrite(before, after *pb.AppService) *pb.Event {
	event := About(after, pb.Event_CREATED, "Created with image %s.", after.GetSpec().GetImage())
	if before == nil {
		return event
	}
	event.ChangedFields = ChangedFields(before, after)
	event.Type, event.Summary = classify(before, after, event.GetChangedFields())
	if after.GetRolloutGeneration() == before.GetRolloutGeneration() {
		return event
	}
	event.Promotion = after.GetPromotion()
	if event.Rollback = proto.CloneOf(after.GetRollback()); event.Rollback != nil {
		event.Rollback.Problems = withoutMessages(event.Rollback.GetProblems())
	}
	if lifecycle.IsRollingOut(before) && len(after.GetRollback().GetProblems()) == 0 {
		event.SupersededGeneration = before.GetRolloutGeneration()
	}
	return event
}

// About returns an event about an app's present generation.
func About(app *pb.AppService, kind pb.Event_Type, format string, args ...any) *pb.Event {
	return &pb.Event{
		Type: kind, Resource: app.GetName(), Uid: app.GetUid(), Generation: app.GetGeneration(),
		Image: app.GetSpec().GetImage(), Summary: fmt.Sprintf(format, args...),
	}
}

func classify(before, after *pb.AppService, fields []string) (pb.Event_Type, string) {
	rolledOut, image := after.GetRolloutGeneration() != before.GetRolloutGeneration(), after.GetSpec().GetImage()
	switch {
	case after.GetDeleteTime() != nil:
		return pb.Event_DELETE_REQUESTED, "Asked the cluster to delete the app."
	case before.GetLostWrite() != nil:
		return pb.Event_UPDATED, fmt.Sprintf("Set the whole spec, with image %s, after the database had lost a write.", image)
	case rolledOut && after.GetRollback() != nil:
		return pb.Event_ROLLED_BACK, summarizeRollback(after.GetRollback())
	case rolledOut && after.GetPromotion() != nil:
		return pb.Event_PROMOTED, fmt.Sprintf("Promoted %s from %s.", image, after.GetPromotion().GetSource())
	case !proto.Equal(before.GetRestartTime(), after.GetRestartTime()):
		return pb.Event_RESTARTED, "Restarted."
	case !rolledOut && !proto.Equal(before.GetCanary().GetOrder(), after.GetCanary().GetOrder()):
		return classifyOrder(after, before.GetStatus().GetCanary())
	case after.GetPaused() && !before.GetPaused():
		return pb.Event_PAUSED, "Paused."
	case before.GetPaused() && !after.GetPaused():
		return pb.Event_RESUMED, "Resumed."
	case len(fields) == 0 && changesVersions(before, after):
		return pb.Event_UPDATED, summarizeSecrets(before, after)
	case image != before.GetSpec().GetImage():
		return pb.Event_UPDATED, fmt.Sprintf("Deployed %s in place of %s.", image, before.GetSpec().GetImage())
	case rolledOut || slices.ContainsFunc(fields, func(field string) bool { return !strings.HasPrefix(field, "spec.") }):
		return pb.Event_UPDATED, "Changed " + enumerate(fields) + "."
	case after.GetSpec().Replicas != nil:
		return pb.Event_SCALED, fmt.Sprintf("Scaled to %d.", after.GetSpec().GetReplicas())
	default:
		return pb.Event_SCALED, "Changed " + enumerate(fields) + "."
	}
}

func summarizeRollback(rollback *pb.Rollback) string {
	summary := fmt.Sprintf("Rolled back to revision %d", rollback.GetRevision())
	if len(rollback.GetProblems()) > 0 {
		summary += fmt.Sprintf(", as revision %d failed%s", rollback.GetUndoneGeneration(), cause(rollback.GetProblems()))
	}
	if len(rollback.GetCrossedMigrations()) > 0 {
		summary += ". This crosses a migration, and does not undo it"
	}
	return summary + "."
}

func enumerate(items []string) string {
	const most = 3
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and more"
	}
	return strings.Join(items, ", ")
}
