package diagnose

import (
	"slices"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// checkPreDeploy returns what to remember of preDeploy, whether the spec is past it, and if not, how its run is doing.
func (p Pass) checkPreDeploy() (status berthv1.PreDeployStatus, done bool, findings []finding.Finding) {
	record := p.Plan.PreDeploy
	if record == nil {
		return p.App.Status.PreDeploy, false, nil // The pass stopped before it had a plan.
	}
	status, done = record.PreDeployStatus, record.IsDone()
	status.Faults = nil
	switch {
	case done, !record.IsCurrent():
		return status, done, nil
	case status.State == berthv1.RunFailed:
		f := finding.New(reason.PreDeployFailed, "preDeploy failed in task %s. %s", status.Task, status.Message).In(render.MainContainer(p.App))
		f.Pod = status.Pod
		return status, false, []finding.Finding{f}
	case status.State == berthv1.RunPending:
		findings = p.diagnoseRun(*p.Seen.PreDeploys.Latest)
		status.Faults = judge(findings, record.Faults, p.Seen.Time)
	}
	waiting := finding.New(reason.PreDeployRunning, "Waiting for preDeploy, which runs as task %s.", status.Task)
	if status.Message != "" && len(findings) == 0 {
		waiting = finding.New(reason.PreDeployRunning, "preDeploy cannot start, in task %s: %s", status.Task, status.Message).
			WithHint("It fails unless it starts within 10 minutes.")
	}
	return status, false, append(findings, waiting)
}

// diagnoseRun finds an image that cannot be pulled, so that a wrong tag fails as soon with preDeploy as without.
func (p Pass) diagnoseRun(run snapshot.Run) (findings []finding.Finding) {
	pod := run.LastPod()
	if pod == nil {
		return nil
	}
	exam := examiner{app: p.App, template: &pod.Spec, now: p.Seen.Time, configs: p.Seen.Configs, known: p.App.Status.Problems, faults: p.Plan.PreDeploy.Faults}
	isOther := func(f finding.Finding) bool { return f.Reason != reason.ImagePullFailed }
	for _, f := range slices.DeleteFunc(exam.diagnosePod(pod), isOther) {
		if f.Suspect == nil {
			findings = append(findings, f)
		} else if better := exam.consult(f, run.Events); better != nil {
			findings = append(findings, *better)
		}
	}
	return findings
}
