package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/internal/reason"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// How registries say that they have no such image, and that they want credentials.
// Docker Hub gives one answer for both, which fits both patterns.
var (
	missingImage = regexp.MustCompile(`(?i)(: |was )not found|manifest unknown|name unknown|repository does not exist`)
	deniedImage  = regexp.MustCompile(`(?i)unauthorized(:|$)|authorization |access denied|denied:|forbidden|auth credentials|authentication required`)
)

const accessDenied = "The registry denied access"

func (c container) diagnosePull() *finding.Finding {
	switch waiting := c.waiting(); waiting.Reason {
	case "InvalidImageName", "ErrImageNeverPull":
		return new(c.found(reason.ImagePullFailed, cmp.Or(waiting.Message, waiting.Reason), c.imageHint()).FatalIf(true))
	case "ImagePullBackOff", "ErrImagePull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
		f := c.pullFailure(refusal.Cause(waiting.Message))
		f.Suspect = c.pod
		return f
	default:
		return nil
	}
}

func (c container) imageHint() string {
	return fmt.Sprintf("Check %simage, now %s. A private registry also needs imagePullSecrets.", c.path, c.spec.Image)
}

func (c container) pullFailure(cause string) *finding.Finding {
	image := cmp.Or(c.spec.Image, "of container "+c.status.Name)
	switch {
	case cause == "":
		return cmp.Or(c.lastProblem(reason.ImagePullFailed), c.found(reason.ImagePullFailed, fmt.Sprintf("Image %s cannot be pulled.", image), c.imageHint()))
	case deniedImage.MatchString(cause):
		return c.found(reason.ImagePullFailed, fmt.Sprintf("%s to image %s: %s", accessDenied, image, cause), c.imageHint())
	case missingImage.MatchString(cause):
		return c.found(reason.ImagePullFailed, fmt.Sprintf("Image %s was not found in its registry.", image), c.imageHint())
	default:
		return c.found(reason.ImagePullFailed, fmt.Sprintf("The registry or the node failed during the pull of image %s: %s", image, cause), fmt.Sprintf(
			"This often passes, and Kubernetes keeps trying. If it lasts, check the registry's address in %simage, and that the registry is up.", c.path))
	}
}

// explainPull decides how long to wait. It returns nil if a missing Secret is the real problem.
func (c container) explainPull(events snapshot.Events) *finding.Finding {
	// Before Kubernetes 1.32, the back-off message has no cause.
	cause, attempt := refusal.Cause(c.waiting().Message), c.latest(events, "Failed", "Failed to pull image")
	if cause == "" && attempt != nil {
		cause = refusal.Cause(attempt.Message)
	}
	f := c.pullFailure(cause)
	// The kubelet goes on showing the last failure while it tries again, however long that takes.
	pulling, failed := c.latest(events, "Pulling", ""), c.latest(events, "Failed", "")
	isRetrying := pulling != nil && failed != nil && pulling.LastTimestamp.After(failed.LastTimestamp.Time)
	secrets := c.template.ImagePullSecrets
	needsSecret := len(secrets) > 0 && strings.HasPrefix(f.Message, accessDenied)
	switch {
	case needsSecret && slices.ContainsFunc(secrets, func(s corev1.LocalObjectReference) bool { return c.lacks(render.KindSecret, s.Name) }):
		return nil
	case isRetrying, needsSecret && attempt != nil && !attempt.LastTimestamp.After(c.since(*f)):
		// In the second case the Secret may have come since the last attempt.
		f.Patience = 0
	case !needsSecret:
		f.Fatal = c.waiting().Reason == "ImagePullBackOff" && missingImage.MatchString(f.Message)
	}
	return f
}
