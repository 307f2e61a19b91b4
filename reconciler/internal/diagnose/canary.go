package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/canary"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/plan"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const (
	// canaryInterval is how often a canary is looked at. Its steps end by the clock, and the next pass carries out what this one decides.
	canaryInterval = time.Second
	// A Gateway's proxies get at least leastDrain to follow a route that it has accepted. One that says nothing gets routePatience more.
	leastDrain, routePatience = 5 * time.Second, 30 * time.Second
)

// checkCanary brings the status's canary up to date. It reports whether none is left, and says what is amiss.
func (p Pass) checkCanary(status *berthv1.AppServiceStatus, stable rollout) (gone bool, findings []finding.Finding) {
	if c := p.Plan.Canary; c != nil { // Otherwise the pass stopped before it had a plan.
		status.Canary, status.CanaryStopTime = nil, p.canaryStopTime()
		if gone = len(c.Leftovers) == 0; c.Status != nil && (c.Status.State != berthv1.CanaryFinishing || !gone) {
			status.Canary, findings = c.Status, p.followCanary(c.Status, stable)
		}
	}
	if status.Canary == nil {
		return gone, findings
	}
	status.ImageDigest = cmp.Or(status.Canary.Digest, status.ImageDigest)
	for _, problem := range status.Canary.Problems {
		findings = append(findings, finding.Finding{Problem: problem, Fatal: true})
	}
	return false, findings
}

func (p Pass) followCanary(s *berthv1.CanaryStatus, stable rollout) []finding.Finding {
	c, acts := p.Plan.Canary, p.Plan.Hold == plan.None || p.Plan.Hold == plan.Waiting
	if acts && p.Outcome.Done {
		s.Restart, s.Config = c.Restart, c.Config
	}
	p.countCanary(s, acts)
	switch w, deployment := p.workload(); {
	case s.State == berthv1.CanaryPromoting:
		isFatal := func(f finding.Finding) bool { return f.Fatal }
		if p.Plan.Hold == plan.None && deployment.HasContent() && (p.isDone(w) || slices.ContainsFunc(stable.findings, isFatal)) {
			s.State, s.Weight, s.Message = berthv1.CanaryFinishing, 0, "Taking the traffic from the canary, whose pods then stop."
		}
	case !s.State.IsOnTrial():
	case !acts:
		canary.Suspend(s, "Waiting until Berth may change the app's objects again.")
	case c.Obstacle != nil:
		canary.Fail(s, *c.Obstacle)
	default:
		return p.trial(s).Judge()
	}
	return nil
}

// countCanary notes the pods and the traffic that the canary really has.
func (p Pass) countCanary(s *berthv1.CanaryStatus, acts bool) {
	c, live := p.Plan.Canary, p.Seen.Workloads[snapshot.Canary].Deployment
	if s.ReadyPods = 0; live != nil && live.Annotations[render.AnnotationCanary] == s.ID {
		s.ReadyPods = live.Status.ReadyReplicas
	}
	if s.State == berthv1.CanaryFailed || s.State == berthv1.CanaryFinishing {
		s.Pods = 0
	}
	switch stable := p.Seen.Stable().Deployment; {
	case !c.Weighted && stable != nil:
		s.Percent = canary.Share(s.ReadyPods, stable.Status.ReadyReplicas)
	case acts && p.Outcome.Done:
		s.Percent = c.Weight
	}
}

// trial gathers what the pass has seen of the canary's present step.
func (p Pass) trial(s *berthv1.CanaryStatus) canary.Trial {
	c := p.Plan.Canary
	t := canary.Trial{
		CanaryStatus: s, App: p.App, Now: p.Seen.Time, Answers: p.Seen.Answers,
		IsRouted: !c.Weighted || c.Weight == s.TargetPercent && p.gatewayHasFollowed(),
		Deadline: deadlineOf(child.As[*appsv1.Deployment](plan.ChildOf[*appsv1.Deployment](p.Plan).Desired)),
	}
	own, ok := p.ofCanary()
	if t.HasBegun = ok; !ok {
		return t
	}
	w, deployment := own.workload()
	r := own.followRollout()
	s.Rollout, t.Findings, t.HasPods = r.progress, r.findings, p.Outcome.Done && own.isDone(w)
	digest, _ := own.checkImages(w, deployment)
	s.Digest = cmp.Or(digest, s.Digest)

	// Users get these pods' answers, and going back costs nothing, so there is no waiting for a third restart.
	pods := w.PodsOf(w.Current())
	for i, f := range t.Findings {
		t.Findings[i] = f.FatalIf(f.Reason == reason.ProbeFailing && slices.ContainsFunc(pods, hasLostReadiness))
	}
	if crash := p.firstCrash(pods); crash != nil {
		t.Findings = []finding.Finding{*crash}
	}
	return t
}

// ofCanary returns the pass as if the canary were the app's only workload, so that its pods are diagnosed as any others are.
func (p Pass) ofCanary() (_ Pass, ok bool) {
	c := p.Plan.Canary
	if c == nil || c.Deployment == nil {
		return p, false
	}
	app, seen := *p.App, *p.Seen
	app.Status.Rollout, app.Status.Probation, app.Status.FailedProbation = c.Status.Rollout, nil, false
	seen.Workloads, seen.Runs = map[snapshot.Role]snapshot.Workload{snapshot.Stable: p.Seen.Workloads[snapshot.Canary]}, nil
	return Pass{App: &app, Seen: &seen, Plan: plan.Plan{Children: []*child.Child{c.Deployment}}}, true
}

// firstCrash finds a container that has ended even once.
func (p Pass) firstCrash(pods []*corev1.Pod) *finding.Finding {
	for _, pod := range pods {
		exam := examiner{app: p.App, template: &child.As[*appsv1.Deployment](p.Plan.Canary.Deployment.Live).Spec.Template.Spec}
		for _, status := range p.lastingContainers(pod) {
			exit, c := snapshot.LastExit(status), exam.container(pod, status.Name)
			if exit == nil || exit.Reason == "StartError" || snapshot.HasEnded(pod) {
				continue
			}
			f := c.found(reason.CrashLoop, fmt.Sprintf("Container %s exited with code %d.", status.Name, exit.ExitCode),
				fmt.Sprintf("Check %[1]simage, %[1]scommand, %[1]sargs and %[1]senv.", c.path))
			if exit.Reason == "OOMKilled" {
				f = c.found(reason.OutOfMemory, fmt.Sprintf("Container %s was killed for running out of memory.", status.Name), c.memoryHint())
			}
			f.Pod, f.Fatal = pod.Name, true
			if f.Reason == reason.CrashLoop && c.canBeKilled() {
				f = c.explainCrash(*f, p.Seen.Events[pod.UID])
			}
			return f
		}
	}
	return nil
}

// lastingContainers returns those of a pod that are not meant to end, which native sidecars are among.
func (p Pass) lastingContainers(pod *corev1.Pod) []corev1.ContainerStatus {
	lasting := slices.Clone(pod.Status.ContainerStatuses)
	for _, c := range p.App.Spec.InitContainers {
		if c.RestartPolicy != nil {
			lasting = append(lasting, snapshot.Container(pod, c.Name))
		}
	}
	return lasting
}

// hasLostReadiness tells a pod that was ready from one that is only slow to start.
func hasLostReadiness(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(ready corev1.PodCondition) bool {
		return ready.Type == corev1.PodReady && slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return !c.Ready && c.State.Running != nil && ready.Status == corev1.ConditionFalse && ready.LastTransitionTime.After(c.State.Running.StartedAt.Time)
		})
	})
}

// canarySuspects returns the canary's pods whose events may explain a fault.
func (p Pass) canarySuspects() []*corev1.Pod {
	own, ok := p.ofCanary()
	if !ok {
		return nil
	}
	w, _ := own.workload()
	return append(own.Suspects(), slices.DeleteFunc(w.PodsOf(w.Current()), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(p.lastingContainers(pod), func(c corev1.ContainerStatus) bool { return snapshot.LastExit(c) != nil })
	})...)
}

// gatewayHasFollowed reports whether each route is accepted as it is now. One that no Gateway has ever answered for has none to wait for.
func (p Pass) gatewayHasFollowed() bool {
	return p.Outcome.Done && !slices.ContainsFunc(p.Plan.Children, func(c *child.Child) bool {
		route := child.As[*gatewayv1.HTTPRoute](c.Live)
		return route != nil && len(route.Status.Parents) > 0 && ptr.Deref(verdictOn(route), metav1.Condition{}).Status != metav1.ConditionTrue
	})
}

// canaryStopTime counts from when the routes have let go of a canary that is over.
func (p Pass) canaryStopTime() *metav1.Time {
	known, acts := p.App.Status.CanaryStopTime, p.Plan.Hold == plan.None || p.Plan.Hold == plan.Waiting
	switch {
	case len(p.Plan.Canary.Leftovers) == 0:
		return nil
	case !acts || !p.Outcome.Done:
		return known
	}
	stop := p.Seen.Time.Add(max(leastDrain, seconds(render.DefaultOptions(p.App).DrainSeconds)))
	if !p.gatewayHasFollowed() {
		stop = stop.Add(routePatience)
	}
	if known != nil && known.Time.Before(stop) {
		return known
	}
	return new(metav1.NewTime(stop))
}

// nextLookAtCanary is zero unless a canary has something left to do.
func (p Pass) nextLookAtCanary(status berthv1.AppServiceStatus) time.Duration {
	s, before := status.Canary, p.App.Status.Canary
	switch {
	case p.Plan.Hold == plan.Paused:
		return 0
	case status.CanaryStopTime != nil, s != nil && (before == nil || before.State != s.State):
		return canaryInterval
	case s == nil, s.State == berthv1.CanaryFailed:
		return 0
	case s.State == berthv1.CanaryWaiting, s.State.IsOnTrial() && status.Replicas.Desired == 0:
		return recheckInterval
	default:
		return canaryInterval
	}
}
