// Package diagnose works out an app's state and problems, from a snapshot and
// from what came of the plan. It is pure.
package diagnose

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// recheckInterval is how often an app is looked at unless all is well. Some
// problems begin or end with no event that we watch, and some turn fatal with age.
const recheckInterval = 5 * time.Second

// slowRecheckInterval is the same for a ready app with a problem, or with a run under way.
const slowRecheckInterval = 20 * time.Second

// maxProblems keeps a status small, whatever the spec.
const maxProblems = 16

// Pass is what one pass over an app has seen and done.
type Pass struct {
	App     *berthv1.AppService
	Seen    *snapshot.Snapshot
	Plan    plan.Plan
	Outcome plan.Outcome
}

// Status returns the app's new status, and when to look again though nothing has happened. Zero means never.
func (p Pass) Status() (_ berthv1.AppServiceStatus, recheck time.Duration) {
	status := *p.App.Status.DeepCopy()
	if !p.App.Observed() || status.ObservedTime == nil {
		status.ObservedTime = new(metav1.NewTime(p.Seen.Time))
	}
	status.ObservedGeneration, status.Children = p.App.Generation, p.Outcome.Written
	status.Selector = labels.FormatLabels(render.Selector(p.App))

	w, deployment := p.workload()
	applied, ofObjects := p.checkObjects()
	reachable, ofAddresses := p.checkAddresses(status.ObservedTime.Time)
	r := p.followRollout()
	var ofImages, ofJobs, ofPreDeploy []finding.Finding
	var migrated bool
	status.PreDeploy, migrated, ofPreDeploy = p.checkPreDeploy()
	status.ImageDigest, ofImages = p.checkImages(w, deployment)
	status.ImageDigest = cmp.Or(status.ImageDigest, p.digestOfRuns())
	status.Jobs, ofJobs = p.checkJobs()
	canaryIsGone, ofCanary := p.checkCanary(&status, r)
	// A pass that stopped before it read the objects knows nothing new of them.
	if deployment != nil {
		status.Replicas, status.Addresses = p.countReplicas(w, deployment), p.addresses()
		status.Images = p.Seen.Images()
	}
	findings := ordered(slices.Concat(p.Plan.Findings, ofCanary, p.Outcome.Findings, ofPreDeploy, ofObjects, r.findings, ofAddresses, ofImages, p.checkAutoscaling(w), ofJobs))

	ready := migrated && canaryIsGone && applied && reachable && r.progress == nil && p.isDone(w)
	status.Rollout, status.FailedProbation = r.progress, r.failedProbation && len(findings) > 0
	trackReadiness(p.App, &status, ready)
	var problems []berthv1.Problem
	for _, f := range findings {
		problems = append(problems, f.Problem)
	}
	status.Declare(state(status, ready, findings), problems)
	status.Probation = p.probation(w, status)
	return status, cmp.Or(p.nextLookAtCanary(status), nextLook(status), p.nextLookAtRuns())
}

// workload returns the stable workload with its Deployment as the pass has left it.
// The child is nil if the pass knows nothing of that, or if it is someone else's.
func (p Pass) workload() (snapshot.Workload, *child.Child) {
	w, c := p.Seen.Stable(), plan.ChildOf[*appsv1.Deployment](p.Plan)
	if w.Deployment = nil; c.Exists() {
		w.Deployment = child.As[*appsv1.Deployment](c.Live)
	}
	return w, c
}

// ordered drops repeats, and puts what is fatal first.
func ordered(findings []finding.Finding) (unique []finding.Finding) {
	slices.SortStableFunc(findings, fatalFirst)
	for _, f := range findings {
		if len(unique) < maxProblems && !slices.Contains(unique, f) {
			unique = append(unique, f)
		}
	}
	return unique
}

func nextLook(status berthv1.AppServiceStatus) time.Duration {
	needsWatching := slices.ContainsFunc(status.Problems, func(problem berthv1.Problem) bool {
		return reason.Lookup(problem.Reason).Severity != reason.Notice
	})
	switch {
	case status.Has(reason.InvalidSpec):
		return 0
	case status.Rollout != nil, needsWatching && status.State != berthv1.Ready, status.Has(reason.StorageNotResized):
		return recheckInterval
	case needsWatching:
		return slowRecheckInterval
	default:
		return 0
	}
}

// trackReadiness keeps which generation was ready, and with how many pods.
func trackReadiness(app *berthv1.AppService, status *berthv1.AppServiceStatus, ready bool) {
	spec := app.Spec
	spec.Control = berthv1.Control{}
	generation, hash := app.AppGeneration(), spec.Hash()
	switch {
	case ready:
		status.ReadyGeneration, status.ReadyHash = generation, hash
	case status.IntentUID != app.IntentUID(), status.ReadyGeneration >= generation && status.ReadyHash != hash:
		// What was ready belongs to a history that the store no longer has.
		status.ReadyGeneration, status.ReadyHash = 0, ""
	}
	status.IntentUID = app.IntentUID()
	if status.ReadyGeneration == generation {
		status.FullStrength = min(max(status.FullStrength, status.Replicas.Available), status.Replicas.Desired)
	} else {
		status.FullStrength = 0
	}
}

func state(status berthv1.AppServiceStatus, ready bool, findings []finding.Finding) berthv1.State {
	switch {
	case ready:
		return berthv1.Ready
	case status.FailedProbation:
		return berthv1.Failed
	case status.Replicas.Available < status.FullStrength:
		return berthv1.Degraded
	case len(findings) > 0 && findings[0].Fatal:
		return berthv1.Failed
	default:
		return berthv1.Progressing
	}
}
