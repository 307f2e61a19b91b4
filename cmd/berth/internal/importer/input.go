package importer

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

var joinedKinds = []string{"Deployment", "Service", "HorizontalPodAutoscaler", "Ingress", "PersistentVolumeClaim"}

// removedVersions of Deployment left Kubernetes in 1.16.
var removedVersions = []string{"extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"}

// schemas has the objects that are read in full, by apiVersion and kind. Of any
// other, such as a Secret, only the name can reach the output.
var schemas = map[[2]string]reflect.Type{
	{"apps/v1", "Deployment"}:                          reflect.TypeFor[appsv1.Deployment](),
	{"v1", "Service"}:                                  reflect.TypeFor[corev1.Service](),
	{"v1", "PersistentVolumeClaim"}:                    reflect.TypeFor[corev1.PersistentVolumeClaim](),
	{"autoscaling/v1", "HorizontalPodAutoscaler"}:      reflect.TypeFor[autoscalingv1.HorizontalPodAutoscaler](),
	{"autoscaling/v2", "HorizontalPodAutoscaler"}:      reflect.TypeFor[autoscalingv2.HorizontalPodAutoscaler](),
	{"autoscaling/v2beta2", "HorizontalPodAutoscaler"}: reflect.TypeFor[autoscalingv2.HorizontalPodAutoscaler](),
	{"networking.k8s.io/v1", "Ingress"}:                reflect.TypeFor[networkingv1.Ingress](),
}

// maxNotes ends the reading. Nobody would read more, and each takes memory.
const maxNotes = 100_000

// input is all that was read.
type input struct {
	objects     []*object
	deployments []*object
	notes       notes
}

func read(sources []Source, namespace string) *input {
	in := new(input)
	seen := map[[4]string]*object{}
	for order, source := range sources {
		o := newObject(source, order)
		switch {
		case len(in.notes) > maxNotes:
			in.notes = nil
			in.notes.add(Broken, o.at(""), "comes after more than %d fields that cannot be imported; check that these files are manifests", maxNotes)
			return in
		case o.kind == "" || o.apiVersion == "":
			in.noteMissingHeader(o)
			continue
		case namespace != "" && o.namespace != "" && o.namespace != namespace:
			continue
		}
		if schema := schemas[[2]string{o.apiVersion, o.kind}]; schema != nil {
			in.decode(o, schema)
		} else if o.kind == "Deployment" && slices.Contains(removedVersions, o.apiVersion) {
			in.notes.add(Broken, o.at("apiVersion"), "no supported cluster serves %s; change it to apps/v1, and add spec.selector", o.apiVersion)
		} else if i := slices.IndexFunc(joinedKinds, func(kind string) bool { return kind != o.kind && strings.EqualFold(kind, o.kind) }); i >= 0 {
			in.notes.add(Broken, o.at("kind"), "must be spelt %s", joinedKinds[i])
		}
		identity := [4]string{o.apiVersion, o.kind, o.namespace, o.name}
		if earlier := seen[identity]; earlier != nil && o.fields != nil {
			in.notes.add(Dropped, earlier.at(""), "is defined again at %s:%d, which wins as it does for kubectl; remove one", o.file, o.node.Line)
			in.objects = slices.DeleteFunc(in.objects, func(other *object) bool { return other == earlier })
		}
		in.objects, seen[identity] = append(in.objects, o), o
	}
	in.deployments = slices.DeleteFunc(in.all("Deployment", nil), func(o *object) bool { return o.controlled() != nil })
	return in
}

// noteMissingHeader tells a manifest that lacks its header from a file such as a chart's values.
func (in *input) noteMissingHeader(o *object) {
	if o.node.Get("metadata") != nil && o.node.Get("spec") != nil {
		in.notes.add(Broken, o.at(""), "needs both apiVersion and kind")
	} else {
		in.notes.add(Dropped, o.at(""), "is not a Kubernetes object, which has apiVersion and kind; it was skipped")
	}
}

func (in *input) decode(o *object, schema reflect.Type) {
	o.fields = decoder{&in.notes}.object(o.node, schema, o.at(""))
	if len(validation.IsDNS1123Subdomain(o.name)) > 0 {
		in.notes.add(Broken, o.at("metadata.name"), "must be 1 to 253 lowercase letters, digits, hyphens or dots")
	}
}

// all returns the decoded objects of a kind that are near another, or anywhere if that is nil.
func (in *input) all(kind string, near *object) (found []*object) {
	for _, o := range in.objects {
		if o.kind == kind && o.fields != nil && (near == nil || o.isNear(near)) {
			found = append(found, o)
		}
	}
	return found
}

// neighbour returns some other workload in a Deployment's namespace whose pods pass a test, or nil.
func (in *input) neighbour(deployment *object, test func(pods) bool) *object {
	for _, o := range in.objects {
		if o != deployment && o.pods != nil && o.isNear(deployment) && test(*o.pods) {
			return o
		}
	}
	return nil
}
