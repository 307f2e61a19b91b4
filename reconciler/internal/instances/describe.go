package instances

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Statuses returns one for each container, even before the kubelet has reported on it.
func (p Pod) Statuses() []corev1.ContainerStatus {
	statuses := snapshot.ContainerStatuses(p.Pod)
	for _, c := range p.Spec.Containers {
		if !slices.ContainsFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == c.Name }) {
			statuses = append(statuses, corev1.ContainerStatus{Name: c.Name})
		}
	}
	return statuses
}

// describe leaves out every message. Viewers may see the result, and a message can quote a variable or a container's output.
func (p Pod) describe(now time.Time) *pb.Instance {
	instance := &pb.Instance{
		Name: p.Name, Revision: &p.Revision, Role: p.Role, Task: p.Task, Node: p.Spec.NodeName,
		Ready: new(p.isReady()), Restarts: new(int32(0)), StartTime: timestampOf(p.Status.StartTime),
	}
	for i, status := range p.Statuses() {
		container := describeContainer(status)
		container.Init = i < len(p.Status.InitContainerStatuses)
		instance.Containers = append(instance.Containers, container)
		*instance.Restarts += status.RestartCount
	}
	instance.State, instance.Reason = p.state(now)
	return instance
}

func (p Pod) isReady() bool { return snapshot.ReadySince(p.Pod) != nil && p.DeletionTimestamp == nil }

func (p Pod) state(now time.Time) (pb.Instance_State, string) {
	switch crashing := snapshot.RestartingContainers(now, p.Pod); {
	case p.DeletionTimestamp != nil:
		return pb.Instance_STOPPING, ""
	case p.Status.Phase == corev1.PodSucceeded:
		return pb.Instance_SUCCEEDED, ""
	case p.Status.Phase == corev1.PodFailed:
		return pb.Instance_FAILED, cmp.Or(p.Status.Reason, p.trouble())
	case len(crashing) > 0:
		return pb.Instance_CRASHING, describeContainer(crashing[0]).GetLastExit().GetReason()
	case p.Status.Phase == corev1.PodRunning:
		return pb.Instance_RUNNING, p.trouble()
	default:
		return pb.Instance_PENDING, p.trouble()
	}
}

// trouble returns Kubernetes' word for the first thing that keeps a container from running, or "".
func (p Pod) trouble() string {
	for _, condition := range p.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Reason
		}
	}
	for _, status := range p.Statuses() {
		switch state := status.State; {
		case state.Waiting != nil:
			return state.Waiting.Reason
		case state.Terminated != nil && state.Terminated.ExitCode != 0:
			return state.Terminated.Reason
		}
	}
	return ""
}

func describeContainer(status corev1.ContainerStatus) *pb.InstanceContainer {
	container := &pb.InstanceContainer{Name: status.Name, State: pb.InstanceContainer_WAITING, Ready: &status.Ready, Restarts: &status.RestartCount}
	switch state := status.State; {
	case state.Running != nil:
		container.State, container.StartTime = pb.InstanceContainer_RUNNING, timestampOf(&state.Running.StartedAt)
	case state.Terminated != nil:
		container.State = pb.InstanceContainer_EXITED
	case state.Waiting != nil:
		container.Reason = state.Waiting.Reason
	}
	if exit := snapshot.LastExit(status); exit != nil {
		container.LastExit = &pb.ContainerExit{ExitCode: new(exit.ExitCode), Reason: exit.Reason, Time: timestampOf(&exit.FinishedAt)}
	}
	return container
}

func timestampOf(at *metav1.Time) *timestamppb.Timestamp {
	if at.IsZero() {
		return nil
	}
	return timestamppb.New(at.Time)
}
