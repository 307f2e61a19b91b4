package quota

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// Change is what a write does to one app.
type Change struct {
	// From is nil for a new app.
	From, To *pb.AppService
	// Restored is the spec that a rollback goes back to, at the scale that it had then.
	Restored *pb.AppServiceSpec
}

// Concerns reports whether a quota could refuse a change. Other writes need not wait for each other.
func (c Change) Concerns(quota *pb.Quota) bool {
	return quota != nil && (c.growth() != Amount{} || c.checkStated(quota) != nil)
}

// Check decides on the changes of one write, given what the environment requests after them.
// Only growth is refused, so an environment that is over its quota can still shrink.
func Check(quota *pb.Quota, total Amount, changes ...Change) error {
	var before, after, excused Amount
	for _, c := range changes {
		before, after = before.Plus(Of(c.From)), after.Plus(Of(c.To))
	}
	wasOver := checkGrowth(quota, total.beyond(after).Plus(before), Amount{1, 1, 1}) != nil
	for _, c := range changes {
		wasUncounted := c.Restored != nil && Change{To: c.From}.checkStated(quota) != nil
		if err := c.checkStated(quota); err != nil && !c.goesBack() && !wasUncounted {
			return fmt.Errorf("%w: %w", spec.ErrPolicy, err)
		}
		// A failure is no excuse, as a deployer could cause one, spend the room that it frees, and go back.
		if c.goesBack() && wasOver {
			excused = excused.Plus(c.growth())
		}
	}
	return checkGrowth(quota, total, after.beyond(before.Plus(excused)))
}

func (c Change) growth() Amount { return Of(c.To).beyond(Of(c.From)) }

// CheckTask decides on a task of an app, given what the environment requests with it.
func CheckTask(quota *pb.Quota, total Amount, s *pb.AppServiceSpec, resources *pb.Resources) error {
	v := unstated(quota, resources, "spec.resources")
	for at, c := range spec.RunContainers(s, "spec") {
		v = append(v, unstated(quota, c.GetResources(), at.Field("resources"))...)
	}
	if err := v.Err(); err != nil {
		return fmt.Errorf("%w: %w", spec.ErrPolicy, err)
	}
	return checkGrowth(quota, total, OfRun(s, resources))
}

// checkGrowth refuses a total that is over the quota in something that has just been added to it.
func checkGrowth(quota *pb.Quota, total, added Amount) error {
	bounds := limits(quota)
	for kind, name := range resourceNames {
		if limit, bounded := bounds[kind]; bounded && added[kind] > 0 && total[kind] > limit {
			return fmt.Errorf("%w: it adds %s of %s, which makes %s, and policy.quota.%s is %s; request less, scale something down, or ask an admin to raise it",
				spec.ErrPolicy, format(kind, added[kind]), name, format(kind, total[kind]), name, format(kind, limit))
		}
	}
	return nil
}

func limits(quota *pb.Quota) map[int]int64 {
	bounds := map[int]int64{}
	for kind, value := range []*structpb.Value{cpu: quota.GetCpu(), memory: quota.GetMemory(), storage: quota.GetStorage()} {
		if value != nil {
			bounds[kind] = parse(kind, value)
		}
	}
	return bounds
}

// goesBack reports whether a change is a rollback to no more pods than its revision had. A rollback
// keeps the present scale, so without that test an app could scale up while small and then go back to being large.
func (c Change) goesBack() bool {
	return c.Restored != nil && mostPods(c.To.GetSpec()) <= mostPods(c.Restored)
}

// checkStated refuses pods whose requests a quota cannot count. An app that is older than the quota can be restarted and can shrink.
func (c Change) checkStated(quota *pb.Quota) error {
	old, s := c.From.GetSpec(), c.To.GetSpec()
	if old != nil && mostPods(s) <= mostPods(old) && spec.SameButScale(old, s) {
		return nil
	}
	all := runs(s)
	for at, resources := range all {
		if resources == nil {
			delete(all, at) // It has the main container's.
		}
	}
	all["spec.resources"] = s.GetResources()
	for at, container := range spec.OtherContainers(s, "spec") {
		all[at.Field("resources")] = container.GetResources()
	}
	var v spec.Violations
	for at, resources := range all {
		v = append(v, unstated(quota, resources, at)...)
	}
	if patch := s.GetPodPatch(); patch != nil && len(limits(quota)) > 0 && asksForMore(structpb.NewStructValue(patch)) {
		v.Addf("spec.podPatch", "sets resources, an image or a volume claim, which policy.quota cannot count; use the spec's own fields for those")
	}
	return v.Err()
}

func unstated(quota *pb.Quota, resources *pb.Resources, at spec.Path) (v spec.Violations) {
	for kind, example := range []string{cpu: "100m", memory: "128Mi"} {
		if _, bounded := limits(quota)[kind]; bounded && requested(resources)[kind] == 0 {
			v.Addf(at.Field("requests").Key(resourceNames[kind]), "is required by policy.quota.%s; set it above zero, such as %q", resourceNames[kind], example)
		}
	}
	return v
}

// asksForMore reports whether a part of a pod's patch could add a container or a request.
func asksForMore(value *structpb.Value) bool {
	for key, inner := range value.GetStructValue().GetFields() {
		if key == "resources" || key == "image" || key == "volumeClaimTemplate" || asksForMore(inner) {
			return true
		}
	}
	return slices.ContainsFunc(value.GetListValue().GetValues(), asksForMore)
}
