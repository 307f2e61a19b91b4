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
	"berth.dev/berth/internal/quantity"
)

// filesVolume is the volume that the workload makes for a spec's files.
const filesVolume = "berth-files"

// checkPod has the rules that span a pod's containers.
func (v *Violations) checkPod(spec *pb.AppServiceSpec, at Path) {
	containers := firstUse{}
	if name := spec.GetContainerName(); name != "" {
		containers[name] = at.Field("containerName")
	}
	volumes := v.checkVolumeNames(spec, at)
	v.checkMounts(spec, volumes, v.checkMainPaths(spec, at), at)
	v.checkSleeps(spec, spec, at)
	for at, c := range OtherContainers(spec, at) {
		v.unique(containers, c.GetName(), at.Field("name"))
		v.checkMounts(c, volumes, firstUse{}, at)
		v.checkSleeps(spec, c, at)
	}
	v.checkContainerRoles(spec, at)
	v.checkPodMetadata(spec, at)
	v.checkPodPatch(spec.GetPodPatch(), at.Field("podPatch"))
}

// OtherContainers yields the init containers and the sidecars.
func OtherContainers(spec *pb.AppServiceSpec, at Path) iter.Seq2[Path, *pb.Container] {
	return func(yield func(Path, *pb.Container) bool) {
		for i, c := range spec.GetInitContainers() {
			if !yield(at.Field("initContainers").Index(i), c) {
				return
			}
		}
		for i, c := range spec.GetSidecars() {
			if !yield(at.Field("sidecars").Index(i), c) {
				return
			}
		}
	}
}

// RunContainers yields the containers that a run of a job or a task has beside its main one. Those are the native sidecars.
func RunContainers(spec *pb.AppServiceSpec, at Path) iter.Seq2[Path, *pb.Container] {
	return func(yield func(Path, *pb.Container) bool) {
		for i, c := range spec.GetInitContainers() {
			if IsNativeSidecar(c) && !yield(at.Field("initContainers").Index(i), c) {
				return
			}
		}
	}
}

// IsNativeSidecar reports whether an init container goes on running beside the others.
func IsNativeSidecar(c *pb.Container) bool { return c.GetRestartPolicy() == "Always" }

// CheckID has the rules that depend on an app's id.
func CheckID(id string, spec *pb.AppServiceSpec) error {
	var v Violations
	for at, c := range OtherContainers(spec, "spec") {
		if spec.GetContainerName() == "" && c.GetName() == id {
			v.Addf(at.Field("name"), "is the app's id, which names the main container; change it or set containerName")
		}
	}
	return v.Err()
}

func (v *Violations) checkContainerRoles(spec *pb.AppServiceSpec, at Path) {
	for i, c := range spec.GetInitContainers() {
		if c.GetRestartPolicy() == "" && (c.ReadinessProbe != nil || c.LivenessProbe != nil || c.StartupProbe != nil || c.Lifecycle != nil) {
			v.Addf(at.Field("initContainers").Index(i), "runs to completion, so it takes no probe or lifecycle; remove them or set restartPolicy to Always")
		}
	}
	for i, c := range spec.GetSidecars() {
		if c.GetRestartPolicy() != "" {
			v.Addf(at.Field("sidecars").Index(i).Field("restartPolicy"), "is for init containers; a sidecar always restarts")
		}
	}
}

func (v *Violations) checkVolumeNames(spec *pb.AppServiceSpec, at Path) firstUse {
	volumes := firstUse{filesVolume: at.Field("files")}
	for i, volume := range spec.GetVolumes() {
		v.unique(volumes, volume.GetName(), at.Field("volumes").Index(i).Field("name"))
	}
	for i, disk := range spec.GetStorage() {
		v.unique(volumes, disk.GetName(), at.Field("storage").Index(i).Field("name"))
	}
	delete(volumes, filesVolume)
	return volumes
}

// checkMainPaths returns the paths that files and storage take in the main container.
func (v *Violations) checkMainPaths(spec *pb.AppServiceSpec, at Path) firstUse {
	paths := firstUse{}
	for i, disk := range spec.GetStorage() {
		if disk.GetMountPath() != "" {
			v.unique(paths, disk.GetMountPath(), at.Field("storage").Index(i).Field("mountPath"))
		}
	}
	files := spec.GetFiles()[:min(len(spec.GetFiles()), mostCompared)]
	for i, file := range files {
		at := at.Field("files").Index(i).Field("path")
		v.unique(paths, file.GetPath(), at)
		for _, other := range files {
			if strings.HasPrefix(file.GetPath(), other.GetPath()+"/") && other.GetPath() != "" {
				v.Addf(at, "is inside %q, which is a file", Clip(other.GetPath()))
				break
			}
		}
	}
	return paths
}

func (v *Violations) checkMounts(c Container, volumes, paths firstUse, at Path) {
	for i, mount := range c.GetVolumeMounts() {
		at := at.Field("volumeMounts").Index(i)
		if _, known := volumes[mount.GetName()]; !known {
			v.Addf(at.Field("name"), "%q is not among volumes or storage; add it there", Clip(mount.GetName()))
		}
		v.unique(paths, slashpath.Clean(mount.GetMountPath()), at.Field("mountPath"))
	}
}

func (v *Violations) checkSleeps(spec *pb.AppServiceSpec, c Container, at Path) {
	grace := int32(30)
	if spec.TerminationGracePeriodSeconds != nil {
		grace = spec.GetTerminationGracePeriodSeconds()
	}
	check := func(name string, handler *pb.LifecycleHandler) {
		if handler.GetSleep().GetSeconds() > grace {
			v.Addf(at.Field(fmt.Sprintf("lifecycle.%s.sleep.seconds", name)), "must not exceed terminationGracePeriodSeconds, which is %d", grace)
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

func (v *Violations) checkPodMetadata(spec *pb.AppServiceSpec, at Path) {
	for field, labels := range map[string]map[string]string{"selector": spec.GetSelector(), "podLabels": spec.GetPodLabels()} {
		// Berth sets this one on no pod, and many charts do.
		labels = maps.Clone(labels)
		delete(labels, managedBy)
		v.checkKeys(labels, at.Field(field))
	}
	for key, value := range spec.GetPodLabels() {
		if selected, ok := spec.GetSelector()[key]; ok && selected != value {
			v.Addf(at.Field("podLabels").Key(key), "differs from the selector's value; remove it")
		}
	}
	v.checkAnnotations(spec.GetPodAnnotations(), at.Field("podAnnotations"))
	for key, value := range spec.GetPodAnnotations() {
		for _, prefix := range supersededAnnotations {
			if strings.HasPrefix(key, prefix) {
				v.Addf(at.Field("podAnnotations").Key(key), "is Kubernetes' own; use the security contexts or tolerations instead")
			}
		}
		if cost, _ := strconv.ParseInt(value, 10, 32); key == "controller.kubernetes.io/pod-deletion-cost" && strconv.FormatInt(cost, 10) != value {
			v.Addf(at.Field("podAnnotations").Key(key), "must be a whole number")
		}
	}
}

// checkPodPatch checks only that the patch can be JSON, which gRPC does not ensure,
// and that the cluster can read it in reasonable time.
func (v *Violations) checkPodPatch(patch *structpb.Struct, at Path) {
	if patch == nil {
		return
	}
	data, err := protojson.Marshal(patch)
	if err == nil {
		err = protojson.UnmarshalOptions{RecursionLimit: 32}.Unmarshal(data, new(structpb.Struct))
	}
	if err != nil {
		v.Addf(at, "must be JSON that is not nested too deeply")
	} else if costly := quantity.FindCostly(patch.AsMap()); costly != "" {
		v.Addf(at.Field(costly[1:]), `must be a quantity such as 2, "100m", "64Mi" or "1G"`)
	}
}

func (v *Violations) checkSysctls(sysctls []*pb.Sysctl, at Path) {
	names := firstUse{}
	for i, sysctl := range sysctls {
		v.unique(names, sysctl.GetName(), at.Index(i).Field("name"))
	}
}

func (v *Violations) checkToleration(toleration *pb.Toleration, at Path) {
	switch exists := toleration.GetOperator() == "Exists"; {
	case exists && toleration.GetValue() != "":
		v.Addf(at.Field("value"), "must be empty with the operator Exists")
	case !exists && toleration.GetKey() == "":
		v.Addf(at.Field("key"), "is required, unless the operator is Exists")
	}
	if toleration.TolerationSeconds != nil && toleration.GetEffect() != "NoExecute" {
		v.Addf(at.Field("tolerationSeconds"), "needs the effect NoExecute")
	}
}
