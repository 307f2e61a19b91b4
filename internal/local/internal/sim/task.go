package sim

import (
	"path"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// running returns what the program does when a Job runs a command with it. That takes a moment and
// succeeds, unless it is false or sleep, by itself or in a shell, or the image's own fault comes first.
func (p program) running(command []string) program {
	if len(command) == 3 && path.Base(command[0]) == "sh" && command[1] == "-c" {
		command = strings.Fields(command[2])
	}
	takes, how := moment, completed
	switch {
	case len(command) > 0 && path.Base(command[0]) == "false":
		how = exit{1, "Error", "simulated failure: the command is false\n"}
	case len(command) == 2 && path.Base(command[0]) == "sleep":
		if n, err := strconv.ParseInt(command[1], 10, 32); err == nil {
			takes = max(seconds(n), moment)
		}
	}
	if takes < p.diesAfter {
		p.diesAfter, p.death = takes, how
	}
	return p
}

// keepDeadline fails a pod that has outlasted its activeDeadlineSeconds, as a kubelet does.
func (v *visit) keepDeadline(containers []container) {
	status, limit := &v.pod.Status, v.pod.Spec.ActiveDeadlineSeconds
	if limit == nil || finished(status.Phase) || !v.reached(status.StartTime.Add(seconds(*limit))) {
		return
	}
	status.Phase, status.Reason, status.Message = corev1.PodFailed, "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
	for _, c := range containers {
		if c.status.State.Running != nil {
			c.end(exit{143, "Error", "simulated stop: the time is up\n"})
		}
	}
}
