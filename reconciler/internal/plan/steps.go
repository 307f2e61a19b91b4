package plan

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// write brings every object in line with the spec.
func (p *planner) write(plan Plan) (steps []Step, unwanted []child.Object) {
	steps, unwanted = p.unwanted(plan)
	for _, c := range plan.Children {
		steps = append(steps, Step{Write, c})
	}
	return steps, unwanted
}

// maintain looks after what runs while a rollout is held. It scales the pods, keeps
// jobs to their new schedules, and repairs the objects that the new spec does not change.
func (p *planner) maintain(plan Plan) []Step {
	deployment := ChildOf[*appsv1.Deployment](plan)
	if !deployment.Exists() {
		return nil
	}
	if plan.ChangesPods {
		p.steerEarlierRollout(deployment)
	}
	steps, _ := p.unwanted(plan)
	steps = append(steps, Step{Adjust, deployment})
	for i, c := range plan.Children {
		scaling := c.Kind == child.Autoscalers.Name() || c.Kind == child.Budgets.Name()
		if written := c.Last.Rendered; c != deployment && (scaling || written == c.Rendered || written != "" && c.Live == nil) {
			steps = append(steps, Step{Write, c})
		} else if job := p.rescheduled(c); job != nil {
			plan.Children[i], steps = job, append(steps, Step{Write, job})
		}
	}
	return steps
}

// unwanted returns the app's objects that have left the spec. Two kinds go first, even
// while the rollout is held: an autoscaler could undo the new count, and a job could run.
// Storage stays, and so do files that are in use.
func (p *planner) unwanted(plan Plan) (first []Step, last []child.Object) {
	for key, live := range p.seen.Objects {
		switch {
		case slices.ContainsFunc(plan.Children, func(c *child.Child) bool { return c.Key == key }):
		case !child.Owns(p.app, live), child.IsClaim(live), key.Kind == child.ConfigMaps.Name() && p.usesFiles(key.Name):
		case key.Kind == child.Services.Name() && p.holdsRoutes:
		case key.Kind == child.Autoscalers.Name(), key.Kind == child.CronJobs.Name():
			first = append(first, Step{Delete, &child.Child{Key: key, Live: live}})
		default:
			last = append(last, live)
		}
	}
	return first, last
}

// usesFiles reports whether a pod that exists, or may yet be made, mounts a ConfigMap of files.
func (p *planner) usesFiles(name string) bool {
	for _, w := range p.seen.Workloads {
		if slices.ContainsFunc(w.Pods, func(pod corev1.Pod) bool {
			return pod.Labels[render.LabelFiles] == name && !snapshot.HasEnded(&pod)
		}) || slices.ContainsFunc(w.ReplicaSets, func(set appsv1.ReplicaSet) bool {
			return set.Labels[render.LabelFiles] == name && ptr.Deref(set.Spec.Replicas, 0) > 0
		}) {
			return true
		}
	}
	for _, object := range p.seen.Objects {
		if job, ok := object.(*batchv1.CronJob); ok && job.Spec.JobTemplate.Labels[render.LabelFiles] == name {
			return true
		}
	}
	return slices.ContainsFunc(p.seen.Runs, func(run snapshot.Run) bool {
		return run.Labels[render.LabelFiles] == name && snapshot.RunEnd(run.Job) == nil
	})
}
