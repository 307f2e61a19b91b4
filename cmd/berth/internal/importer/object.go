package importer

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

// object is one Kubernetes object.
type object struct {
	file  string
	order int
	node  *yamltree.Node

	apiVersion, kind, namespace, name string
	// pods is set for a workload of any kind.
	pods *pods

	// fields are what a person would have written. They are nil for a kind that has no schema here.
	fields tree
	lines  map[string]int
}

func newObject(source Source, order int) *object {
	node := source.Node
	o := &object{
		file: source.File, order: order, node: node, lines: map[string]int{},
		apiVersion: node.Get("apiVersion").Text(), kind: node.Get("kind").Text(),
		namespace: node.Get("metadata.namespace").Text(), name: node.Get("metadata.name").Text(),
	}
	o.pods = podsOf(o)
	return o
}

func (o *object) at(path string) place { return place{o, path} }

func (o *object) title() string {
	return strings.TrimSpace(spec.Clip(o.kind) + " " + spec.Clip(o.name))
}

// isNear lets an object with no namespace be in any: charts often name it on only some.
func (o *object) isNear(other *object) bool {
	return o.namespace == other.namespace || o.namespace == "" || other.namespace == ""
}

// isLive reports whether the object was read from a cluster.
func (o *object) isLive() bool {
	return o.node.Get("metadata.uid").Text()+o.node.Get("metadata.creationTimestamp").Text() != ""
}

// controlled objects to an object that has a controller, which would fight an app over it.
func (o *object) controlled() *objection {
	for _, owner := range o.fields.list("metadata.ownerReferences") {
		if owner["controller"] == true {
			return o.at("metadata.ownerReferences").objectf("%s %s controls it", spec.Clip(owner.text("kind")), spec.Clip(owner.text("name")))
		}
	}
	return nil
}

// pods is what tells whether a workload shares a Service or a claim.
type pods struct {
	labels map[string]string
	claims []string
	// passing pods run to an end and serve nothing, though charts give them a Service's labels.
	passing bool
}

func podsOf(o *object) *pods {
	template := o.node.Get("spec.template")
	switch o.kind {
	case "ReplicaSet", "Pod":
		// One that has an owner is listed beside it by kubectl get all.
		if o.node.Get("metadata.ownerReferences") != nil {
			return nil
		}
		if o.kind == "Pod" {
			template = o.node
		}
	case "CronJob":
		template = o.node.Get("spec.jobTemplate.spec.template")
	}
	if template == nil {
		return nil
	}
	found := &pods{labels: map[string]string{}, passing: o.kind == "Job" || o.kind == "CronJob" || o.kind == "Pod" && isHook(o)}
	if labels := template.Get("metadata.labels"); labels != nil && labels.Kind == yaml.MappingNode {
		for _, label := range labels.Children {
			found.labels[label.Key] = label.Text()
		}
	}
	if volumes := template.Get("spec.volumes"); volumes != nil {
		for _, volume := range volumes.Children {
			found.claims = append(found.claims, volume.Get("persistentVolumeClaim.claimName").Text())
		}
	}
	return found
}

func isHook(o *object) bool {
	annotations := o.node.Get("metadata.annotations")
	return annotations.Field("helm.sh/hook") != nil || annotations.Field("argocd.argoproj.io/hook") != nil
}

// match reports whether a selector finds the pods. An empty one finds none, as for a Service.
func (p pods) match(selector tree) bool {
	for key, want := range selector {
		if value, ok := p.labels[key]; !ok || value != want {
			return false
		}
	}
	return len(selector) > 0
}
