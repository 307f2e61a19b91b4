package spec

import (
	"fmt"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// namingLabels are those by which selectors commonly tell one app from another.
var namingLabels = []string{"app", "app.kubernetes.io/name", "app.kubernetes.io/instance"}

// checkOwnership keeps an app from claiming what is another's. If every selector
// has a naming label, and those only ever hold the app's own id, no app selects
// another's pods. The default selector's key is one that no spec can set.
func (a *audit) checkOwnership(stored, next *pb.AppService) {
	if a.policy.GetAllowAdopt() {
		return
	}
	id, spec := names.ID(next.GetName()), next.GetSpec()
	if spec.GetAdopt() {
		a.needs("spec.adopt", "allowAdopt", "remove it")
	}
	checkNames := func(labels map[string]string, at path) (named bool) {
		for key, value := range labels {
			named = named || slices.Contains(namingLabels, key)
			// A selector cannot change, so refusing a stored one would strand the app.
			_, settled := stored.GetSpec().GetSelector()[key]
			if slices.Contains(namingLabels, key) && value != id && !settled {
				a.needs(at.key(key), "allowAdopt", fmt.Sprintf("set it to the app's id, %q, so that its pods cannot pass for another app's", id))
			}
		}
		return named
	}
	checkNames(spec.GetPodLabels(), "spec.podLabels")
	if named := checkNames(spec.GetSelector(), "spec.selector"); !named && stored == nil && len(spec.GetSelector()) > 0 {
		a.needs("spec.selector", "allowAdopt", fmt.Sprintf(`add "app": %q, so that it cannot select another app's pods`, id))
	}
}
