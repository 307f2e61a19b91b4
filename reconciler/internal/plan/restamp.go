package plan

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// restamping notes that pods were restarted, or got new secrets, while a canary kept
// the spec from them. Their own spec was gone by then, so its hash could not be made again.
type restamping struct {
	// From are the stamps that the hash was made with, and To digests those that the pods have.
	From render.Stamps `json:"from"`
	To   string        `json:"to"`
}

// describes reports whether the record is that of a desired Deployment's pods, which have this hash and no options yet.
func (r podRecord) describes(desired *appsv1.Deployment, hash string) bool {
	if r.Restamped == nil {
		return r.Spec == hash
	}
	return r.Restamped.To == berthv1.Hash(render.StampsOf(desired)) && r.describesWith(r.Restamped.From, desired)
}

func (r podRecord) describesWith(stamps render.Stamps, desired *appsv1.Deployment) bool {
	hash, _ := render.HashPods(stamps.On(desired))
	return r.Spec == hash
}

// stableRecord returns that of the stable Deployment's pods, and the stamps that its hash was made with.
func (p *planner) stableRecord(unrecorded string) (record podRecord, stamps render.Stamps, ok bool) {
	live := p.seen.Stable().Deployment
	ok = json.Unmarshal([]byte(cmp.Or(live.Annotations[child.AnnotationPods], unrecorded)), &record) == nil
	if record.Restamped != nil {
		return record, record.Restamped.From, ok
	}
	return record, render.StampsOf(live), ok
}

// onlyRestamps reports whether the desired pods are the stable ones, but for a restart or the data of their secrets.
func (p *planner) onlyRestamps(desired *appsv1.Deployment, pods podChoice) bool {
	has, stamps, ok := p.stableRecord(pods.unrecorded)
	if p.app.Spec.Control.PinnedDigest == "" {
		has.Digest = "" // A restart lets go of the digest.
	}
	w := p.seen.Stable()
	return ok && has.describesWith(stamps, desired) && p.canKeep(has, p.newRecord(desired, render.DefaultOptions(p.app)), w.PodsOf(w.Current()))
}

// restamp passes a restart or new secrets on to the stable pods and the jobs, and leaves all else in them as it is.
func (p *planner) restamp(plan *Plan) {
	for i, c := range plan.Children {
		var next child.Object
		switch live := c.Live.(type) {
		case *appsv1.Deployment:
			next = p.restampedPods(c, live)
		case *batchv1.CronJob:
			job := child.Clone(child.As[*batchv1.CronJob](c.Desired))
			job.Spec.JobTemplate = *live.Spec.JobTemplate.DeepCopy()
			if render.PinSecrets(p.app, job); !equality.Semantic.DeepEqual(job.Spec.JobTemplate, live.Spec.JobTemplate) {
				next = job
			}
		}
		if next != nil {
			plan.Children[i] = child.New(p.app, next, c.Live, c.Last)
			plan.Steps = append(slices.DeleteFunc(plan.Steps, func(step Step) bool { return step.Key == c.Key }), Step{Write, plan.Children[i]})
		}
	}
}

// restampedPods returns nil if the stable pods have the present stamps.
func (p *planner) restampedPods(c *child.Child, live *appsv1.Deployment) child.Object {
	record, from, _ := p.stableRecord(c.Last.Pods)
	desired := child.As[*appsv1.Deployment](c.Desired)
	// A secret that the spec no longer uses has no pin, and stays at its version.
	stamps := render.StampsOf(live)
	stamps.Restart = p.app.Spec.Control.RestartStamp
	next := stamps.On(live)
	next.Spec = child.SpecWithRealTimes(next)
	render.PinSecrets(p.app, next)
	if config := desired.Spec.Template.Annotations[render.AnnotationConfig]; config != "" && record.Config != "" {
		metadata.Annotate(&next.Spec.Template, render.AnnotationConfig, config)
		record.Config = config
	}
	if equality.Semantic.DeepEqual(next.Spec.Template, live.Spec.Template) {
		return nil
	}
	p.keepStableBytes(&next.Spec.Template.Spec, &record)
	next.ObjectMeta, next.Spec.Replicas = *desired.ObjectMeta.DeepCopy(), desired.Spec.Replicas
	record.Restamped = &restamping{From: from, To: berthv1.Hash(render.StampsOf(next))}
	metadata.Annotate(next, child.AnnotationPods, record.String())
	return next
}

// keepStableBytes has restamped pods run what the stable ones do, if their tag has come to name the bytes that the canary holds back.
func (p *planner) keepStableBytes(pod *corev1.PodSpec, record *podRecord) {
	w, main := p.seen.Stable(), render.MainOf(p.app, pod)
	if main == nil || main.Image != p.app.Spec.Image || strings.Contains(main.Image, "@") {
		return
	}
	held := cmp.Or(p.app.Spec.Control.PinnedDigest, ptr.Deref(p.app.Status.Canary, berthv1.CanaryStatus{}).Digest)
	if digests := snapshot.Digests(w.PodsOf(w.Current()), main.Name, main.Image); held != "" && len(digests) > 0 && digests[0] != held {
		render.PinImage(pod, main.Image, digests[0])
		record.Digest, record.Tested = digests[0], true
	}
}

// testedDigest returns the one that the stable pods keep through new data in their secrets, or "".
func (p *planner) testedDigest(desired *appsv1.Deployment, pods podChoice) string {
	live := p.seen.Stable().Deployment
	if live == nil || render.StampsOf(live).Restart != p.app.Spec.Control.RestartStamp {
		return ""
	}
	if record, _, _ := p.stableRecord(pods.unrecorded); record.Tested && p.onlyRestamps(desired, pods) {
		return record.Digest
	}
	return ""
}

// steerRestamped looks after the rollout that a restamp has begun, in which a new secret may crash the pods.
func (p *planner) steerRestamped(c *child.Child) {
	if record, _, _ := p.stableRecord(c.Last.Pods); record.Restamped != nil && c.Last.Rendered != "" {
		p.amend(c, func(desired *appsv1.Deployment) {
			metadata.Annotate(desired, child.AnnotationHalted, "")
			if !p.needsOldPods {
				metadata.Annotate(desired, child.AnnotationEndlessSoak, "")
			}
			p.steerRollout(desired, false)
		})
	}
}
