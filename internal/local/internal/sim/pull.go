package sim

import (
	"fmt"
	"time"
)

const (
	errImagePull     = "ErrImagePull"
	imagePullBackOff = "ImagePullBackOff"

	firstPullRetry = 4 * time.Second
)

// pull gets the container's image. If it cannot, the container shows the error for a
// moment after each attempt and then that it is backing off, as under a kubelet.
func (c container) pull() (digest string, ok bool) {
	image := parseImage(c.spec.Image)
	digest, mustPull := c.registry.find(image, c.spec.ImagePullPolicy)
	if !mustPull {
		return digest, true
	}
	attempt, retry := c.pullAttempts()
	c.note(attempt, "Pulling", fmt.Sprintf("Pulling image %q", image.written))
	cause := image.pullError(c.programOf(digest))
	if cause == "" {
		c.registry.keep(image, digest)
		c.note(attempt, "Pulled", fmt.Sprintf("Successfully pulled image %q", image.written))
		return digest, true
	}

	c.lookAgainAt(retry)
	c.warn(attempt, "Failed", fmt.Sprintf("Failed to pull image %q: %s", image.written, cause))
	waiting := c.status.State.Waiting
	shown := waiting != nil && (waiting.Reason == errImagePull || waiting.Reason == imagePullBackOff)
	if !c.reached(attempt.Add(moment)) || !shown {
		c.wait(errImagePull, cause)
		c.warn(attempt, "Failed", "Error: "+errImagePull)
		return "", false
	}
	backingOff := fmt.Sprintf("Back-off pulling image %q", image.written)
	c.wait(imagePullBackOff, fmt.Sprintf("%s: %s: %s", backingOff, errImagePull, cause))
	c.note(attempt, "BackOff", backingOff)
	c.warn(attempt, "Failed", "Error: "+imagePullBackOff)
	return "", false
}

// pullAttempts returns the times of the latest attempt and the next. A waiting container's
// status holds no time, so they count from when it last ended or else from the pod's start.
func (c container) pullAttempts() (latest, next time.Time) {
	first := c.pod.Status.StartTime.Time
	if last := c.status.LastTerminationState.Terminated; last != nil {
		first = last.FinishedAt.Time
	}
	latest, next = first, first.Add(firstPullRetry)
	for !next.After(c.now) {
		latest, next = next, next.Add(min(next.Sub(first), longestBackOff))
	}
	return latest, next
}
