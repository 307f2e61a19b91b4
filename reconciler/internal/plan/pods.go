package plan

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// podRecord is what [child.AnnotationPods] holds.
type podRecord struct {
	// Spec digests all that the spec says of the pods, and Config the data that restarts them.
	Spec   string `json:"spec"`
	Config string `json:"config,omitempty"`
	// Named digests the options that the spec asked for by name, if it did.
	Named string `json:"named,omitempty"`
	// Revision is the one that first asked for the pods.
	Revision int64 `json:"revision,omitempty"`
	// Tested says that Digest is what a canary ran, or the stable pods beside it, and so stays although no spec pins it.
	Tested    bool        `json:"tested,omitempty"`
	Restamped *restamping `json:"restamped,omitempty"`
	render.PodOptions
}

func (r podRecord) String() string {
	text, _ := json.Marshal(r) // It has only strings and numbers.
	return string(text)
}

// podChoice says which options the app's pods get.
type podChoice struct {
	render.PodOptions
	// exist says that the Deployment has had such pods all along, and areCurrent that they are its present template.
	exist, areCurrent bool
	// unrecorded is the record of pods whose ReplicaSet has none.
	unrecorded string
}

// choosePods keeps the options of pods that the spec describes and that are still
// there, so that neither a new default nor a rollback restarts them. Any other pods get today's.
func (p *planner) choosePods(desired *appsv1.Deployment, lacksConfig bool) podChoice {
	w, wanted := p.seen.Stable(), p.newRecord(desired, render.DefaultOptions(p.app))
	wanted.Revision = p.app.AppGeneration()
	choice := podChoice{unrecorded: p.seen.LastWrite(desired).Pods}
	if w.Options != nil {
		choice.unrecorded = p.newRecord(desired, *w.Options).String()
	}
	reuse := func(annotations map[string]string, set *appsv1.ReplicaSet) bool {
		var has podRecord
		// While a Secret is missing, no one can say whether its data has changed.
		fits := json.Unmarshal([]byte(cmp.Or(p.recordOf(annotations, desired), choice.unrecorded)), &has) == nil &&
			has.describes(desired, wanted.Spec) && (has.Config == wanted.Config || lacksConfig) && p.canKeep(has, wanted, w.PodsOf(set))
		if fits {
			wanted = has
		}
		return fits
	}
	choice.areCurrent = w.Deployment != nil && reuse(w.Deployment.Annotations, w.Current())
	choice.exist = choice.areCurrent || slices.ContainsFunc(w.Active(), func(set *appsv1.ReplicaSet) bool { return reuse(set.Annotations, set) })
	choice.PodOptions = wanted.PodOptions
	metadata.Annotate(desired, child.AnnotationPods, wanted.String())
	return choice
}

func (p *planner) newRecord(desired *appsv1.Deployment, options render.PodOptions) podRecord {
	record, rollout := podRecord{PodOptions: options}, ptr.Deref(p.app.Spec.Rollout, berthv1.Rollout{})
	record.Spec, record.Config = render.HashPods(desired)
	if rollout.ReadyWhen != "" || rollout.DrainSeconds != nil {
		record.Named = berthv1.Hash(berthv1.Rollout{ReadyWhen: rollout.ReadyWhen, DrainSeconds: rollout.DrainSeconds})
	}
	return record
}

// recordOf returns the record in a Deployment's or a ReplicaSet's annotations, or "".
// One that was written with no record is known by the hash of its content.
func (p *planner) recordOf(annotations map[string]string, desired *appsv1.Deployment) string {
	record := annotations[child.AnnotationPods]
	if record == "" && annotations[child.AnnotationRendered] == child.Deployments.Hash(desired) {
		bare := p.newRecord(desired, render.PodOptions{})
		bare.Named = ""
		return bare.String()
	}
	return record
}

// canKeep reports whether the options of some pods still do what the spec asks.
func (p *planner) canKeep(has, wanted podRecord, pods []*corev1.Pod) bool {
	rollout := ptr.Deref(p.app.Spec.Rollout, berthv1.Rollout{})
	anyIsReady := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return snapshot.ReadySince(pod) != nil })
	switch {
	case has.Named != "" && has.Named != wanted.Named,
		rollout.DrainSeconds != nil && has.Named == "" && has.DrainSeconds != wanted.DrainSeconds,
		rollout.ReadyWhen != "" && has.Named == "" && has.ListenPort != wanted.ListenPort:
		return false
	case has.ListenPort != 0 && has.ListenPort != wanted.ListenPort && !anyIsReady:
		return false // They may be waiting for a port that is no longer exposed.
	default:
		return has.Tested && p.app.Spec.Control.PinnedDigest == "" || p.runsPinnedDigest(has.Digest, pods)
	}
}

// runsPinnedDigest reports whether pods whose template names this digest, or none,
// run the right bytes. A tag will do for as long as all its pods happen to run them.
func (p *planner) runsPinnedDigest(named string, pods []*corev1.Pod) bool {
	pinned := p.app.Spec.Control.PinnedDigest
	return named == pinned || named == "" && slices.Equal(snapshot.Digests(pods, render.MainContainer(p.app), p.app.Spec.Image), []string{pinned})
}
