package diagnose

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/refusal"
)

// followRollout says why the Deployment is not rolled out, if it has the spec's
// content. What it remembers is tied to that content and not to a generation, so
// that neither a scale nor a pause gives a failing rollout a fresh start.
func (p Pass) followRollout() (*berthv1.RolloutProgress, []finding.Finding) {
	w, deployment := p.workload()
	progress, now := p.App.Status.Rollout.DeepCopy(), metav1.NewTime(p.Seen.Time)
	switch {
	case w.Deployment == nil || w.IsRolledOut():
		return nil, nil
	case !deployment.HasContent():
		return progress, nil
	case progress == nil || progress.Hash != deployment.Stored:
		progress = &berthv1.RolloutProgress{Hash: deployment.Stored, StartTime: now}
		if !slices.ContainsFunc(p.App.Status.Children, func(before berthv1.Child) bool { return before.Stored == deployment.Stored }) {
			progress.ProgressTime = &now
		}
	}
	progress.ReplicaSet = cmp.Or(w.CurrentName(), progress.ReplicaSet)
	findings := diagnoseDeployment(w.Deployment)
	// Only the present template's pods, so that an older one's faults are never blamed on it.
	if i := slices.IndexFunc(w.ReplicaSets, func(set appsv1.ReplicaSet) bool { return set.Name == progress.ReplicaSet }); i >= 0 {
		current := &w.ReplicaSets[i]
		if progress.ProgressTime != nil && current.Status.ReadyReplicas > progress.ReadyPods {
			progress.ProgressTime = &now
		}
		findings = slices.Concat(
			diagnoseReplicaSet(current), p.diagnosePods(progress.StartTime.Time), diagnoseDeadline(w.Deployment, current, progress, now.Time),
		)
		progress.ReadyPods = current.Status.ReadyReplicas
	}
	progress.Faults = judge(findings, progress.Faults, now.Time)
	return progress, findings
}

// Suspects returns the pods whose events [Pass.Status] needs in the snapshot.
// Events cost a request, so they are read for one pod of each fault.
func (p Pass) Suspects() (pods []*corev1.Pod) {
	_, findings := p.examinePods(p.Seen.Time)
	for _, f := range findings {
		if f.Suspect != nil {
			pods = append(pods, f.Suspect)
		}
	}
	return pods
}

// examinePods returns the faults that the present template's pods show in their status.
func (p Pass) examinePods(rolloutStart time.Time) (exam examiner, findings []finding.Finding) {
	w, _ := p.workload()
	if w.Deployment == nil || w.IsRolledOut() {
		return exam, nil
	}
	exam = examiner{app: p.App, template: &w.Deployment.Spec.Template.Spec, now: p.Seen.Time}
	for i := range w.ReplicaSets {
		if set := &w.ReplicaSets[i]; w.IsCurrent(set) {
			pods := w.PodsOf(set)
			for _, pod := range pods {
				findings = append(findings, exam.diagnosePod(pod)...)
			}
			findings = append(findings, diagnoseEndedPods(set, pods, rolloutStart)...)
		}
	}
	return exam, summarize(findings)
}

func (p Pass) diagnosePods(rolloutStart time.Time) (explained []finding.Finding) {
	exam, findings := p.examinePods(rolloutStart)
	for _, f := range findings {
		if f.Suspect == nil {
			explained = append(explained, f)
		} else if better := exam.consult(f, p.Seen.Events[f.Suspect.UID]); better != nil {
			explained = append(explained, *better)
		}
	}
	return p.blameUnboundClaims(summarize(explained))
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

func diagnoseReplicaSet(set *appsv1.ReplicaSet) []finding.Finding {
	for _, condition := range set.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue && condition.Reason == "FailedCreate" {
			return []finding.Finding{{Problem: refusal.Denial(condition.Message)}}
		}
	}
	return nil
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
