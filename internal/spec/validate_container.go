package spec

import (
	"cmp"
	_ "crypto/sha256" // reference.Parse knows only the digests that are linked in.
	_ "crypto/sha512"
	"fmt"
	"strings"

	"github.com/distribution/reference"
	"google.golang.org/protobuf/types/known/structpb"

	pb "berth.dev/berth/gen/berth/v1"
)

// maxArgumentBytes is Linux's limit on one argument or NAME=value pair.
const maxArgumentBytes = 128<<10 - 1

// container is what every kind of container has in common.
type container interface {
	GetImage() string
	GetEnv() []*pb.EnvVar
	GetReadinessProbe() *pb.Probe
	GetLivenessProbe() *pb.Probe
	GetStartupProbe() *pb.Probe
}

func (v *Violations) checkContainer(c container, at path) {
	v.checkImage(c.GetImage(), at.field("image"))
	v.checkEnv(c.GetEnv(), at.field("env"))
	if probe := c.GetReadinessProbe(); probe != nil && probe.TerminationGracePeriodSeconds != nil {
		v.addf(at.field("readinessProbe.terminationGracePeriodSeconds"), "must not be set: a readiness probe stops nothing")
	}
	if c.GetLivenessProbe().GetSuccessThreshold() > 1 {
		v.addf(at.field("livenessProbe.successThreshold"), "must be 1")
	}
	if c.GetStartupProbe().GetSuccessThreshold() > 1 {
		v.addf(at.field("startupProbe.successThreshold"), "must be 1")
	}
}

func (v *Violations) checkImage(image string, at path) {
	if image == "" {
		return
	}
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		v.addf(at, "%q is not an image reference; write [registry/]name[:tag][@digest] with the name in lowercase, such as nginx:1.27", Clip(image))
	}
}

func (v *Violations) checkEnv(env []*pb.EnvVar, at path) {
	names := firstUse[string]{}
	for i, variable := range env {
		at := at.index(i)
		if earlier, repeated := names.claim(variable.GetName(), at); repeated {
			v.addf(at.field("name"), "%q is already set by %s; remove one", Clip(variable.GetName()), earlier)
		}
		if len(variable.GetName())+len("=")+len(variable.GetValue()) > maxArgumentBytes {
			v.addf(at.field("value"), "is more than Linux passes to a process; keep name and value under 128 KiB")
		}
	}
}

func (v *Violations) checkServicePorts(ports []*pb.Port, at path) {
	names, numbers, serviceNames, serviceNumbers := firstUse[string]{}, firstUse[string]{}, firstUse[string]{}, firstUse[string]{}
	for i, port := range ports {
		at := at.index(i)
		protocol := cmp.Or(port.GetProtocol(), "TCP")
		if earlier, repeated := names.claim(port.GetName(), at); repeated && port.GetName() != "" {
			v.addf(at.field("name"), "%q is already the name of %s; rename one", Clip(port.GetName()), earlier)
			continue
		}
		number := fmt.Sprintf("%d/%s", port.GetContainerPort(), protocol)
		if earlier, repeated := numbers.claim(number, at); repeated {
			v.addf(at.field("containerPort"), "%s is already used by %s; remove one", number, earlier)
			continue
		}
		if port.Expose != nil && !port.GetExpose() {
			continue
		}
		servicePort := cmp.Or(port.GetServicePort(), port.GetContainerPort())
		number = fmt.Sprintf("%d/%s", servicePort, protocol)
		if earlier, repeated := serviceNumbers.claim(number, at); repeated {
			v.addf(at.field("servicePort"), "the Service already has %s for %s; choose another", number, earlier)
			continue
		}
		name := cmp.Or(port.GetServicePortName(), port.GetName(), fmt.Sprintf("%s-%d", strings.ToLower(protocol), servicePort))
		if earlier, repeated := serviceNames.claim(name, at); repeated {
			v.addf(at.field("servicePortName"), "the Service already has a port named %q for %s; choose another", Clip(name), earlier)
		}
	}
}

func (v *Violations) checkRollout(rollout *pb.Rollout, at path) {
	if rollout.GetStrategy() == "Recreate" && (rollout.MaxSurge != nil || rollout.MaxUnavailable != nil) {
		v.addf(at.field("strategy"), "Recreate takes no maxSurge or maxUnavailable; remove them")
	}
	if isZero(rollout.GetMaxSurge()) && isZero(rollout.GetMaxUnavailable()) {
		v.addf(at.field("maxUnavailable"), "cannot be 0 while maxSurge is 0, as no pod could be replaced; raise one")
	}
	if rollout.DeadlineSeconds != nil && rollout.GetDeadlineSeconds() <= rollout.GetMinReadySeconds() {
		v.addf(at.field("deadlineSeconds"), "must be more than minReadySeconds")
	}
}

// isZero reports whether a count or a percentage is set to zero.
func isZero(value *structpb.Value) bool {
	return value != nil && value.GetNumberValue() == 0 && strings.Trim(value.GetStringValue(), "0%") == ""
}
