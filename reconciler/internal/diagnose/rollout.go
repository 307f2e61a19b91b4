package diagnose

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// rollout is how the Deployment's present content is doing.
type rollout struct {
	// progress is nil once the rollout is done: all pods are available, and none keeps restarting.
	progress        *berthv1.RolloutProgress
	findings        []finding.Finding
	failedProbation bool
}

// followRollout says why the Deployment is not done, if it has the spec's content.
// What it remembers is tied to that content and not to a generation, so that neither
// a scale nor a pause gives a failing rollout a fresh start.
func (p Pass) followRollout() rollout {
	w, deployment := p.workload()
	progress, now := p.App.Status.Rollout.DeepCopy(), metav1.NewTime(p.Seen.Time)
	switch {
	case deployment == nil, w.Deployment != nil && !deployment.HasContent():
		return rollout{progress: progress}
	case w.Deployment == nil:
		return rollout{}
	case ptr.Deref(w.Deployment.Spec.Replicas, 1) == 0 && p.hasFailed(w, deployment):
		return rollout{progress, p.rememberedFailure(), p.App.Status.FailedProbation}
	case p.isDone(w):
		return rollout{}
	case !p.continues(deployment):
		progress = &berthv1.RolloutProgress{Hash: deployment.Stored, StartTime: now}
		if !slices.ContainsFunc(p.App.Status.Children, func(before berthv1.Child) bool { return before.Stored == deployment.Stored }) {
			progress.ProgressTime = &now
		}
	}
	r := rollout{progress, diagnoseDeployment(w.Deployment), p.failsProbation(w)}
	progress.ReplicaSet = cmp.Or(w.CurrentName(), progress.ReplicaSet)
	if i := slices.IndexFunc(w.ReplicaSets, func(set appsv1.ReplicaSet) bool { return set.Name == progress.ReplicaSet }); i >= 0 {
		r.findings = p.diagnoseReplicaSet(w, &w.ReplicaSets[i], progress)
	}
	// Users already depend on these pods, so there is no waiting for a third restart.
	for i, f := range r.findings {
		r.findings[i] = f.FatalIf(r.failedProbation && f.Container != "")
	}
	progress.Faults = judge(r.findings, progress.Faults, now.Time)
	return r
}

func (p Pass) isDone(w snapshot.Workload) bool {
	return w.IsRolledOut() && len(snapshot.RestartingContainers(p.Seen.Time, w.PodsOf(w.Current())...)) == 0
}

// continues reports whether the app's status is about the Deployment's present content.
func (p Pass) continues(deployment *child.Child) bool {
	return p.App.Status.Rollout != nil && p.App.Status.Rollout.Hash == deployment.Stored
}

// hasFailed reports whether the present content had a fault and has not proved itself. Having no pods cures nothing.
func (p Pass) hasFailed(w snapshot.Workload, deployment *child.Child) bool {
	return p.continues(deployment) && (p.App.Status.FailedProbation || !p.wasReady(w)) && len(p.App.Status.Rollout.Faults) > 0
}

func (p Pass) rememberedFailure() (findings []finding.Finding) {
	for _, fault := range p.App.Status.Rollout.Faults {
		f := finding.New(fault.Reason, "The rollout had this problem before the app was scaled to 0.").In(fault.Container)
		if i := slices.IndexFunc(p.App.Status.Problems, func(known berthv1.Problem) bool {
			return known.Reason == fault.Reason && known.Container == fault.Container
		}); i >= 0 {
			f.Message, f.Hint = p.App.Status.Problems[i].Message, p.App.Status.Problems[i].Hint
		}
		findings = append(findings, f.FatalIf(true))
	}
	return findings
}

// diagnoseReplicaSet looks only at the present template's pods, so that an older one's faults are never blamed on it.
func (p Pass) diagnoseReplicaSet(w snapshot.Workload, current *appsv1.ReplicaSet, progress *berthv1.RolloutProgress) (findings []finding.Finding) {
	readyPods := current.Status.ReadyReplicas
	if len(snapshot.RestartingContainers(p.Seen.Time, w.PodsOf(current)...)) > 0 {
		readyPods = progress.ReadyPods // A pod that is up between crashes is no progress.
	}
	if progress.ProgressTime != nil && readyPods > progress.ReadyPods {
		progress.ProgressTime = new(metav1.NewTime(p.Seen.Time))
	}
	exam, ofPods := p.examinePods(w)
	for _, f := range ofPods {
		if f.Suspect == nil {
			findings = append(findings, f)
		} else if better := exam.consult(f, p.Seen.Events[f.Suspect.UID]); better != nil {
			findings = append(findings, *better)
		}
	}
	if w.IsCurrent(current) {
		findings = append(findings, diagnoseEndedPods(current, w.PodsOf(current), progress.StartTime.Time, p.Seen.Events)...)
	}
	findings = p.blameUnboundClaims(summarize(findings))
	if failure := snapshot.CreateFailure(current); failure != nil {
		findings = slices.Insert(findings, 0, finding.Finding{Problem: refusal.Denial(failure.Message)})
	}
	overdue := diagnoseDeadline(w, current, readyPods, progress, p.Seen.Time)
	progress.ReadyPods = readyPods
	for i, f := range findings {
		findings[i] = f.FatalIf(f.Reason == reason.NotListening && len(overdue) > 0 && overdue[0].Fatal)
	}
	return append(findings, overdue...)
}

// Suspects returns the pods whose events [Pass.Status] needs in the snapshot.
// Events cost a request, so they are read for one pod of each fault.
func (p Pass) Suspects() (pods []*corev1.Pod) {
	pods = p.canarySuspects()
	if w, _ := p.workload(); w.Deployment != nil && !p.isDone(w) {
		_, findings := p.examinePods(w)
		for _, f := range findings {
			pods = append(pods, f.Suspect)
		}
		pods = append(pods, lastSucceeded(w.PodsOf(w.Current())))
	}
	for _, run := range p.Seen.Runs {
		if snapshot.RunEnd(run.Job) != nil {
			pods = append(pods, run.LastPod())
		}
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod == nil })
}

// examinePods returns the faults that the present template's pods show in their status.
func (p Pass) examinePods(w snapshot.Workload) (exam examiner, findings []finding.Finding) {
	exam = examiner{app: p.App, template: &w.Deployment.Spec.Template.Spec, now: p.Seen.Time, configs: p.Seen.Configs}
	if p.continues(plan.ChildOf[*appsv1.Deployment](p.Plan)) {
		exam.known, exam.faults = p.App.Status.Problems, p.App.Status.Rollout.Faults
	}
	for _, pod := range w.PodsOf(w.Current()) {
		findings = append(findings, exam.diagnosePod(pod)...)
	}
	return exam, summarize(findings, exam.known...)
}

// diagnoseDeployment covers a ReplicaSet that is refused, for which Kubernetes keeps no deadline.
func diagnoseDeployment(deployment *appsv1.Deployment) []finding.Finding {
	for _, condition := range deployment.Status.Conditions {
		if condition.Reason == "ReplicaSetCreateError" {
			return []finding.Finding{{Problem: refusal.Denial(condition.Message), Patience: deadlineOf(deployment)}}
		}
	}
	return nil
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
