// Package plan decides what to do about an app, from the objects that it asks for
// and a snapshot of the cluster. It is pure.
package plan

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/adopt"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/predeploy"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Hold says why an app's objects are not all brought in line with its spec.
type Hold int

const (
	// Blocked means that the app cannot have all of its objects, so none is written.
	// A Service without its Deployment, for one, could select someone else's pods.
	Blocked Hold = iota
	// Paused means that someone has asked Berth to leave the objects alone.
	Paused
	// Waiting means that new pods must wait, while those that run are looked after.
	Waiting
	// None means that nothing is held back.
	None
)

// Plan is what to do about one app. The zero plan does nothing.
type Plan struct {
	Hold Hold
	// Children are the objects that the app should have.
	Children []*child.Child
	// Steps are carried out in order, up to the first that fails.
	Steps []Step
	// Unwanted objects are deleted once all steps are done.
	Unwanted []child.Object
	// PreDeploy is what is known of spec.preDeploy, and Start, unless nil, a run of it to make once all steps are done.
	PreDeploy *predeploy.Record
	Start     *batchv1.Job
	// Canary is nil only in the zero plan.
	Canary *Canary
	// Endings are carried out last.
	Endings []Ending
	// DoomedDisks name the deleted claims that the app waits to see gone. The pods of ended runs must let go of them.
	DoomedDisks []string
	// ChangesPods says that the spec asks for other pods than the Deployment had.
	ChangesPods bool
	Findings    []finding.Finding
	// Err is a failed read that the plan depends on.
	Err error
}

// Action is what a step does to an object.
type Action int

const (
	// Write creates the object or gives it all that is desired, unless it has that.
	Write Action = iota
	// Adjust gives it all that is desired but the content.
	Adjust
	// Delete removes the live object.
	Delete
)

// Step is one action on one object.
type Step struct {
	Action Action
	*child.Child
}

// Outcome is what came of a plan. Each child of the plan then has its latest form and record.
type Outcome struct {
	// Done says that every step was carried out.
	Done bool
	// Written records the last write of each of the app's objects.
	Written  []berthv1.Child
	Findings []finding.Finding
}

// ChildOf returns the plan's first child of one kind, or nil.
func ChildOf[T child.Object](p Plan) *child.Child {
	if i := slices.IndexFunc(p.Children, func(c *child.Child) bool { return child.Is[T](c.Desired) }); i >= 0 {
		return p.Children[i]
	}
	return nil
}

// planner holds the inputs of one plan, and what has been found so far.
type planner struct {
	app      *berthv1.AppService
	seen     *snapshot.Snapshot
	findings []finding.Finding
	// holdsRoutes says that the live routes stay as they are, and so need the Service that they lead to.
	holdsRoutes bool
	// needsOldPods says that the traffic is on old pods, whose port the new ones lack.
	needsOldPods bool
}

func (p *planner) note(f finding.Finding) { p.findings = append(p.findings, f) }

// Make plans one pass over an app. It takes over the desired objects, and changes them.
func Make(app *berthv1.AppService, desired []child.Object, seen *snapshot.Snapshot) Plan {
	p := &planner{app: app, seen: seen}
	desired = p.yieldBudget(desired)
	desired, scaledByOthers := p.yieldAutoscaler(desired)
	conflicts := p.conflicts(desired)

	deployment := child.First[*appsv1.Deployment](desired)
	p.yieldScale(deployment, scaledByOthers)
	missing := p.checkConfig(desired)
	pods := p.choosePods(deployment, missing.forContainers)
	canary := p.followCanary(desired, &pods)
	p.keepPortNames(desired)
	desired = adopt.Adoption{
		App: app, Seen: seen, KeepsPods: pods.exist, LacksConfig: missing.forContainers, ScaledByOthers: scaledByOthers,
	}.PreserveFields(desired)
	pods.AddTo(app, desired...)
	p.needsOldPods = p.followServingPods(desired, !pods.areCurrent)
	p.shareTraffic(canary, desired)
	p.skipPastRuns(desired)
	var stalePods []child.Object
	if pods.areCurrent {
		stalePods = p.makeWayForNewPod(deployment)
		p.steerRollout(deployment, p.needsOldPods)
	}

	record := p.followPreDeploy(deployment)
	plan := Plan{PreDeploy: record, Canary: canary, Children: p.children(desired, conflicts, pods.unrecorded), ChangesPods: !pods.areCurrent}
	if len(conflicts) == 0 {
		plan.Hold, plan.Err = p.hold(plan, missing)
		p.migrate(&plan, missing)
	}
	switch plan.Hold {
	case Waiting:
		plan.Steps, plan.Endings = p.maintain(plan), p.endStuckRuns()
	case None:
		plan.Steps, plan.Unwanted = p.write(plan)
		plan.Unwanted = append(plan.Unwanted, stalePods...)
		plan.Endings, plan.DoomedDisks = p.endStuckRuns(), p.doomedDisks(plan)
	}
	p.runCanary(&plan, desired)
	if p.needsOldPods {
		p.protectOldPods(&plan)
	}
	p.servePreDeploy(&plan)
	plan.Findings = p.findings
	return plan
}

func (p *planner) children(desired []child.Object, conflicts []child.Key, unrecordedPods string) (children []*child.Child) {
	for _, object := range desired {
		last := p.seen.LastWrite(object)
		if child.Is[*appsv1.Deployment](object) {
			last.Pods = unrecordedPods
		}
		if !slices.Contains(conflicts, child.KeyOf(object)) {
			children = append(children, child.New(p.app, object, p.seen.Live(object), last))
		}
	}
	return children
}

// conflicts returns the objects that the app cannot have, and notes why.
func (p *planner) conflicts(desired []child.Object) (keys []child.Key) {
	for _, object := range desired {
		var conflict *finding.Finding
		if child.Is[*gatewayv1.HTTPRoute](object) && !p.seen.HasGateways {
			conflict = new(finding.New(reason.RoutingUnavailable, "The environment's routing names a Gateway, but the cluster does not have the Gateway API."))
		} else if live := p.seen.Live(object); live != nil && live.GetDeletionTimestamp() == nil && !child.Owns(p.app, live) {
			conflict = adopt.Conflict(p.app, live, desired)
		}
		if conflict != nil {
			p.note(*conflict)
			keys = append(keys, child.KeyOf(object))
		}
	}
	return keys
}
