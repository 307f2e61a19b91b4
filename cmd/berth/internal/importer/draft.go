package importer

import (
	"cmp"
	"errors"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/yamltree"
)

// draft is one attempt at an app.
//
// The importer has no list of what a spec can hold. It offers everything to the
// API's own validation, traces each complaint to the field or object that caused
// it, and drafts again with that in podPatch, dropped or staying.
type draft struct {
	in         *input
	deployment *object
	adopt      bool
	// refused has the complaints about earlier drafts.
	refused map[place]spec.Violation

	id  string
	app tree
	// origins say where the app's fields came from, by their paths.
	origins map[string]origin

	joined     []*object
	objections []*objection
	notes      notes
}

type origin struct {
	place
	// essential is set if there is no app without it.
	essential bool
}

// convert returns a valid app unless the draft has a [Broken] note.
func convert(in *input, deployment *object, adopt bool) (*pb.AppService, *draft) {
	refused := map[place]spec.Violation{}
	for {
		d := &draft{in: in, deployment: deployment, adopt: adopt, refused: refused, app: tree{}, origins: map[string]origin{}}
		if d.build(); d.notes.has(Broken) {
			return nil, d
		}
		app, violations := d.parse()
		if len(violations) == 0 || !d.learn(violations) {
			return app, d
		}
	}
}

func (d *draft) build() {
	d.carryIdentity()
	if len(d.containers("containers")) == 0 {
		d.notes.add(Broken, d.deployment.at(podPath+".containers"), "is required; if this is a patch for kustomize, import the output of kustomize build")
		return
	}
	d.carryMetadata(d.deployment)
	d.carryPodMetadata()
	d.carryRollout()
	d.carryScale()
	service := d.joinService()
	d.carryPod(service)
	d.joinIngress(service)
}

func (d *draft) parse() (*pb.AppService, spec.Violations) {
	app := new(pb.AppService)
	err := spec.ParseJSON(d.app.json(), app)
	if err == nil {
		err = spec.Validate(app)
	}
	if err == nil {
		err = spec.CheckID(d.id, app.GetSpec())
	}
	app.Name = d.id
	violations, ok := errors.AsType[spec.Violations](err)
	if !ok && err != nil {
		violations = spec.Violations{{Field: "spec", Description: err.Error()}}
	}
	return app, violations
}

// learn records what the next draft must do without, and reports whether there
// is anything. If not, the violations are the manifest's own mistakes.
func (d *draft) learn(violations spec.Violations) bool {
	known := len(d.refused)
	for _, violation := range violations {
		from, traced := yamltree.Closest(d.origins, violation.Field)
		if _, repeated := d.refused[from.place]; traced && !from.essential && !repeated {
			d.refused[from.place] = violation
		}
	}
	if len(d.refused) > known {
		return true
	}
	for _, violation := range violations {
		from, traced := yamltree.Closest(d.origins, violation.Field)
		if !traced {
			from.place = d.deployment.at("")
		}
		d.notes.add(Broken, from.place, "%s", complaint(violation))
	}
	return false
}

// trace records where a field of the app came from.
func (d *draft) trace(path string, from place) { d.origins[path] = origin{place: from} }

// require is [draft.trace] for what cannot be done without.
func (d *draft) require(path string, from place) { d.origins[path] = origin{from, true} }

// refusal says why an earlier draft could not hold something, or returns "".
func (d *draft) refusal(at place) string {
	if violation, refused := d.refused[at]; refused {
		return complaint(violation)
	}
	return ""
}

func complaint(violation spec.Violation) string {
	if strings.HasPrefix(violation.Description, "is not a known field") {
		return "a spec has no " + violation.Field[strings.LastIndexByte(violation.Field, '.')+1:]
	}
	return "the app's " + violation.Field + " " + violation.Description
}

// join makes an object part of the app, unless there is an objection to it now
// or validation had one earlier.
func (d *draft) join(o *object, why *objection) bool {
	why = cmp.Or(o.controlled(), why)
	if refusal := d.refusal(o.at("")); why == nil && refusal != "" {
		why = o.at("").objectf("Berth cannot hold it (%s)", refusal)
	}
	if why != nil {
		d.objections = append(d.objections, why)
		return false
	}
	d.joined = append(d.joined, o)
	d.carryMetadata(o)
	return true
}

// noteInherited covers a setting that no spec can hold, but that adoption preserves.
func (d *draft) noteInherited(at place) {
	d.notes.add(Dropped, at, "has no place in a spec; the adopted object keeps it, but a copy of the app elsewhere would lack it")
}
