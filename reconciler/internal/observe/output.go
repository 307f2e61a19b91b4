package observe

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/reconciler/internal/snapshot"
)

const (
	// A problem has this much of a crashed container's output.
	outputLines, outputBytes = 50, 8 << 10
	// A kubelet copies at most 2 KiB of a log into the pod's status. A copy that is well short of that is all there was.
	wholeCopyBytes = 1800
	// A report waits for the output, so nodes are left alone for a while once one has been slow.
	outputTimeout, outputPause = time.Second, time.Minute
)

type (
	outputOfRun string
	slowNodes   struct{}
)

// lastOutput returns the end of what a container wrote before it last exited. It has
// more than a problem keeps, so that a secret is not cut in two before it is looked for.
func (o *Observer) lastOutput(ctx context.Context, pod *corev1.Pod, container string) string {
	status := snapshot.Container(pod, container)
	exit := ptr.Deref(snapshot.LastExit(status), corev1.ContainerStateTerminated{})
	copied, succeeded := exit.Message, status.State.Terminated != nil && exit.ExitCode == 0 && status.RestartCount == 0
	if o.Pods == nil || exit.ContainerID == "" || succeeded || copied != "" && len(copied) < wholeCopyBytes {
		return copied
	}
	known, ok := o.recent.Get(outputOfRun(exit.ContainerID))
	if _, paused := o.recent.Get(slowNodes{}); !ok && !paused {
		var err error
		if known, err = o.readOutput(ctx, pod, container, status.State.Terminated == nil); err == nil {
			o.recent.Set(outputOfRun(exit.ContainerID), known, 10*time.Minute)
		} else if errors.Is(err, context.DeadlineExceeded) {
			o.recent.Set(slowNodes{}, nil, outputPause)
		}
	}
	// Words that the container chose to leave in its status are no copy, and stay.
	if text, _ := known.(string); text != "" && strings.HasSuffix(text, copied[max(0, len(copied)-100):]) {
		return text
	}
	return copied
}

func (o *Observer) readOutput(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, outputTimeout)
	defer cancel()
	// A runtime splits lines at 16 KiB, and a kubelet counts those parts. So the limit is seldom reached.
	const limit = 1 << 20
	log, err := o.Pods.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{
		Container: container, Previous: previous, Timestamps: true, TailLines: new(int64(outputLines)), LimitBytes: new(int64(limit)),
	}).MaxRetries(0).DoRaw(ctx)
	if err != nil || len(log) >= limit {
		return "", err
	}
	var text strings.Builder
	for line := range strings.Lines(string(log)) {
		stamp, rest, _ := strings.Cut(line, " ")
		// A kubelet that has lost the log says so in place of it, with no time.
		if _, err := time.Parse(time.RFC3339Nano, stamp); err != nil {
			return "", nil
		}
		text.WriteString(rest)
	}
	return strings.Clone(text.String()[max(0, text.Len()-2*outputBytes):]), nil
}
