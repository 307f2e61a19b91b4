package policy

import (
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// What the baseline Pod Security level of Kubernetes 1.37 allows. The rest of
// what it forbids has no field in a s, or is an annotation that validation refuses.
var (
	baselineCapabilities = []string{
		"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
		"NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	}
	baselineSELinuxTypes = []string{"", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"}
	baselineSysctls      = []string{
		"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.ip_local_reserved_ports",
		"net.ipv4.ip_unprivileged_port_start", "net.ipv4.ping_group_range", "net.ipv4.tcp_fin_timeout",
		"net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes", "net.ipv4.tcp_keepalive_time",
		"net.ipv4.tcp_notsent_lowat", "net.ipv4.tcp_rmem", "net.ipv4.tcp_slow_start_after_idle",
		"net.ipv4.tcp_syncookies", "net.ipv4.tcp_wmem",
	}
)

// controlPlaneKeys are the taints and labels by which installers set control-plane nodes apart.
var controlPlaneKeys = []string{
	"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/controlplane",
	"node-role.kubernetes.io/master", "node-role.kubernetes.io/etcd", "CriticalAddonsOnly",
}

// privilegedIf blames a field if it asks for a privilege that the policy withholds.
func (a *audit) privilegedIf(asked bool, at spec.Path, fix string) {
	if asked && !a.policy.GetAllowPrivileged() {
		a.needs(at, "allowPrivileged", fix)
	}
}

func (a *audit) checkPodPrivileges(s *pb.AppServiceSpec, at spec.Path) {
	security, securityAt := s.GetPodSecurityContext(), at.Field("podSecurityContext")
	a.checkConfinement(security, securityAt)
	for i, sysctl := range security.GetSysctls() {
		a.privilegedIf(!slices.Contains(baselineSysctls, sysctl.GetName()), securityAt.Field("sysctls").Index(i).Field("name"),
			"keep to the sysctls that Kubernetes calls safe")
	}
	for i, toleration := range s.GetTolerations() {
		// With no key, it tolerates every taint of its effect.
		reaches := toleration.GetKey() == "" || slices.Contains(controlPlaneKeys, toleration.GetKey())
		a.privilegedIf(reaches && toleration.GetEffect() != "PreferNoSchedule", at.Field("tolerations").Index(i).Field("key"),
			"name a taint that control-plane nodes do not have")
	}
	for key := range s.GetNodeSelector() {
		a.privilegedIf(slices.Contains(controlPlaneKeys, key), at.Field("nodeSelector").Key(key), "select nodes outside the control plane")
	}
}

func (a *audit) checkContainerPrivileges(c spec.Container, at spec.Path) {
	security, securityAt := c.GetSecurityContext(), at.Field("securityContext")
	a.checkConfinement(security, securityAt)
	a.privilegedIf(security.GetPrivileged(), securityAt.Field("privileged"), "remove it")
	for i, capability := range security.GetCapabilities().GetAdd() {
		a.privilegedIf(!slices.Contains(baselineCapabilities, capability), securityAt.Field("capabilities.add").Index(i),
			"add only baseline capabilities, such as NET_BIND_SERVICE")
	}
	// The kubelet makes these calls, from the node's own network.
	const noHost = "leave it out to call the pod itself"
	for name, probe := range map[string]*pb.Probe{
		"readinessProbe": c.GetReadinessProbe(), "livenessProbe": c.GetLivenessProbe(), "startupProbe": c.GetStartupProbe(),
	} {
		a.privilegedIf(probe.GetHttpGet().GetHost() != "", at.Field(name).Field("httpGet.host"), noHost)
		a.privilegedIf(probe.GetTcpSocket().GetHost() != "", at.Field(name).Field("tcpSocket.host"), noHost)
	}
	a.privilegedIf(c.GetLifecycle().GetPostStart().GetHttpGet().GetHost() != "", at.Field("lifecycle.postStart.httpGet.host"), noHost)
	a.privilegedIf(c.GetLifecycle().GetPreStop().GetHttpGet().GetHost() != "", at.Field("lifecycle.preStop.httpGet.host"), noHost)
}

// confinement is what the security contexts of a pod and of a container share.
type confinement interface {
	GetSeccompProfile() *pb.SecurityProfile
	GetAppArmorProfile() *pb.SecurityProfile
	GetSeLinuxOptions() *pb.SELinuxOptions
}

func (a *audit) checkConfinement(c confinement, at spec.Path) {
	a.privilegedIf(c.GetSeccompProfile().GetType() == "Unconfined", at.Field("seccompProfile.type"), "use RuntimeDefault")
	a.privilegedIf(c.GetAppArmorProfile().GetType() == "Unconfined", at.Field("appArmorProfile.type"), "use RuntimeDefault")
	options := c.GetSeLinuxOptions()
	a.privilegedIf(!slices.Contains(baselineSELinuxTypes, options.GetType()), at.Field("seLinuxOptions.type"), "use container_t")
	a.privilegedIf(options.GetUser() != "", at.Field("seLinuxOptions.user"), "remove it")
	a.privilegedIf(options.GetRole() != "", at.Field("seLinuxOptions.role"), "remove it")
}
