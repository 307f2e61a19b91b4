package importer

import "slices"

const (
	// These two are Kubernetes' defaults.
	defaultDeadlineSeconds = 600
	defaultMaxUnavailable  = "25%"
	// soakSeconds is Berth's default for minReadySeconds.
	soakSeconds = 10
)

// carryRollout leaves Berth's safer defaults in force where a manifest is silent,
// unless they would keep its rollouts from ending.
func (d *draft) carryRollout() {
	source := d.deployment
	for field, path := range map[string]string{
		"strategy":        "spec.strategy.type",
		"maxSurge":        "spec.strategy.rollingUpdate.maxSurge",
		"maxUnavailable":  "spec.strategy.rollingUpdate.maxUnavailable",
		"minReadySeconds": "spec.minReadySeconds",
		"deadlineSeconds": "spec.progressDeadlineSeconds",
	} {
		d.app.set("spec.rollout."+field, source.fields.get(path))
		d.require("spec.rollout."+field, source.at(path))
	}
	rollout := d.app.child("spec.rollout")
	// Berth's default deadline grows with minReadySeconds, and Kubernetes' does not.
	if wait, ok := rollout["minReadySeconds"].(int); ok && wait < defaultDeadlineSeconds && rollout["deadlineSeconds"] == nil {
		rollout["deadlineSeconds"] = defaultDeadlineSeconds
	}
	deadline, hasDeadline := rollout["deadlineSeconds"].(int)
	if rollout["minReadySeconds"] == nil && (source.spellsOut("spec.minReadySeconds") || hasDeadline && deadline <= soakSeconds) {
		d.app.set("spec.rollout.minReadySeconds", 0)
	}
	rolls := rollout["strategy"] == nil && rollout["maxUnavailable"] == nil
	if rolls && (source.spellsOut("spec.strategy.rollingUpdate.maxUnavailable") || d.mayLackRoomForAnExtraPod()) {
		d.app.set("spec.rollout.maxUnavailable", defaultMaxUnavailable)
	}
}

// spellsOut reports whether a person wrote a field, even with its default value. In a live object the API server did.
func (o *object) spellsOut(path string) bool { return o.node.Get(path).Text() != "" && !o.isLive() }

// mayLackRoomForAnExtraPod reports whether the pods exclude each other from a
// node. With a pod on every node, an old one must then go before a new one can start.
func (d *draft) mayLackRoomForAnExtraPod() bool {
	pod := d.deployment.fields.child(podPath)
	hasHostPort := func(container tree) bool {
		return slices.ContainsFunc(container.list("ports"), func(port tree) bool { return port["hostPort"] != nil || pod["hostNetwork"] == true })
	}
	return pod.get("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution") != nil ||
		slices.ContainsFunc(pod.list("containers"), hasHostPort)
}
