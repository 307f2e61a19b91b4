package importer

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"berth.dev/berth/internal/spec"
)

// object is one Kubernetes object.
type object struct {
	file  string
	order int
	node  *yaml.Node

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
		apiVersion: textAt(node, "apiVersion"), kind: textAt(node, "kind"),
		namespace: textAt(node, "metadata.namespace"), name: textAt(node, "metadata.name"),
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
	return textAt(o.node, "metadata.uid")+textAt(o.node, "metadata.creationTimestamp") != ""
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
	template := lookup(o.node, "spec.template")
	switch o.kind {
	case "ReplicaSet", "Pod":
		// One that has an owner is listed beside it by kubectl get all.
		if lookup(o.node, "metadata.ownerReferences") != nil {
			return nil
		}
		if o.kind == "Pod" {
			template = o.node
		}
	case "CronJob":
		template = lookup(o.node, "spec.jobTemplate.spec.template")
	}
	if template == nil {
		return nil
	}
	found := &pods{labels: map[string]string{}, passing: o.kind == "Job" || o.kind == "CronJob" || o.kind == "Pod" && isHook(o)}
	if labels := lookup(template, "metadata.labels"); labels != nil && labels.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(labels.Content, 2) {
			found.labels[pair[0].Value] = textOf(pair[1])
		}
	}
	if volumes := lookup(template, "spec.volumes"); volumes != nil {
		for _, volume := range volumes.Content {
			found.claims = append(found.claims, textAt(volume, "persistentVolumeClaim.claimName"))
		}
	}
	return found
}

func isHook(o *object) bool {
	annotations := lookup(o.node, "metadata.annotations")
	return annotations != nil && slices.ContainsFunc(annotations.Content, func(key *yaml.Node) bool {
		return key.Value == "helm.sh/hook" || key.Value == "argocd.argoproj.io/hook"
	})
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

// lookup returns the node at a path of keys, or nil. Of a repeated key, the last counts.
func lookup(node *yaml.Node, path string) *yaml.Node {
	for key := range strings.SplitSeq(path, ".") {
		if node == nil || node.Kind != yaml.MappingNode {
			return nil
		}
		mapping := node
		node = nil
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value == key {
				node = pair[1]
			}
		}
	}
	return node
}

func textAt(node *yaml.Node, path string) string { return textOf(lookup(node, path)) }

func textOf(node *yaml.Node) string {
	if node == nil || isNull(node) {
		return ""
	}
	return node.Value
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }
