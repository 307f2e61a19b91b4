package policy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	psa "k8s.io/pod-security-admission/policy"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// podSecurity is Kubernetes' own admission check. Only a list with a mistake in it gives an error.
var podSecurity, _ = psa.NewEvaluator(psa.DefaultChecks(), nil)

// checkBaseline blames a field if a pod with just that field would fail the baseline level.
// What else the level forbids has no field in a spec, or is an annotation that validation refuses.
func (a *audit) checkBaseline(pod *corev1.PodSecurityContext, container *corev1.SecurityContext, at spec.Path, fix string) {
	results := podSecurity.EvaluatePod(api.LevelVersion{Level: api.LevelBaseline, Version: api.LatestVersion()},
		new(metav1.ObjectMeta), &corev1.PodSpec{SecurityContext: pod, Containers: []corev1.Container{{SecurityContext: container}}})
	a.privilegedIf(!psa.AggregateCheckResults(results).Allowed, at, fix)
}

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
		a.checkBaseline(&corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: sysctl.GetName()}}}, nil,
			securityAt.Field("sysctls").Index(i).Field("name"), "keep to the sysctls that Kubernetes calls safe")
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
		a.checkBaseline(nil, &corev1.SecurityContext{Capabilities: &corev1.Capabilities{Add: []corev1.Capability{corev1.Capability(capability)}}},
			securityAt.Field("capabilities.add").Index(i), "add only baseline capabilities, such as NET_BIND_SERVICE")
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
	if kind := options.GetType(); kind != "" {
		a.checkBaseline(nil, &corev1.SecurityContext{SELinuxOptions: &corev1.SELinuxOptions{Type: kind}}, at.Field("seLinuxOptions.type"), "use container_t")
	}
	a.privilegedIf(options.GetUser() != "", at.Field("seLinuxOptions.user"), "remove it")
	a.privilegedIf(options.GetRole() != "", at.Field("seLinuxOptions.role"), "remove it")
}
