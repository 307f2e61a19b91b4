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

// Container is what every kind of container has in common.
type Container interface {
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

func (v *Violations) checkContainer(c Container, at Path) {
	v.checkImage(c.GetImage(), at.Field("image"))
	v.checkEnv(c.GetEnv(), at.Field("env"))
	if probe := c.GetReadinessProbe(); probe != nil && probe.TerminationGracePeriodSeconds != nil {
		v.Addf(at.Field("readinessProbe.terminationGracePeriodSeconds"), "must not be set: a readiness probe stops nothing")
	}
	if c.GetLivenessProbe().GetSuccessThreshold() > 1 {
		v.Addf(at.Field("livenessProbe.successThreshold"), "must be 1")
	}
	if c.GetStartupProbe().GetSuccessThreshold() > 1 {
		v.Addf(at.Field("startupProbe.successThreshold"), "must be 1")
	}
}

func (v *Violations) checkImage(image string, at Path) {
	if image == "" {
		return
	}
	if _, err := reference.ParseNormalizedNamed(image); err != nil {
		v.Addf(at, "%q is not an image reference; write [registry/]name[:tag][@digest] with the name in lowercase, such as nginx:1.27", Clip(image))
	}
}

func (v *Violations) checkEnv(env []*pb.EnvVar, at Path) {
	names := firstUse{}
	for i, variable := range env {
		at := at.Index(i)
		v.unique(names, variable.GetName(), at.Field("name"))
		if len(variable.GetName())+len("=")+len(variable.GetValue()) > maxArgumentBytes {
			v.Addf(at.Field("value"), "is more than Linux passes to a process; keep name and value under 128 KiB")
		}
	}
}

func (v *Violations) checkPrivileges(security *pb.SecurityContext, at Path) {
	escalates := security.GetPrivileged() || slices.Contains(security.GetCapabilities().GetAdd(), "CAP_SYS_ADMIN")
	if escalates && security.AllowPrivilegeEscalation != nil && !security.GetAllowPrivilegeEscalation() {
		v.Addf(at.Field("allowPrivilegeEscalation"), "cannot be false with privileged or CAP_SYS_ADMIN; remove one")
	}
}

func (v *Violations) checkUser(nonRoot bool, user *int32, at Path) {
	if nonRoot && user != nil && *user == 0 {
		v.Addf(at.Field("runAsUser"), "is root, which runAsNonRoot forbids; change one")
	}
}

func (v *Violations) checkProfile(profile *pb.SecurityProfile, at Path) {
	switch local, name := profile.GetType() == "Localhost", profile.GetLocalhostProfile(); {
	case local != (name != ""):
		v.Addf(at.Field("localhostProfile"), "must be set if the type is Localhost, and only then")
	case strings.TrimSpace(name) != name || len(name) > 4095:
		v.Addf(at.Field("localhostProfile"), "must be under 4 KiB, with no space at either end")
	}
}
