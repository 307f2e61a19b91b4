package importer

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"berth.dev/berth/internal/yamltree"
)

func (d *draft) carryIdentity() {
	source := d.deployment
	if d.id = idFor(source.name); d.id != source.name {
		d.notes.add(Changed, source.at("metadata.name"), "cannot be an id, so the app is %s; it makes a Deployment of its own, so delete this one once the app is ready", d.id)
	}
	if d.adopt {
		d.app.set("spec.adopt", true)
	}
	carried := []string{"replicas", "selector", "template", "strategy", "minReadySeconds", "progressDeadlineSeconds"}
	advice := map[string]string{
		"paused":               "is not part of a spec, and applying the app resumes the rollout; finish or undo that first",
		"revisionHistoryLimit": "has no field in a spec; Berth keeps its own revisions, and the cluster 10 ReplicaSets",
	}
	for _, key := range source.fields.child("spec").keys(carried...) {
		d.notes.add(Dropped, source.at("spec").field(key), "%s", cmp.Or(advice[key], "has no field in a spec; check that the app can do without it"))
	}
}

// idFor returns a DNS-1035 label. A Deployment's name may also have dots, start with a digit or be longer.
func idFor(name string) string {
	if len(validation.IsDNS1035Label(name)) == 0 {
		return name
	}
	id := strings.ReplaceAll(name, ".", "-")
	if unicode.IsDigit(rune(id[0])) {
		id = "app-" + id
	}
	if len(id) > validation.DNS1035LabelMaxLength {
		hash := sha256.Sum256([]byte(name))
		id = fmt.Sprintf("%s-%x", strings.TrimRight(id[:54], "-"), hash[:4])
	}
	return id
}

// takesOver reports whether the app will adopt an object in place of making one that is named after it.
func (d *draft) takesOver(o *object) bool { return d.adopt && o.name == d.id }

// carryPodMetadata keeps the selector and the labels as they are, so that
// whatever found the pods by them still does.
func (d *draft) carryPodMetadata() {
	template := d.deployment.at("spec.template.metadata")
	metadata := d.deployment.fields.child(template.path)
	labels := maps.Clone(metadata.child("labels"))

	selector, at := d.selector(labels), d.deployment.at("spec.selector.matchLabels")
	if maps.Equal(selector, d.appSelector()) {
		selector = nil // An app that was orphaned has Berth's default.
	}
	for _, key := range selector.keys() {
		if refusal := d.refusal(at.key(key)); refusal != "" {
			d.notes.add(Dropped, at.key(key), "without it the app cannot adopt this Deployment, so give the app another name (%s)", refusal)
			continue
		}
		d.app.make("spec.selector")[key] = selector[key]
		d.trace(yamltree.KeyPath("spec.selector", key), at.key(key))
		delete(labels, key)
	}
	d.carryEntries("spec.podLabels", labels, template.field("labels"))
	d.carryEntries("spec.podAnnotations", metadata.child("annotations"), template.field("annotations"))
	for _, key := range metadata.keys("labels", "annotations") {
		advice := "has no field in a spec; check that the pods can do without it"
		if key == "name" || key == "namespace" {
			advice = "has no effect in a template, so nothing need be done"
		}
		d.notes.add(Dropped, template.field(key), "%s", advice)
	}
}

// appSelector is the selector that the app has so far.
func (d *draft) appSelector() tree {
	if selector := d.app.child("spec.selector"); selector != nil {
		return selector
	}
	return tree{"berth.dev/app": d.id}
}

func (d *draft) selector(labels tree) tree {
	at := d.deployment.at("spec.selector")
	given := d.deployment.fields.child(at.path)
	if len(given) == 0 {
		return maps.Clone(labels) // Kubernetes requires one, but the intent is clear.
	}
	selector := tree{}
	maps.Copy(selector, given.child("matchLabels"))
	if len(selector) > 0 && !d.deployment.pods.match(selector) {
		d.notes.add(Broken, at, "does not match spec.template.metadata.labels; give the pods these labels")
	}
	for _, expression := range given.list("matchExpressions") {
		if key := expression.text("key"); labels[key] != nil {
			selector[key] = labels[key]
		}
	}
	if given["matchExpressions"] != nil {
		d.notes.add(Dropped, at.field("matchExpressions"), "an app selects by labels alone, so it cannot adopt this Deployment; give it another name, and delete this one once it is ready")
	}
	return selector
}

func (d *draft) carryScale() {
	at := d.deployment.at("spec.replicas")
	replicas := d.deployment.fields.get(at.path)
	switch autoscaled := d.joinAutoscaler(); {
	case autoscaled && replicas != nil && !d.deployment.isLive():
		d.notes.add(Changed, at, "is left to autoscaling")
	case autoscaled:
	// KEDA may have idled the Deployment. Its count of this moment is no setting to keep.
	case d.isScaledByKEDA():
		if replicas != nil {
			d.notes.add(Changed, at, "is left to KEDA")
		}
		if !d.takesOver(d.deployment) {
			d.app.set(at.path, 1)
		}
	case replicas != nil:
		d.app.set(at.path, replicas)
		d.require(at.path, at)
	case !d.takesOver(d.deployment):
		d.app.set(at.path, 1) // Berth's default is 2, or an adopted Deployment's count.
	}
}
