package logs

import (
	"context"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get

// Kubelets reads containers' logs, by way of the API server.
type Kubelets struct{ core typedcorev1.CoreV1Interface }

// NewKubelets returns a client with connections of its own. On the operator's, each log
// that is not being read would hold 4 MiB, and enough of them would stall its watches.
func NewKubelets(config *rest.Config) (*Kubelets, error) {
	tls, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	plain := &http.Transport{
		TLSClientConfig: tls, Proxy: http.ProxyFromEnvironment, DialContext: config.Dial, ForceAttemptHTTP2: true, DisableCompression: true,
		TLSHandshakeTimeout: 10 * time.Second, IdleConnTimeout: 10 * time.Minute,
		// The API server takes far longer to give up on a node that is down.
		ResponseHeaderTimeout: 10 * time.Second,
		HTTP2:                 &http.HTTP2Config{MaxReceiveBufferPerStream: 128 << 10, SendPingTimeout: 30 * time.Second},
	}
	if config.Proxy != nil {
		plain.Proxy = config.Proxy
	}
	transport, err := rest.HTTPWrappersForConfig(config, plain)
	if err != nil {
		return nil, err
	}
	core, err := typedcorev1.NewForConfigAndClient(config, &http.Client{Transport: transport})
	return &Kubelets{core}, err
}

func (k *Kubelets) open(ctx context.Context, namespace, pod string, options corev1.PodLogOptions) (io.ReadCloser, error) {
	options.Timestamps = true
	return k.core.Pods(namespace).GetLogs(pod, &options).MaxRetries(0).Stream(ctx)
}

func (k *Kubelets) pod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	return k.core.Pods(namespace).Get(ctx, name, metav1.GetOptions{})
}
