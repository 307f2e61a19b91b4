package sim

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

type role int

const (
	roleMain role = iota
	roleInit
	roleSidecar
)

func initRole(spec corev1.Container) role {
	if spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways {
		return roleSidecar
	}
	return roleInit
}

// A kubelet restarts a container at once the first time. Then it waits for 10
// seconds, and twice as long each time after. Tests get a tenth of that.
const firstBackOff, longestBackOff = time.Second, 5 * time.Minute

// container is one container during a visit to its pod. All that is
// remembered of it is in its status, so it outlasts the simulator.
type container struct {
	*visit
	spec   corev1.Container
	status *corev1.ContainerStatus
	role   role
}

// step takes the container to its next state, if that is due. It never takes
// two, so each state is reported however late the simulator runs.
func (c container) step() {
	switch state := c.status.State; {
	case state.Running != nil:
		c.run()
	case state.Terminated == nil:
		c.startWhenDue()
	case c.restarts():
		c.status.LastTerminationState = state
		c.startWhenDue()
	}
}

func (c container) startWhenDue() {
	if last := c.status.LastTerminationState.Terminated; last != nil && c.status.RestartCount > 0 {
		backOff := min(firstBackOff<<min(c.status.RestartCount-1, 16), longestBackOff)
		if !c.reached(last.FinishedAt.Add(backOff)) {
			c.wait("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", backOff, c.spec.Name, describe(c.pod)))
			c.warn(last.FinishedAt.Time, "BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, describe(c.pod)))
			return
		}
	}
	// A kubelet pulls the image before it reads the variables.
	if digest, ok := c.pull(); ok && c.configure(digest) {
		c.start(digest)
	}
}

func (c container) configure(digest string) (ok bool) {
	problem := c.inTheWay.configErrors[c.spec.Name]
	if c.programOf(digest).needsRoot && c.refusesRoot() {
		problem = fmt.Sprintf("container has runAsNonRoot and image will run as root (pod: %q, container: %s)", describe(c.pod), c.spec.Name)
	}
	if problem != "" {
		c.wait("CreateContainerConfigError", problem)
		c.warn(c.pod.Status.StartTime.Time, "Failed", "Error: "+problem)
	}
	return problem == ""
}

func (c container) refusesRoot() bool {
	own, pods := ptr.Deref(c.spec.SecurityContext, corev1.SecurityContext{}), ptr.Deref(c.pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	return ptr.Deref(cmp.Or(own.RunAsNonRoot, pods.RunAsNonRoot), false) && cmp.Or(own.RunAsUser, pods.RunAsUser) == nil
}

func (c container) start(digest string) {
	status, image := c.status, parseImage(c.spec.Image)
	if !neverRan(*status) {
		status.RestartCount++
	}
	status.Image, status.ImageID = image.reported(), image.repository+"@"+digest
	status.ContainerID = fmt.Sprintf("sim://%x", sha256.Sum256(fmt.Append(nil, c.pod.UID, c.spec.Name, status.RestartCount)))
	status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(c.now)}}

	switch p := c.program(); {
	case p.noCommand:
		c.failToStart()
	case p.finishes() && c.role == roleInit:
		c.end(completed)
	default:
		c.run()
	}
}

func (c container) failToStart() {
	command := "/app"
	if len(c.spec.Command) > 0 {
		command = c.spec.Command[0]
	}
	c.end(exit{code: 128, reason: "StartError"})
	ended := c.status.State.Terminated
	ended.StartedAt = metav1.Unix(0, 0)
	ended.Message = fmt.Sprintf("failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: "+
		"unable to start container process: exec: %[1]q: stat %[1]s: no such file or directory: unknown", command)
	c.warn(c.now, "Failed", "Error: "+ended.Message)
}

// run reports on a running container, and ends it when its program or a probe does.
func (c container) run() {
	p, began := c.program(), c.status.State.Running.StartedAt.Time
	probes := c.probes(p)
	killedAfter, killer := probes.kill()
	if killedAfter < p.diesAfter && c.reached(began.Add(killedAfter)) {
		c.note(began, "Killing", fmt.Sprintf("Container %s failed %s probe, will be restarted", c.spec.Name, strings.ToLower(killer)))
	}
	c.reportFailures(probes, began, min(killedAfter, p.diesAfter))

	// A program that is asked to stop does so cleanly, which leaves no trace of the probe in the status.
	endsAfter, how := killedAfter+preStopSleep(c.spec), completed
	if p.diesAfter < endsAfter {
		endsAfter, how = p.diesAfter, p.death
	}
	if c.reached(began.Add(endsAfter)) {
		c.end(how)
		return
	}
	ready := probes.ready()
	c.status.Started = new(c.reached(began.Add(probes.started())))
	c.status.Ready = c.role != roleInit && !p.neverReady && c.reached(began.Add(ready.from)) && !c.reached(began.Add(ready.until))
}

func (c container) end(how exit) {
	ended := &corev1.ContainerStateTerminated{
		ExitCode:    how.code,
		Reason:      how.reason,
		StartedAt:   c.status.State.Running.StartedAt,
		FinishedAt:  metav1.NewTime(c.now),
		ContainerID: c.status.ContainerID,
	}
	if c.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		ended.Message = how.output
	}
	c.status.State = corev1.ContainerState{Terminated: ended}
	c.status.Started, c.status.Ready = new(false), c.role == roleInit && how == completed
}

func (c container) wait(reason, message string) {
	c.status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// restarts tells whether a container that has ended will run again.
func (c container) restarts() bool {
	switch policy := c.pod.Spec.RestartPolicy; {
	case c.role == roleSidecar:
		return true
	case policy == corev1.RestartPolicyNever:
		return false
	default:
		return failed(*c.status) || c.role == roleMain && policy == corev1.RestartPolicyAlways
	}
}

// over tells whether the container has ended for good.
func (c container) over() bool { return c.status.State.Terminated != nil && !c.restarts() }

// letsNextStart tells whether an init container is out of the way.
func (c container) letsNextStart() bool {
	if c.role == roleSidecar {
		return ptr.Deref(c.status.Started, false)
	}
	return c.over() && !failed(*c.status)
}

// program returns what the container does on its present run.
func (c container) program() program {
	_, digest, _ := strings.Cut(c.status.ImageID, "@")
	if c.status.RestartCount > 0 {
		return c.programOf(digest).restarted()
	}
	return c.programOf(digest)
}

// programOf lets a first argument name the fault, so that a job can fail in the image of a healthy app.
func (c container) programOf(digest string) program {
	p := c.registry.programOf(parseImage(c.spec.Image), digest)
	if len(c.spec.Args) > 0 {
		if named, faulty := programFor(c.spec.Args[0]); faulty {
			p = named
		}
	}
	if c.role == roleMain && belongsToJob(c.pod) {
		return p.running(slices.Concat(c.spec.Command, c.spec.Args))
	}
	return p
}

func preStopSleep(spec corev1.Container) time.Duration {
	if hooks := spec.Lifecycle; hooks != nil && hooks.PreStop != nil && hooks.PreStop.Sleep != nil {
		return seconds(hooks.PreStop.Sleep.Seconds)
	}
	return 0
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

// describe names a pod as a kubelet's messages do.
func describe(pod *corev1.Pod) string {
	return fmt.Sprintf("%s_%s(%s)", pod.Name, pod.Namespace, pod.UID)
}

func belongsToJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "Job"
}
