package spec

import (
	_ "crypto/sha256" // reference.Parse knows only the digests that are linked in.
	_ "crypto/sha512"
	"slices"
	"strings"

	"github.com/distribution/reference"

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
	GetLifecycle() *pb.Lifecycle
	GetVolumeMounts() []*pb.VolumeMount
	GetResources() *pb.Resources
	GetSecurityContext() *pb.SecurityContext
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
	names := firstUse{}
	for i, variable := range env {
		at := at.index(i)
		v.unique(names, variable.GetName(), at.field("name"))
		if len(variable.GetName())+len("=")+len(variable.GetValue()) > maxArgumentBytes {
			v.addf(at.field("value"), "is more than Linux passes to a process; keep name and value under 128 KiB")
		}
	}
}

func (v *Violations) checkPrivileges(security *pb.SecurityContext, at path) {
	escalates := security.GetPrivileged() || slices.Contains(security.GetCapabilities().GetAdd(), "CAP_SYS_ADMIN")
	if escalates && security.AllowPrivilegeEscalation != nil && !security.GetAllowPrivilegeEscalation() {
		v.addf(at.field("allowPrivilegeEscalation"), "cannot be false with privileged or CAP_SYS_ADMIN; remove one")
	}
}

func (v *Violations) checkUser(nonRoot bool, user *int32, at path) {
	if nonRoot && user != nil && *user == 0 {
		v.addf(at.field("runAsUser"), "is root, which runAsNonRoot forbids; change one")
	}
}

func (v *Violations) checkProfile(profile *pb.SecurityProfile, at path) {
	switch local, name := profile.GetType() == "Localhost", profile.GetLocalhostProfile(); {
	case local != (name != ""):
		v.addf(at.field("localhostProfile"), "must be set if the type is Localhost, and only then")
	case strings.TrimSpace(name) != name || len(name) > 4095:
		v.addf(at.field("localhostProfile"), "must be under 4 KiB, with no space at either end")
	}
}
