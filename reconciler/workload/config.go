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
	// The app's name keeps equal Secrets from showing as equal hashes.
	hashes := map[string]string{p.app.Namespace: p.app.Name}
	for _, use := range uses {
		if use.optional && !p.app.Spec.RestartOnConfigChange {
			continue
		}
		found, err := p.configs.read(ctx, use.kind, client.ObjectKey{Namespace: p.app.Namespace, Name: use.name})
		if err != nil {
			return false, fmt.Errorf("read %s %s: %w", use.kind, use.name, err)
		}
		if found != nil && !use.byJob {
			hashes[use.kind+"/"+use.name] = found.hash
		}
		if !use.optional && (found == nil || use.key != "" && !slices.Contains(found.keys, use.key)) {
			lacking = lacking || !use.byJob
			p.note(missing(use, found != nil, p.app.Namespace))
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

func missing(use reference, onlyKey bool, namespace string) berthv1.Problem {
	problem := berthv1.Problem{
		Reason:  berthv1.ReasonMissingSecret,
		Message: fmt.Sprintf("%s %s does not exist in namespace %s.", use.kind, use.name, namespace),
		Hint:    "Create it, or mark the reference optional. Pods that need it wait until then, and those that run are kept.",
	}
	if use.kind == kindConfigMap {
		problem.Reason = berthv1.ReasonMissingConfigMap
	}
	if onlyKey {
		problem.Message = fmt.Sprintf("%s %s has no key %s.", use.kind, use.name, use.key)
	}
	return problem
}
