package v1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ContainerPort is a port of a container.
type ContainerPort struct {
	// A name that probes can refer to.
	// +kubebuilder:validation:MaxLength=15
	Name string `json:"name,omitempty"`

	// The port that the process listens on.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Number int32 `json:"containerPort"`

	// Default: TCP.
	// +kubebuilder:validation:Enum=TCP;UDP;SCTP
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}

// Port is a port of the main container, and how the Service exposes it.
type Port struct {
	ContainerPort `json:",inline"`

	// Whether the Service has this port. Default: true.
	Expose *bool `json:"expose,omitempty"`

	// The port's number on the Service. Default: containerPort.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	ServicePort int32 `json:"servicePort,omitempty"`

	// The port's name on the Service. Default: name, or else such as port-80.
	ServicePortName string `json:"servicePortName,omitempty"`

	// A hint for proxies, such as http.
	AppProtocol *string `json:"appProtocol,omitempty"`

	// The port on every node, for a NodePort or LoadBalancer Service.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	NodePort int32 `json:"nodePort,omitempty"`
}

// Service is the Service in front of an app's pods.
type Service struct {
	// Whether there is a Service. Default: if a port is exposed.
	Enabled *bool `json:"enabled,omitempty"`

	// The Service's name. Default: the app's.
	Name string `json:"name,omitempty"`

	// Default: ClusterIP.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	Type corev1.ServiceType `json:"type,omitempty"`

	// Whether the name resolves to the pods themselves.
	Headless bool `json:"headless,omitempty"`

	// Annotations of the Service.
	Annotations map[string]string `json:"annotations,omitempty"`

	// ClientIP sends a client's connections to one pod. Default: None.
	// +kubebuilder:validation:Enum=None;ClientIP
	SessionAffinity corev1.ServiceAffinity `json:"sessionAffinity,omitempty"`

	// Local keeps traffic from outside on the node that it came to. Default: Cluster.
	// +kubebuilder:validation:Enum=Cluster;Local
	ExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy,omitempty"`

	// Local sends a pod's traffic only to pods on its own node. Default: Cluster.
	// +kubebuilder:validation:Enum=Cluster;Local
	InternalTrafficPolicy *corev1.ServiceInternalTrafficPolicy `json:"internalTrafficPolicy,omitempty"`

	// The networks that may reach a LoadBalancer. Default: all.
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`

	// Whether pods get traffic before they are ready.
	PublishNotReadyAddresses *bool `json:"publishNotReadyAddresses,omitempty"`
}

// Route is a host and path at which an app answers HTTP.
type Route struct {
	// Such as shop.example.com.
	// +kubebuilder:validation:MinLength=1
	Host string `json:"host"`

	// The prefix of the path. Default: /.
	Path string `json:"path,omitempty"`

	// The name or the number of one of the ports. Default: the first that is exposed.
	Port *intstr.IntOrString `json:"port,omitempty"`

	// The Secret with the host's certificate.
	TLSSecret string `json:"tlsSecret,omitempty"`
}
