package plan

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/predeploy"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/runs"
)

// followPreDeploy returns what is known of the runs of preDeploy, and has the Deployment remember it too.
func (p *planner) followPreDeploy(desired *appsv1.Deployment) *predeploy.Record {
	record := predeploy.Read(p.app, p.seen.Stable().Deployment)
	record.Follow(p.seen.PreDeploys)
	record.Keep(desired)
	return record
}

// migrate holds back a plan that could go ahead, until preDeploy has succeeded for the spec, and starts the run that is due.
func (p *planner) migrate(plan *Plan, missing missingConfig) {
	record, seen, rollsOut := plan.PreDeploy, p.seen.PreDeploys, startsRollout(ChildOf[*appsv1.Deployment](*plan))
	busy := seen != nil && seen.Busy
	switch {
	case plan.Hold != None, record.IsDone() && (!busy || !rollsOut):
		return
	case record.IsCurrent() && !record.IsDone():
		// It runs or has failed, and diagnosis says which.
	case busy:
		p.note(finding.New(reason.PreDeployRunning, "Waiting for an earlier run of preDeploy to end, so that two never run at once.").
			WithHint("It is not stopped halfway. If it hangs, cancel its task."))
	case seen == nil, missing.forContainers, missing.toPull, missing.forPreDeploy:
		// A run that started now would spend its time waiting for a Secret.
	case p.awaitsPlacement(child.As[*appsv1.Deployment](ChildOf[*appsv1.Deployment](*plan).Desired)):
		p.note(finding.New(reason.PreDeployRunning, "Waiting for the app's pod to get a node, as preDeploy must run beside its disks."))
	default:
		// A rollout has asked about its dependencies by now, but a change of preDeploy alone has not.
		if plan.Hold, plan.Err = p.awaitDependencies(); plan.Hold == None {
			p.startPreDeploy(plan)
		}
	}
	plan.Hold = Waiting
}

func (p *planner) startPreDeploy(plan *Plan) {
	plan.Start = plan.PreDeploy.Next(p.seen.Time)
	if !slices.ContainsFunc(p.seen.Stable().Pods, isPlaced) {
		// No pod holds the disks, and none will until this has run, so there is none to run beside.
		plan.Start.Spec.Template.Spec.Affinity = nil
	}
	p.note(finding.New(reason.PreDeployRunning, "Waiting for preDeploy, which runs as task %s.", plan.Start.Name))
}

// servePreDeploy fits the steps of a held plan to a run that has yet to succeed, and ends a run that will not start.
func (p *planner) servePreDeploy(plan *Plan) {
	if plan.Hold != None && plan.Hold != Waiting {
		return
	}
	if !plan.PreDeploy.IsDone() {
		// A CronJob that someone has deleted would come back with the new image.
		plan.Steps = slices.DeleteFunc(plan.Steps, func(step Step) bool {
			return step.Action == Write && step.Kind == child.CronJobs.Name() && step.Live == nil
		})
	}
	if plan.Start != nil || plan.PreDeploy.IsCurrent() && plan.PreDeploy.IsUnderWay() {
		for _, c := range plan.Children {
			if c.Live == nil && (c.Kind == child.ConfigMaps.Name() || child.IsClaim(c.Desired)) {
				plan.Steps = append(plan.Steps, Step{Write, c})
			}
		}
	}
	if plan.PreDeploy.State != berthv1.RunPending || p.seen.PreDeploys == nil {
		return
	}
	run := *p.seen.PreDeploys.Latest
	if overdue := runs.Overdue(run, render.MainContainer(p.app), p.seen.Time); overdue != nil {
		plan.Endings = append(plan.Endings, *overdue)
	} else if !plan.PreDeploy.IsCurrent() && !runs.IsEnding(run.Job) && p.cannotStart(run) {
		plan.Endings = append(plan.Endings, Ending{Run: run.Job, Unstarted: true, Message: "It could not start. Berth ended it, as the app has changed since."})
	}
}
