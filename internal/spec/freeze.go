package spec

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// FreezePath is how a mask names an environment's freeze.
const FreezePath = "policy.frozen"

// CheckFreeze refuses, in a frozen environment, every write but those that one
// needs in an incident: a rollback, a change of scale, a pause and its end.
func CheckFreeze(stored, next *pb.AppService, environment *pb.Environment) error {
	if !environment.GetPolicy().GetFrozen() || passesFreeze(stored, next) {
		return nil
	}
	verb := "changed"
	switch {
	case stored == nil:
		verb = "created"
	case next.GetDeleteTime() != nil:
		verb = "deleted"
	case !proto.Equal(stored.GetRestartTime(), next.GetRestartTime()):
		verb = "restarted"
	case !proto.Equal(stored.GetPromotion(), next.GetPromotion()) && next.GetPromotion() != nil:
		verb = "promoted"
	}
	return Frozen(environment, "no app can be "+verb)
}

func passesFreeze(stored, next *pb.AppService) bool {
	if stored == nil || next == nil {
		return next == stored
	}
	rolledBack := next.GetRollback() != nil && next.GetRolloutGeneration() != stored.GetRolloutGeneration()
	rest := proto.CloneOf(next)
	// A canary's order passes too. :advance checks for a freeze by itself.
	rest.Generation, rest.Paused, rest.Canary = stored.GetGeneration(), stored.GetPaused(), stored.GetCanary()
	rest.Spec.Replicas, rest.Spec.Autoscaling = stored.GetSpec().Replicas, stored.GetSpec().GetAutoscaling()
	return rolledBack || proto.Equal(rest, stored)
}

// Frozen returns the refusal of a write if the environment is frozen. consequence is such as "no app can be deleted".
func Frozen(environment *pb.Environment, consequence string) error {
	if !environment.GetPolicy().GetFrozen() {
		return nil
	}
	text, freeze := names.ID(environment.GetName())+" is frozen", environment.GetFreeze()
	if freeze.GetActor() != "" {
		text += " by " + freeze.GetActor()
	}
	if end := freeze.GetExpireTime(); end != nil {
		text += " until " + end.AsTime().Format(time.RFC3339)
	}
	if freeze.GetMessage() != "" {
		text += fmt.Sprintf(" (%q)", Clip(freeze.GetMessage()))
	}
	return frozenError(text + ", so " + consequence + ". While policy.frozen is set you can still roll back, scale and pause; an admin there can unfreeze it, or write with breakGlass")
}

// frozenError is [ErrPolicy] in words of its own. It blames no field, since no other value would pass.
type frozenError string

func (e frozenError) Error() string { return string(e) }
func (frozenError) Unwrap() error   { return ErrPolicy }

// SetFreeze returns an environment that is frozen, or with nil one that is not.
func SetFreeze(stored *pb.Environment, freeze *pb.Freeze) *pb.Environment {
	next := proto.CloneOf(stored)
	if next.Freeze = freeze; freeze != nil || next.GetPolicy() != nil {
		next.Policy = cmp.Or(next.GetPolicy(), new(pb.Policy))
		next.Policy.Frozen = freeze != nil
	}
	return next
}

// Expire returns an environment as it is once its freeze, or its life as a preview, has run out.
func Expire(stored *pb.Environment, now time.Time) *pb.Environment {
	isOver := func(end *timestamppb.Timestamp) bool { return end != nil && !end.AsTime().After(now) }
	next := proto.CloneOf(stored)
	if isOver(stored.GetFreeze().GetExpireTime()) {
		next = SetFreeze(stored, nil)
	}
	if isOver(stored.GetExpireTime()) && stored.GetDeleteTime() == nil {
		next.DeleteTime = timestamppb.New(now)
	}
	return next
}

// KeepFreeze keeps next frozen unless its patch meant to end the freeze. A freeze is
// set by hand, so a file that was written before it and replaces the whole policy
// does not count. A mask that names the field does, and so does a patch that was
// made from the stored environment, whose author has seen the freeze.
func KeepFreeze(stored, next, patch *pb.Environment, paths []string) {
	if stored.GetPolicy().GetFrozen() && !slices.Contains(paths, FreezePath) && !proto.Equal(patch.GetUpdateTime(), stored.GetUpdateTime()) {
		next.Policy = cmp.Or(next.GetPolicy(), new(pb.Policy))
		next.Policy.Frozen = true
	}
	if !next.GetPolicy().GetFrozen() {
		next.Freeze = nil
	}
}
