package spec

import (
	"fmt"
	"iter"
	"maps"
	slashpath "path"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
)

// filesVolume is the volume that the workload makes for a spec's files.
const filesVolume = "berth-files"

// checkPod has the rules that span a pod's containers.
func (v *Violations) checkPod(spec *pb.AppServiceSpec, at path) {
	containers := firstUse{}
	if name := spec.GetContainerName(); name != "" {
		containers[name] = at.field("containerName")
	}
	volumes := v.checkVolumeNames(spec, at)
	v.checkMounts(spec, volumes, v.checkMainPaths(spec, at), at)
	v.checkSleeps(spec, spec, at)
	for at, c := range otherContainers(spec, at) {
		v.unique(containers, c.GetName(), at.field("name"))
		v.checkMounts(c, volumes, firstUse{}, at)
		v.checkSleeps(spec, c, at)
	}
	v.checkContainerRoles(spec, at)
	v.checkPodMetadata(spec, at)
	v.checkPodPatch(spec.GetPodPatch(), at.field("podPatch"))
}

// otherContainers yields the init containers and the sidecars.
func otherContainers(spec *pb.AppServiceSpec, at path) iter.Seq2[path, *pb.Container] {
	return func(yield func(path, *pb.Container) bool) {
		for i, c := range spec.GetInitContainers() {
			if !yield(at.field("initContainers").index(i), c) {
				return
			}
		}
		for i, c := range spec.GetSidecars() {
			if !yield(at.field("sidecars").index(i), c) {
				return
			}
		}
	}
}

// CheckID has the rules that depend on an app's id.
func CheckID(id string, spec *pb.AppServiceSpec) error {
	var v Violations
	for at, c := range otherContainers(spec, "spec") {
		if spec.GetContainerName() == "" && c.GetName() == id {
			v.addf(at.field("name"), "is the app's id, which names the main container; change it or set containerName")
		}
	}
	return v.err()
}

func (v *Violations) checkContainerRoles(spec *pb.AppServiceSpec, at path) {
	for i, c := range spec.GetInitContainers() {
		if c.GetRestartPolicy() == "" && (c.ReadinessProbe != nil || c.LivenessProbe != nil || c.StartupProbe != nil || c.Lifecycle != nil) {
			v.addf(at.field("initContainers").index(i), "runs to completion, so it takes no probe or lifecycle; remove them or set restartPolicy to Always")
		}
	}
	for i, c := range spec.GetSidecars() {
		if c.GetRestartPolicy() != "" {
			v.addf(at.field("sidecars").index(i).field("restartPolicy"), "is for init containers; a sidecar always restarts")
		}
	}
}

func (v *Violations) checkVolumeNames(spec *pb.AppServiceSpec, at path) firstUse {
	volumes := firstUse{filesVolume: at.field("files")}
	for i, volume := range spec.GetVolumes() {
		v.unique(volumes, volume.GetName(), at.field("volumes").index(i).field("name"))
	}
	for i, disk := range spec.GetStorage() {
		v.unique(volumes, disk.GetName(), at.field("storage").index(i).field("name"))
	}
	delete(volumes, filesVolume)
	return volumes
}

// checkMainPaths returns the paths that files and storage take in the main container.
func (v *Violations) checkMainPaths(spec *pb.AppServiceSpec, at path) firstUse {
	paths := firstUse{}
	for i, disk := range spec.GetStorage() {
		if disk.GetMountPath() != "" {
			v.unique(paths, disk.GetMountPath(), at.field("storage").index(i).field("mountPath"))
		}
	}
	for i, file := range spec.GetFiles() {
		at := at.field("files").index(i).field("path")
		v.unique(paths, file.GetPath(), at)
		for _, other := range spec.GetFiles() {
			if strings.HasPrefix(file.GetPath(), other.GetPath()+"/") && other.GetPath() != "" {
				v.addf(at, "is inside %q, which is a file", Clip(other.GetPath()))
				break
			}
		}
	}
	return paths
}

func (v *Violations) checkMounts(c container, volumes, paths firstUse, at path) {
	for i, mount := range c.GetVolumeMounts() {
		at := at.field("volumeMounts").index(i)
		if _, known := volumes[mount.GetName()]; !known {
			v.addf(at.field("name"), "%q is not among volumes or storage; add it there", Clip(mount.GetName()))
		}
		v.unique(paths, slashpath.Clean(mount.GetMountPath()), at.field("mountPath"))
	}
}

func (v *Violations) checkSleeps(spec *pb.AppServiceSpec, c container, at path) {
	grace := int32(30)
	if spec.TerminationGracePeriodSeconds != nil {
		grace = spec.GetTerminationGracePeriodSeconds()
	}
	check := func(name string, handler *pb.LifecycleHandler) {
		if handler.GetSleep().GetSeconds() > grace {
			v.addf(at.field(fmt.Sprintf("lifecycle.%s.sleep.seconds", name)), "must not exceed terminationGracePeriodSeconds, which is %d", grace)
		}
	}
	check("postStart", c.GetLifecycle().GetPostStart())
	check("preStop", c.GetLifecycle().GetPreStop())
}

// Kubernetes reads these pod annotations itself, and each now has a field.
var supersededAnnotations = []string{
	"container.apparmor.security.beta.kubernetes.io/", "container.seccomp.security.alpha.kubernetes.io/",
	"seccomp.security.alpha.kubernetes.io/", "scheduler.alpha.kubernetes.io/tolerations", "kubernetes.io/config.",
}

func (v *Violations) checkPodMetadata(spec *pb.AppServiceSpec, at path) {
	for field, labels := range map[string]map[string]string{"selector": spec.GetSelector(), "podLabels": spec.GetPodLabels()} {
		// Berth sets this one on no pod, and many charts do.
		labels = maps.Clone(labels)
		delete(labels, managedBy)
		v.checkKeys(labels, at.field(field))
	}
	for key, value := range spec.GetPodLabels() {
		if selected, ok := spec.GetSelector()[key]; ok && selected != value {
			v.addf(at.field("podLabels").key(key), "differs from the selector's value; remove it")
		}
	}
	v.checkAnnotations(spec.GetPodAnnotations(), at.field("podAnnotations"))
	for key, value := range spec.GetPodAnnotations() {
		for _, prefix := range supersededAnnotations {
			if strings.HasPrefix(key, prefix) {
				v.addf(at.field("podAnnotations").key(key), "is Kubernetes' own; use the security contexts or tolerations instead")
			}
		}
		if cost, _ := strconv.ParseInt(value, 10, 32); key == "controller.kubernetes.io/pod-deletion-cost" && strconv.FormatInt(cost, 10) != value {
			v.addf(at.field("podAnnotations").key(key), "must be a whole number")
		}
	}
}

// checkPodPatch checks only that the patch can be JSON, which gRPC does not ensure.
func (v *Violations) checkPodPatch(patch *structpb.Struct, at path) {
	if patch == nil {
		return
	}
	data, err := protojson.Marshal(patch)
	if err == nil {
		err = protojson.UnmarshalOptions{RecursionLimit: 32}.Unmarshal(data, new(structpb.Struct))
	}
	if err != nil {
		v.addf(at, "must be JSON that is not nested too deeply")
	}
}

func (v *Violations) checkSysctls(sysctls []*pb.Sysctl, at path) {
	names := firstUse{}
	for i, sysctl := range sysctls {
		v.unique(names, sysctl.GetName(), at.index(i).field("name"))
	}
}

func (v *Violations) checkToleration(toleration *pb.Toleration, at path) {
	switch exists := toleration.GetOperator() == "Exists"; {
	case exists && toleration.GetValue() != "":
		v.addf(at.field("value"), "must be empty with the operator Exists")
	case !exists && toleration.GetKey() == "":
		v.addf(at.field("key"), "is required, unless the operator is Exists")
	}
	if toleration.TolerationSeconds != nil && toleration.GetEffect() != "NoExecute" {
		v.addf(at.field("tolerationSeconds"), "needs the effect NoExecute")
	}
}
