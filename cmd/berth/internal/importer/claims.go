package importer

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/internal/yamltree"
)

// joinClaims makes storage of each claim that is just what Berth would make, and
// returns the names of their volumes. Any other is mounted as before: under
// another name it would be a new, empty disk.
func (d *draft) joinClaims() (volumes []string) {
	for _, volume := range d.deployment.fields.list(podPath + ".volumes") {
		for _, o := range d.in.all("PersistentVolumeClaim", d.deployment) {
			if o.name != volume.text("persistentVolumeClaim.claimName") {
				continue
			}
			why := d.objectToClaim(o, volume)
			if why != nil {
				why.reason = "the app mounts it as a volume, since " + why.reason
			}
			if !d.join(o, why) {
				continue
			}
			disk := tree{"name": volume["name"], "size": o.fields.get("spec.resources.requests.storage")}
			disk.set("storageClass", o.fields.get("spec.storageClassName"))
			d.trace(yamltree.IndexPath("spec.storage", d.app.add("spec.storage", disk)), o.at(""))
			volumes = append(volumes, volume.text("name"))
		}
	}
	return volumes
}

func (d *draft) objectToClaim(o *object, volume tree) *objection {
	settings := o.fields.child("spec")
	carried := []string{"accessModes", "resources", "storageClassName"}
	if o.fields.child("metadata.annotations")["pv.kubernetes.io/bound-by-controller"] != nil {
		carried = append(carried, "volumeName")
	}
	replicas, _ := d.app.get("spec.replicas").(int)
	switch name, extra := d.id+"-"+volume.text("name"), settings.keys(carried...); {
	case o.name != name || len(name) > validation.DNS1123LabelMaxLength:
		return o.at("metadata.name").objectf("storage would be a new claim, named APP-VOLUME")
	case len(extra) > 0:
		return o.at("spec").field(extra[0]).objectf("storage has no such field")
	case !reflect.DeepEqual(settings["accessModes"], []any{"ReadWriteOnce"}):
		return o.at("spec.accessModes").objectf("storage is ReadWriteOnce")
	case len(settings.child("resources").keys("requests"))+len(settings.child("resources.requests").keys("storage")) > 0:
		return o.at("spec.resources").objectf("storage has only a size")
	case settings["storageClassName"] == "":
		return o.at("spec.storageClassName").objectf("storage always has a class")
	case len(volume.keys("name", "persistentVolumeClaim"))+len(volume.child("persistentVolumeClaim").keys("claimName")) > 0:
		return o.at("").objectf("storage is never read-only")
	case d.in.neighbour(d.deployment, func(p pods) bool { return slices.Contains(p.claims, o.name) }) != nil:
		return o.at("").objectf("several workloads share it")
	case replicas > 1 || d.app.get("spec.autoscaling") != nil || d.app.get("spec.rollout.strategy") != "Recreate":
		return o.at("").objectf("storage needs one replica and the strategy Recreate")
	}
	return nil
}
