package e2e

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
)

const refusedUpdate = "this update is not allowed"

const updatePolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [%[2]q], apiVersions: [v1], operations: [UPDATE], resources: [%[3]s]}]
  validations: [{expression: "!(%[4]s)", message: %[5]s}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// refuseUpdates has the API server refuse a resource's updates for which a CEL condition holds.
// It returns once a dry run of the given kubectl command is refused, and allow once that passes again.
func (s *stack) refuseUpdates(group, resource, condition string, probe ...string) (allow func()) {
	await := func(refused bool) {
		testkit.Eventually(s.t, func(c *assert.CollectT) {
			output, _ := s.tryKubectl(append(probe, "--dry-run=server")...)
			require.Equal(c, refused, strings.Contains(output, refusedUpdate), output)
		})
	}
	s.kubectlApply(fmt.Sprintf(updatePolicy, s.namespace, group, resource, condition, refusedUpdate))
	await(true)
	return func() {
		s.kubectl("delete", "validatingadmissionpolicybinding", s.namespace)
		await(false)
	}
}
