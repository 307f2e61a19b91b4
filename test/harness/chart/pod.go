package chart

import (
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/test/harness"
)

// Pod is berthd with the arguments, variables, files and account of a Deployment's
// pod. Only two things differ: its files are under a temporary folder, and it
// listens on free ports of loopback.
type Pod struct {
	*harness.Process
	// Addresses holds an address for the name of each of the container's ports.
	Addresses map[string]string

	namespace *Namespace
	container corev1.Container
}

// Run starts a pod of a Deployment, with berthd for its image's entrypoint.
func (n *Namespace) Run(berthd, deployment string) *Pod {
	n.tb.Helper()
	var found appsv1.Deployment
	n.get(deployment, &found)
	spec := found.Spec.Template.Spec
	require.Len(n.tb, spec.Containers, 1)
	pod := &Pod{Addresses: map[string]string{}, namespace: n, container: spec.Containers[0]}
	require.Empty(n.tb, pod.container.Command)

	relocations := n.mount(spec)
	for _, port := range pod.container.Ports {
		pod.Addresses[port.Name] = FreeAddress()
	}
	localize := func(value string) string {
		for _, port := range pod.container.Ports {
			if value == fmt.Sprint(":", port.ContainerPort) {
				return pod.Addresses[port.Name]
			}
		}
		return relocations.Replace(value)
	}
	env := []string{}
	for _, variable := range pod.container.Env {
		env = append(env, variable.Name+"="+localize(n.valueOf(variable)))
	}
	if *spec.AutomountServiceAccountToken {
		env = append(env, "KUBECONFIG="+n.kubeconfigAs(spec.ServiceAccountName))
	}
	pod.Process = harness.StartWithEnv(n.tb, env, berthd, pod.container.Args...)
	return pod
}

// AwaitProbes waits until each of the container's probes passes.
func (p *Pod) AwaitProbes() *Pod {
	tb := p.namespace.tb
	tb.Helper()
	// A kubelet checks no certificate either.
	kubelet := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	for _, probe := range []*corev1.Probe{p.container.StartupProbe, p.container.LivenessProbe, p.container.ReadinessProbe} {
		if probe == nil {
			continue
		}
		get := probe.HTTPGet
		request := testkit.Request(tb, http.MethodGet, strings.ToLower(string(get.Scheme))+"://"+p.Addresses[get.Port.String()]+get.Path, "")
		testkit.Eventually(tb, func(c *assert.CollectT) {
			response, err := kubelet.Do(request)
			require.NoError(c, err)
			defer response.Body.Close()
			require.Equal(c, http.StatusOK, response.StatusCode)
		})
	}
	return p
}

func (n *Namespace) get(name string, into client.Object) {
	n.tb.Helper()
	require.NoError(n.tb, n.kube.Get(n.tb.Context(), client.ObjectKey{Namespace: n.Name, Name: name}, into))
}

func (n *Namespace) secretValue(name, key string) string {
	var secret corev1.Secret
	n.get(name, &secret)
	require.Contains(n.tb, secret.Data, key)
	return string(secret.Data[key])
}

func (n *Namespace) valueOf(variable corev1.EnvVar) string {
	switch from := variable.ValueFrom; {
	case from == nil:
		return variable.Value
	case from.SecretKeyRef != nil:
		return n.secretValue(from.SecretKeyRef.Name, from.SecretKeyRef.Key)
	default:
		require.Equal(n.tb, "metadata.namespace", from.FieldRef.FieldPath)
		return n.Name
	}
}

// mount writes the files of the container's volumes, and returns where their paths have moved.
func (n *Namespace) mount(spec corev1.PodSpec) *strings.Replacer {
	folders := map[string]string{}
	for _, volume := range spec.Volumes {
		config := corev1.ConfigMap{Data: map[string]string{}}
		if volume.Secret == nil {
			n.get(volume.ConfigMap.Name, &config)
		} else if key := (client.ObjectKey{Namespace: n.Name, Name: volume.Secret.SecretName}); volume.Secret.Optional == nil || n.kube.Get(n.tb.Context(), key, new(corev1.Secret)) == nil {
			for _, item := range volume.Secret.Items {
				config.Data[item.Path] = n.secretValue(volume.Secret.SecretName, item.Key)
			}
		}
		folders[volume.Name] = n.tb.TempDir()
		for name, content := range config.Data {
			require.NoError(n.tb, os.WriteFile(filepath.Join(folders[volume.Name], name), []byte(content), 0o400))
		}
	}
	var moves []string
	for _, mount := range spec.Containers[0].VolumeMounts {
		moves = append(moves, mount.MountPath+"/", folders[mount.Name]+"/")
	}
	return strings.NewReplacer(moves...)
}

// kubeconfigAs impersonates an account, which leaves the caller its rights and no
// others. Unlike a token of that account, it keeps the caller's name in the audit log.
func (n *Namespace) kubeconfigAs(account string) string {
	n.get(account, new(corev1.ServiceAccount))
	config, err := clientcmd.Load(n.kubeconfig)
	require.NoError(n.tb, err)
	for _, user := range config.AuthInfos {
		user.Impersonate = "system:serviceaccount:" + n.Name + ":" + account
	}
	data, err := clientcmd.Write(*config)
	require.NoError(n.tb, err)
	return harness.File(n.tb, string(data))
}

var (
	firstPort  = 10000 + rand.IntN(9000)
	portsTried atomic.Int32
)

// FreeAddress returns a loopback address that nothing listens on. Its port is below
// those of outgoing connections and of local clusters, so that neither takes it first.
func FreeAddress() string {
	for {
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(firstPort+int(portsTried.Add(1))))
		if listener, err := net.Listen("tcp", address); err == nil { //nolint:noctx // It cannot block.
			_ = listener.Close()
			return address
		}
	}
}
