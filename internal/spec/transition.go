package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
)

// checkTransition refuses what is valid by itself but cannot follow the stored
// spec, as Kubernetes could not change it in place.
//
// The stored spec is not always what the cluster has. Until it has been ready, a
// change that could follow lastReady passes too, so that there is always a way back.
func checkTransition(stored, next *pb.AppService, lastReady *pb.AppServiceSpec) error {
	var v Violations
	old, spec := stored.GetSpec(), next.GetSpec()
	if !maps.Equal(old.GetSelector(), spec.GetSelector()) {
		v.Addf("spec.selector", "never changes; send the one that the app was created with")
	}
	if old.GetAutoscaling() != nil && spec.GetAutoscaling() == nil && spec.Replicas == nil {
		v.Addf("spec.replicas", "must be set when autoscaling is dropped, so that the app does not shrink to the default")
	}
	// The scale may have been kept from the stored spec, unseen by validation.
	v.checkSingleWriter(spec, "spec")

	settled := stored.GetStatus().GetReadyGeneration() >= stored.GetRolloutGeneration() && !stored.GetStatus().GetFailedProbation()
	if settled {
		lastReady = nil
	}
	v.checkFromEither(old, lastReady, func(v *Violations, from *pb.AppServiceSpec) { v.checkHeadless(names.ID(stored.GetName()), from, spec) })
	v.checkFromEither(old, lastReady, func(v *Violations, from *pb.AppServiceSpec) { v.checkNodePorts(names.ID(stored.GetName()), from, spec) })
	if rollsBack := next.GetRollback() != nil && !proto.Equal(stored.GetRollback(), next.GetRollback()); settled || !rollsBack {
		v.checkFromEither(old, lastReady, func(v *Violations, from *pb.AppServiceSpec) { v.checkRenumbering(from, spec) })
	}
	for i, disk := range spec.GetStorage() {
		v.checkFromEither(old, lastReady, func(v *Violations, from *pb.AppServiceSpec) {
			// A disk that is newer than lastReady may have its claim by now.
			before := cmp.Or(diskNamed(from, disk.GetName()), diskNamed(old, disk.GetName()))
			v.checkDisk(stored.GetStatus(), before, disk, Path("spec.storage").Index(i))
		})
	}
	return v.Err()
}

// checkFromEither checks a change from the stored spec, unless it passes from the other one.
func (v *Violations) checkFromEither(stored, other *pb.AppServiceSpec, check func(*Violations, *pb.AppServiceSpec)) {
	if other != nil {
		var fromOther Violations
		if check(&fromOther, other); len(fromOther) == 0 {
			return
		}
	}
	check(v, stored)
}

func (v *Violations) checkHeadless(id string, old, spec *pb.AppServiceSpec) {
	if HasService(old) && HasService(spec) && old.GetService().GetHeadless() != spec.GetService().GetHeadless() && !renamesService(id, old, spec) {
		v.Addf("spec.service.headless", "cannot change on a live Service; give service.name another value too")
	}
}

// checkNodePorts keeps a renamed Service from asking for a port that its predecessor holds until the new one exists.
func (v *Violations) checkNodePorts(id string, old, spec *pb.AppServiceSpec) {
	for i, port := range spec.GetPorts() {
		isSame := func(before *pb.Port) bool { return before.GetNodePort() == port.GetNodePort() }
		if port.GetNodePort() != 0 && renamesService(id, old, spec) && slices.ContainsFunc(old.GetPorts(), isSame) {
			v.Addf(Path("spec.ports").Index(i).Field("nodePort"), "is held by the Service under its old name; rename it without the node port in one write, and add that in the next")
		}
	}
}

func renamesService(id string, old, spec *pb.AppServiceSpec) bool {
	return cmp.Or(old.GetService().GetName(), id) != cmp.Or(spec.GetService().GetName(), id)
}

// checkRenumbering keeps a Service port working through a rolling update. It has
// one target, which fits both old and new pods only by number or by name.
func (v *Violations) checkRenumbering(old, spec *pb.AppServiceSpec) {
	if !HasService(old) || !HasService(spec) || len(spec.GetStorage()) > 0 || spec.GetRollout().GetStrategy() == "Recreate" {
		return
	}
	served := map[string]*pb.Port{}
	for _, port := range old.GetPorts() {
		if isExposed(port) {
			served[portKey(servicePort(port), port)] = port
		}
	}
	for i, port := range spec.GetPorts() {
		before := served[portKey(servicePort(port), port)]
		if before != nil && isExposed(port) && before.GetContainerPort() != port.GetContainerPort() && (port.GetName() == "" || port.GetName() != before.GetName()) {
			v.Addf(Path("spec.ports").Index(i).Field("containerPort"),
				"would cut off the running pods, which listen on %d; name the port in one write and change its number in the next, or use the strategy Recreate",
				before.GetContainerPort())
		}
	}
}

// checkDisk compares a disk with the one before, unless the cluster has said that it
// lacks that one. A claim that has grown after all stays large, and loses nothing.
func (v *Violations) checkDisk(status *pb.AppServiceStatus, before, disk *pb.Storage, at Path) {
	problems := status.GetProblems()
	if before == nil || slices.ContainsFunc(problems, isClaimRefused) {
		return
	}
	had, _ := ParseQuantity(before.GetSize())
	if size, _ := ParseQuantity(disk.GetSize()); size.Cmp(had) < 0 && !HasProblem(problems, reason.StorageNotResized) {
		v.Addf(at.Field("size"), "cannot shrink from %s; add another disk and copy the data", &had)
	}
	if before.GetStorageClass() != disk.GetStorageClass() {
		v.Addf(at.Field("storageClass"), "never changes; add another disk and copy the data")
	}
}

// HasProblem reports whether one of some problems has a reason.
func HasProblem(problems []*pb.Problem, why reason.Reason) bool {
	return slices.ContainsFunc(problems, func(p *pb.Problem) bool { return p.GetReason() == why })
}

func isClaimRefused(problem *pb.Problem) bool {
	return slices.Contains([]string{reason.QuotaExceeded, reason.AdmissionDenied, reason.InvalidSpec}, problem.GetReason()) &&
		strings.Contains(strings.ToLower(problem.GetMessage()), "persistentvolumeclaim")
}

func diskNamed(spec *pb.AppServiceSpec, name string) *pb.Storage {
	for _, disk := range spec.GetStorage() {
		if disk.GetName() == name {
			return disk
		}
	}
	return nil
}
