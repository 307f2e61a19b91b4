package importer

import (
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

const podPath = "spec.template.spec"

// podFields are the fields of a pod that a spec has, with their names there.
var podFields = map[string]string{
	"securityContext": "podSecurityContext", "serviceAccountName": "serviceAccountName", "imagePullSecrets": "imagePullSecrets",
	"nodeSelector": "nodeSelector", "tolerations": "tolerations", "terminationGracePeriodSeconds": "terminationGracePeriodSeconds",
	"volumes": "volumes",
}

var containerDescriptor = new(pb.Container).ProtoReflect().Descriptor()

// container is one of a pod's.
type container struct {
	fields tree
	at     place
	// list is "containers" or "initContainers".
	list string
}

func (d *draft) containers(list string) (containers []container) {
	at := d.deployment.at(podPath).field(list)
	for i, fields := range d.deployment.fields.list(at.path) {
		containers = append(containers, container{fields, at.index(i), list})
	}
	return containers
}

// carryPod splits the pod spec between the spec's own fields and podPatch.
func (d *draft) carryPod(service *service) {
	at := d.deployment.at(podPath)
	pod, containers := d.deployment.fields.child(at.path), d.containers("containers")
	to := target{d.app.make("spec"), "spec", tree{}}
	disks := d.joinClaims()
	for _, key := range pod.keys("containers", "initContainers") {
		d.carryField(to, podFields[key], key, pod, at, disks...)
	}
	if own, ok := to.patch["topologySpreadConstraints"].([]any); ok {
		to.patch["topologySpreadConstraints"] = replacing(own) // They would be merged with Berth's.
	}

	main := d.mainContainer(containers, service)
	for i, c := range slices.Concat(containers, d.containers("initContainers")) {
		var patch tree
		if i == main {
			patch = d.carryMain(c, service)
		} else {
			patch = d.carryOther(c, service)
		}
		if len(patch) > 0 {
			patch["name"] = c.fields["name"]
			to.patch.add(c.list, patch)
		}
	}
	if main > 0 {
		to.patch[orderDirective+"containers"] = orderOf(pod.list("containers"), "name")
		d.notes.add(Patched, containers[main].at, "is the app's main container, which would come first; the patch keeps the order")
	}
	if len(to.patch) > 0 {
		d.app.set("spec.podPatch", to.patch)
	}
}

// mainContainer picks the one whose image a deploy should change.
func (d *draft) mainContainer(containers []container, service *service) int {
	annotations := d.deployment.fields.child("spec.template.metadata.annotations")
	for _, isMain := range []func(container) bool{
		func(c container) bool {
			return c.fields["name"] == annotations["kubectl.kubernetes.io/default-container"]
		},
		func(c container) bool { return c.fields["name"] == d.deployment.name },
		service.targets,
	} {
		if i := slices.IndexFunc(containers, isMain); i >= 0 {
			return i
		}
	}
	return 0
}

func (d *draft) carryMain(c container, service *service) (patch tree) {
	to := target{d.app.child("spec"), "spec", tree{}}
	if name := c.fields.text("name"); name != d.id {
		to.fields.set("containerName", name)
		d.require("spec.containerName", c.at.field("name"))
	}
	d.carryContainer(to, c, "ports", "restartPolicy")
	if c.fields["restartPolicy"] != nil {
		d.carryField(to, "", "restartPolicy", c.fields, c.at)
	}
	d.carryPorts(to, c, service)
	return to.patch
}

func (d *draft) carryOther(c container, service *service) (patch tree) {
	list := "spec.initContainers"
	if c.list == "containers" {
		list = "spec.sidecars"
	}
	to := target{fields: tree{"name": c.fields["name"]}, patch: tree{}}
	to.path = yamltree.IndexPath(list, d.app.add(list, to.fields))
	d.require(to.path, c.at)
	if service.targets(c) {
		// The app's ports have those that the Service needs, and a spec declares none twice.
		to.patch["ports"] = c.fields["ports"]
		d.notes.add(Patched, c.at.field("ports"), "only the main container's ports can be on an app's Service; the patch moves them back here")
		d.carryContainer(to, c, "ports")
	} else {
		d.carryContainer(to, c)
	}
	return to.patch
}

func (d *draft) carryContainer(to target, c container, except ...string) {
	d.checkContainer(c)
	to.fields.set("image", c.fields["image"])
	d.require(to.path+".image", c.at.field("image"))
	for _, key := range c.fields.keys(append(except, "name", "image")...) {
		name := key
		if spec.FieldNamed(containerDescriptor, key) == nil {
			name = ""
		}
		d.carryField(to, name, key, c.fields, c.at)
	}
}

// checkContainer finds common mistakes that podPatch would hide until the cluster refused them.
func (d *draft) checkContainer(c container) {
	if c.fields["name"] == nil {
		d.notes.add(Broken, c.at.field("name"), "is required")
	}
	volumes := d.deployment.fields.list(podPath + ".volumes")
	for i, mount := range c.fields.list("volumeMounts") {
		if !slices.ContainsFunc(volumes, func(volume tree) bool { return volume["name"] == mount["name"] }) {
			d.notes.add(Broken, c.at.field("volumeMounts").index(i), "%q is not among the pod's volumes; add it there", spec.Clip(mount.text("name")))
		}
	}
	for i, port := range c.fields.list("ports") {
		if number := socketOf(port).number; number < 1 || number > 65535 {
			d.notes.add(Broken, c.at.field("ports").index(i).field("containerPort"), "must be from 1 to 65535")
		}
	}
}
