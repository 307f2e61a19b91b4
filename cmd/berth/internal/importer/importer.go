// Package importer turns Kubernetes manifests into apps. Each field of a
// manifest is carried, goes into podPatch, or gets a note. Nothing here does I/O.
package importer

import (
	"cmp"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/yamltree"
)

// Source is one Kubernetes object.
type Source struct {
	File string
	Node *yamltree.Node
}

// Options adjust an import.
type Options struct {
	// Adopt makes apps that take over the live objects.
	Adopt bool
	// Namespace, if set, leaves out the objects that name another.
	Namespace string
}

// Result is what an import made.
type Result struct {
	// Apps are named by their ids, and come in the order of their Deployments.
	Apps []*pb.AppService
	// Notes come in the order of the sources.
	Notes []Note
}

// Import makes an app of each Deployment and the objects that go with it. If any
// note is [Broken], there are no apps.
func Import(sources []Source, options Options) Result {
	in := read(sources, options.Namespace)
	var result Result
	if !in.notes.has(Broken) {
		result.Apps = in.convertAll(options.Adopt)
	}
	if in.notes.has(Broken) {
		result.Apps = nil
	}
	slices.SortStableFunc(in.notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Field, b.Field))
	})
	result.Notes = slices.Compact(in.notes)
	return result
}

func (in *input) convertAll(adopt bool) (apps []*pb.AppService) {
	taken := map[string]*object{}
	joined := map[*object]bool{}
	objections := map[*object]*objection{}
	for _, source := range in.deployments {
		app, d := convert(in, source, adopt)
		if other := taken[d.id]; other != nil {
			in.notes.add(Broken, source.at("metadata.name"), "gives the id %s, as does the one at %s:%d; rename one, or import one --namespace at a time",
				d.id, other.file, other.node.Line)
		}
		apps, taken[d.id], joined[source] = append(apps, app), source, true
		in.notes = append(in.notes, d.notes...)
		for _, o := range d.joined {
			joined[o] = true
		}
		for _, why := range d.objections {
			objections[why.object] = why
		}
	}
	for _, o := range in.objects {
		if !joined[o] {
			why := cmp.Or(o.controlled(), objections[o], whyUnrelated(o))
			in.notes.add(Stays, why.place, "%s; keep applying it as you do now", why.reason)
		}
	}
	in.noteNamespaces()
	return apps
}

func whyUnrelated(o *object) *objection {
	switch {
	case o.kind == "Kustomization" && o.name == "":
		return o.at("").objectf("is not followed, so import the output of kustomize build if it changes anything")
	case o.fields == nil && slices.Contains(joinedKinds, o.kind):
		return o.at("apiVersion").objectf("is not a version that Berth reads")
	case o.fields == nil:
		return o.at("").objectf("Berth does not manage this kind")
	default:
		return o.at("").objectf("belongs to none of these Deployments")
	}
}

// noteNamespaces speaks once for each, since an app has none of its own.
func (in *input) noteNamespaces() {
	seen := map[string]bool{"": true}
	for _, d := range in.deployments {
		if !seen[d.namespace] {
			in.notes.add(Changed, d.at("metadata.namespace"), "is up to the environment; apply the apps of %q to one that has this namespace", d.namespace)
		}
		seen[d.namespace] = true
	}
}
