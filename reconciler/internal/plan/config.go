package plan

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/metadata"
	"berth.dev/berth/reconciler/internal/render"
)

// missingConfig says what the app's pods lack.
type missingConfig struct{ forContainers, toPull, forPreDeploy bool }

// checkConfig notes the Secrets and ConfigMaps that are missing. If the spec asks,
// it stamps the desired pods with a hash of the data that their containers read.
func (p *planner) checkConfig(desired []child.Object) (missing missingConfig) {
	// The app's name keeps equal Secrets from showing as equal hashes.
	hashes := map[string]string{p.app.Namespace: p.app.Name}
	for _, use := range render.References(p.app, desired) {
		found := p.seen.Configs[use.Key]
		// A new version of one of Berth's secrets has a new name, and its hash would let a reader test guesses.
		if found != nil && use.Use == render.ByPods && render.SecretID(use.Name) == use.Name {
			hashes[use.Kind+"/"+use.Name] = found.Hash
		}
		if !use.Optional && (found == nil || use.Item != "" && !slices.Contains(found.Keys, use.Item)) {
			missing.forContainers = missing.forContainers || use.Use == render.ByPods
			missing.toPull = missing.toPull || use.Use == render.ToPull
			missing.forPreDeploy = missing.forPreDeploy || use.Use == render.ByPreDeploy
			p.noteMissing(use, found != nil)
		}
	}
	switch pod, live := &child.First[*appsv1.Deployment](desired).Spec.Template, p.seen.Stable().Deployment; {
	case !p.app.Spec.RestartOnConfigChange:
	case !missing.forContainers:
		metadata.Annotate(pod, render.AnnotationConfig, berthv1.Hash(hashes))
	case live != nil:
		// Pods that could not start are no reason to replace those that run.
		metadata.Annotate(pod, render.AnnotationConfig, live.Spec.Template.Annotations[render.AnnotationConfig])
	}
	return missing
}

// noteMissing notes one problem for an object or a key, however many uses it has.
func (p *planner) noteMissing(use render.Reference, onlyKey bool) {
	name, message := reason.MissingSecret, fmt.Sprintf("%s does not exist in namespace %s.", use.Key, p.app.Namespace)
	if use.Kind == render.KindConfigMap {
		name = reason.MissingConfigMap
	}
	if id := render.SecretID(use.Name); onlyKey && id != use.Name {
		message = fmt.Sprintf("Secret %s has no key %s in the version that the app runs with.", id, use.Item)
	} else if onlyKey {
		message = fmt.Sprintf("%s has no key %s.", use.Key, use.Item)
	}
	if !slices.ContainsFunc(p.findings, func(f finding.Finding) bool { return f.Message == message }) {
		f := finding.New(name, "%s", message).WithHint("Create it, or correct %s, or mark that reference optional.", use.Path(p.app))
		if use.Use == render.ToPull || use.Use == render.ForTLS {
			f = f.WithHint("Create it, or correct %s.", use.Path(p.app))
		}
		f.Container = use.Container
		p.note(f)
	}
}
