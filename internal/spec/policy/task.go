package policy

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// CheckTask decides whether today's policy allows a task's pod, as its revision may be older than a rule.
// launch is that revision's spec, with the task as its one job. What does not reach the pod is not held against it.
func CheckTask(launch *pb.AppServiceSpec, policy *pb.Policy) error {
	pod := proto.CloneOf(launch)
	pod.Ports, pod.Service, pod.Routes, pod.PodPatch, pod.Adopt, pod.PreDeploy = nil, nil, nil, nil, nil, nil
	if own := pod.GetJobs()[0].GetResources(); own != nil {
		pod.Resources, pod.Jobs = own, nil
	}
	a := audit{policy: policy}
	const at = "revision.spec"
	a.checkSpec(pod, at, spec.RunContainers(pod, at))
	if err := a.broken.Err(); err != nil {
		return fmt.Errorf("%w: %w", spec.ErrPolicy, err)
	}
	return nil
}
