package workload

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/metadata"
)

const annotationConfig = "berth.dev/config"

// checkConfig notes the Secrets and ConfigMaps that are missing, and says whether
// the app's pods lack any. If the spec asks, it stamps the desired pods with a
// hash of their data.
func (p *pass) checkConfig(ctx context.Context, uses []reference, desired, live *appsv1.Deployment) (lacking bool, err error) {
	uses = slices.DeleteFunc(uses, func(use reference) bool { return use.optional && !p.app.Spec.RestartOnConfigChange })
	keys := make([]configKey, len(uses))
	for i, use := range uses {
		keys[i] = configKey{use.kind, p.app.Namespace, use.name}
	}
	p.configs.follow(client.ObjectKeyFromObject(p.app), keys)
	// The app's name keeps equal Secrets from showing as equal hashes.
	hashes := map[string]string{p.app.Namespace: p.app.Name}
	for i, use := range uses {
		found, err := p.configs.read(ctx, keys[i])
		if err != nil {
			return false, fmt.Errorf("read %s %s: %w", use.kind, use.name, err)
		}
		if found != nil && !use.byJob {
			hashes[use.kind+"/"+use.name] = found.hash
		}
		if !use.optional && (found == nil || use.key != "" && !slices.Contains(found.keys, use.key)) {
			lacking = lacking || !use.byJob
			p.noteMissing(use, found != nil)
		}
	}
	switch {
	case !p.app.Spec.RestartOnConfigChange:
	case !lacking:
		metadata.Annotate(&desired.Spec.Template, annotationConfig, berthv1.Hash(hashes))
	case live != nil:
		// Pods that could not start are no reason to replace those that run.
		metadata.Annotate(&desired.Spec.Template, annotationConfig, live.Spec.Template.Annotations[annotationConfig])
	}
	return lacking, nil
}

// noteMissing notes one problem for an object or a key, however many uses it has.
func (p *pass) noteMissing(use reference, onlyKey bool) {
	problem := berthv1.Problem{
		Reason:    berthv1.ReasonMissingSecret,
		Message:   fmt.Sprintf("%s %s does not exist in namespace %s.", use.kind, use.name, p.app.Namespace),
		Hint:      fmt.Sprintf("Create it, or correct %s, or mark that reference optional.", use.path(p.app)),
		Container: use.container,
	}
	if use.kind == kindConfigMap {
		problem.Reason = berthv1.ReasonMissingConfigMap
	}
	if onlyKey {
		problem.Message = fmt.Sprintf("%s %s has no key %s.", use.kind, use.name, use.key)
	}
	if !slices.ContainsFunc(p.findings, func(f finding) bool { return f.Message == problem.Message }) {
		p.note(problem)
	}
}

// path names a site in the spec's terms.
func (s site) path(app *berthv1.AppService) string {
	if s.byJob {
		return "the env of jobs" // All else that a job uses, the main container has used before it.
	}
	if prefix, ok := containerPath(app, s.container); ok {
		return prefix + s.field
	}
	if i := slices.IndexFunc(app.Spec.Volumes, func(v berthv1.Volume) bool { return v.Name == s.field }); i >= 0 {
		return fmt.Sprintf("volumes[%d]", i)
	}
	return "podPatch"
}
