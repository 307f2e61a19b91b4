package render

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
)

// The defaults that make a rollout safe.
const (
	defaultMinReadySeconds = 10
	defaultDrainSeconds    = 5
	// listenAttempts are a second apart. Diagnosis gives up on a port long before
	// the kubelet does, so that an app which is only slow is never killed for it.
	listenAttempts = 3600
)

// PodOptions are what Berth adds to an app's pods of its own accord. A pod template
// keeps the options that it started with, so that a new default restarts no pod.
type PodOptions struct {
	// Safe gives the pods and their Deployment the defaults that no spec can name.
	Safe bool `json:"safe,omitempty"`
	// ListenPort, unless zero, must accept connections before a pod gets traffic.
	ListenPort int32 `json:"listenPort,omitempty"`
	// DrainSeconds is how long a pod goes on serving after it is told to stop.
	DrainSeconds int32 `json:"drainSeconds,omitempty"`
	// Digest, unless empty, is what to run in place of the image's tag.
	Digest string `json:"digest,omitempty"`
}

// DefaultOptions returns the options of new pods.
func DefaultOptions(app *berthv1.AppService) PodOptions {
	options, rollout := PodOptions{Safe: true, Digest: app.Spec.Control.PinnedDigest}, rolloutOf(app)
	if !hasService(app) {
		return options
	}
	isTCP := func(port berthv1.Port) bool { return cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP }
	exposed := ExposedPorts(app)
	if i := slices.IndexFunc(exposed, isTCP); i >= 0 && rollout.ReadyWhen != "Started" {
		options.ListenPort = exposed[i].Number
	}
	ofEnvironment := ptr.Deref(app.Spec.Control.Routing, berthv1.Routing{}).DrainSeconds
	options.DrainSeconds = ptr.Deref(cmp.Or(rollout.DrainSeconds, ofEnvironment), defaultDrainSeconds)
	return options
}

// NamedOptions returns only the options that the spec asks for by name. Pods that
// Berth has adopted, or that an earlier release made, have no others.
func NamedOptions(app *berthv1.AppService) (options PodOptions) {
	defaults, rollout := DefaultOptions(app), rolloutOf(app)
	if rollout.ReadyWhen != "" {
		options.ListenPort = defaults.ListenPort
	}
	if rollout.DrainSeconds != nil {
		options.DrainSeconds = defaults.DrainSeconds
	}
	return options
}

// AddTo gives the options to an app's rendered objects. What the spec or its podPatch has set stays.
func (o PodOptions) AddTo(app *berthv1.AppService, objects ...child.Object) {
	for _, object := range objects {
		switch object := object.(type) {
		case *appsv1.Deployment:
			pod := &object.Spec.Template.Spec
			o.addToContainers(app, pod, o.Digest)
			o.addToMain(app, pod)
			if o.Safe {
				keepCapacity(app, &object.Spec)
				keepApart(app, &object.Spec)
			}
		case *batchv1.CronJob:
			// A run always starts afresh, so it has no reason to go without the digest.
			o.addToContainers(app, &object.Spec.JobTemplate.Spec.Template.Spec, app.Spec.Control.PinnedDigest)
		}
	}
}

// PinImage gives a digest, unless that is empty, to every container that has this tag.
func PinImage(pod *corev1.PodSpec, tag, digest string) {
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			if c := &containers[i]; digest != "" && c.Image == tag && !strings.Contains(tag, "@") {
				c.Image += "@" + digest
			}
		}
	}
}

func (o PodOptions) addToContainers(app *berthv1.AppService, pod *corev1.PodSpec, digest string) {
	PinImage(pod, app.Spec.Image, digest)
	if !o.Safe {
		return
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			c := &containers[i]
			c.TerminationMessagePolicy = cmp.Or(c.TerminationMessagePolicy, corev1.TerminationMessageFallbackToLogsOnError)
		}
	}
}

func (o PodOptions) addToMain(app *berthv1.AppService, pod *corev1.PodSpec) {
	main := MainOf(app, pod)
	if main == nil {
		return // A podPatch has removed it.
	}
	// A startup probe stops after its first success. Some servers, such as MySQL, block a node that keeps probing.
	if o.ListenPort != 0 && main.ReadinessProbe == nil && main.StartupProbe == nil {
		main.StartupProbe = &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(o.ListenPort)}},
			PeriodSeconds: 1, FailureThreshold: listenAttempts,
		}
	}
	if o.DrainSeconds == 0 || ptr.Deref(main.Lifecycle, corev1.Lifecycle{}).PreStop != nil {
		return
	}
	// Sidecars wait too, as the requests that still come may need them.
	for i := range pod.Containers {
		hooks := ptr.Deref(pod.Containers[i].Lifecycle, corev1.Lifecycle{})
		hooks.PreStop = cmp.Or(hooks.PreStop, &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: int64(o.DrainSeconds)}})
		pod.Containers[i].Lifecycle = &hooks
	}
	grace := ptr.Deref(pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	pod.TerminationGracePeriodSeconds = new(grace + int64(o.DrainSeconds))
}

// IsListenCheck reports whether a startup probe is the one for [PodOptions.ListenPort].
func IsListenCheck(probe *corev1.Probe) bool {
	return probe != nil && probe.TCPSocket != nil && probe.FailureThreshold == listenAttempts
}

// keepCapacity has an old pod go only once a new one has proved itself.
func keepCapacity(app *berthv1.AppService, spec *appsv1.DeploymentSpec) {
	rollout := rolloutOf(app)
	if rollout.MinReadySeconds == nil {
		// Kubernetes wants the deadline to be the longer of the two.
		spec.ProgressDeadlineSeconds = new(cmp.Or(rollout.DeadlineSeconds, defaultDeadlineSeconds+defaultMinReadySeconds))
		spec.MinReadySeconds = min(defaultMinReadySeconds, *spec.ProgressDeadlineSeconds-1)
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(rollout.MaxSurge, intstr.FromInt32(1)), 100, true)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType && rollout.MaxUnavailable == nil && surge > 0 {
		spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: rollout.MaxSurge, MaxUnavailable: new(intstr.FromInt32(0))}
	}
}

// keepApart spreads pods over nodes even where those have no zone label, which has
// the scheduler ignore both spread constraints. A disk that attaches to one node can
// serve any number of pods there, so with storage a new pod must wait for the old one to go.
func keepApart(app *berthv1.AppService, spec *appsv1.DeploymentSpec) {
	pod := &spec.Template.Spec
	if pod.Affinity != nil && pod.Affinity.PodAntiAffinity != nil {
		return
	}
	term := corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: Selector(app)}}
	var apart corev1.PodAntiAffinity
	switch {
	case len(app.Spec.Storage) > 0 && spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		apart.RequiredDuringSchedulingIgnoredDuringExecution = []corev1.PodAffinityTerm{term}
	case slices.ContainsFunc(pod.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == corev1.LabelHostname }):
		term.MatchLabelKeys = []string{appsv1.DefaultDeploymentUniqueLabelKey}
		apart.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: term}}
	default:
		return // A podPatch has turned spreading off.
	}
	pod.Affinity = cmp.Or(pod.Affinity, new(corev1.Affinity))
	pod.Affinity.PodAntiAffinity = &apart
}

// KeepsNodeForDisks reports whether a pod has disks, and so lets no other pod of its app onto its node.
func KeepsNodeForDisks(pod *corev1.PodSpec) bool {
	apart := ptr.Deref(ptr.Deref(pod.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	return len(apart.RequiredDuringSchedulingIgnoredDuringExecution) > 0 &&
		slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil })
}

func rolloutOf(app *berthv1.AppService) berthv1.Rollout {
	return ptr.Deref(app.Spec.Rollout, berthv1.Rollout{})
}
