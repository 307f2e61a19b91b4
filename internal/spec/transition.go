package spec

import (
	"cmp"
	"maps"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// checkTransition refuses what is valid by itself but cannot follow the stored
// spec, as Kubernetes could not change it in place.
func checkTransition(stored, next *pb.AppService) error {
	var v Violations
	old, spec := stored.GetSpec(), next.GetSpec()
	if !maps.Equal(old.GetSelector(), spec.GetSelector()) {
		v.Addf("spec.selector", "never changes; send the one that the app was created with")
	}
	if old.GetAutoscaling() != nil && spec.GetAutoscaling() == nil && spec.Replicas == nil {
		v.Addf("spec.replicas", "must be set when autoscaling is dropped, so that the app does not shrink to the default")
	}
	id := names.ID(stored.GetName())
	if HasService(old) && HasService(spec) && old.GetService().GetHeadless() != spec.GetService().GetHeadless() &&
		cmp.Or(old.GetService().GetName(), id) == cmp.Or(spec.GetService().GetName(), id) {
		v.Addf("spec.service.headless", "cannot change on a live Service; give service.name another value too")
	}
	if !undoesUnreadyRollout(stored, next) {
		v.checkRenumbering(old, spec)
	}
	// The scale may have been kept from the stored spec, unseen by validation.
	v.checkSingleWriter(spec, "spec")
	for i, disk := range spec.GetStorage() {
		for _, before := range old.GetStorage() {
			if before.GetName() == disk.GetName() {
				v.checkResize(before, disk, Path("spec.storage").Index(i))
			}
		}
	}
	return v.Err()
}

// undoesUnreadyRollout recognises the rollback that an app may need in order to serve at all.
func undoesUnreadyRollout(stored, next *pb.AppService) bool {
	return next.GetRollback() != nil && !proto.Equal(stored.GetRollback(), next.GetRollback()) &&
		stored.GetStatus().GetReadyGeneration() < stored.GetRolloutGeneration()
}

// checkRenumbering keeps a Service port working through a rolling update. It has
// one target, which fits both old and new pods only by number or by name.
func (v *Violations) checkRenumbering(old, spec *pb.AppServiceSpec) {
	if !HasService(old) || !HasService(spec) || len(spec.GetStorage()) > 0 || spec.GetRollout().GetStrategy() == "Recreate" {
		return
	}
	onService := func(port *pb.Port) string {
		return portKey(cmp.Or(port.GetServicePort(), port.GetContainerPort()), port)
	}
	for i, port := range spec.GetPorts() {
		for _, before := range old.GetPorts() {
			if isExposed(before) && isExposed(port) && onService(before) == onService(port) &&
				before.GetContainerPort() != port.GetContainerPort() && (port.GetName() == "" || port.GetName() != before.GetName()) {
				v.Addf(Path("spec.ports").Index(i).Field("containerPort"),
					"would cut off the running pods, which listen on %d; name the port in one write and change its number in the next, or use the strategy Recreate",
					before.GetContainerPort())
			}
		}
	}
}

func (v *Violations) checkResize(before, disk *pb.Storage, at Path) {
	had, _ := ParseQuantity(before.GetSize())
	if size, _ := ParseQuantity(disk.GetSize()); size.Cmp(had) < 0 {
		v.Addf(at.Field("size"), "cannot shrink from %s; add another disk and copy the data", &had)
	}
	if before.GetStorageClass() != disk.GetStorageClass() {
		v.Addf(at.Field("storageClass"), "never changes; add another disk and copy the data")
	}
}
