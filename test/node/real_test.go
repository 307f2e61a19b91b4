//go:build node

package node

import (
	"context"
	"crypto/rand"
	"flag"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
)

// longestRun ends a run in time to clean up, which the test's own timeout would not allow.
const longestRun = 70 * time.Minute

var atOnce = flag.Int("at-once", 3, "how many cases run at a time; too many starve the guest's emulated processors")

// site is a cluster with real nodes, on which Berth has yet to be installed. Its stage's id is also Berth's namespace.
type site struct {
	*stage
	kubeconfig string
	config     *rest.Config
	images     *realRegistry
	// routed says that this machine can reach Services. That spares a slow node the load and the port forwards.
	routed bool
}

func TestOnRealNodes(t *testing.T) {
	chosen := chosenCases(t)
	require.Positive(t, *atOnce)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	ctx, cancel := context.WithTimeout(ctx, longestRun)
	t.Cleanup(cancel)

	// A port forward logs an error for each connection that the command resets as it exits.
	klog.SetLogger(logr.Discard())

	s := newSite(ctx, t)
	s.startPrometheus(t)
	s.killReconciler = s.killReconcilerPod
	s.install(t)
	s.startUsers(t)
	t.Cleanup(func() { assert.NoError(t, s.users.report(os.Stdout)) })
	s.run(t, chosen)
}

func newSite(ctx context.Context, t *testing.T) *site {
	// KUBECONFIG will not do: nobody should install Berth on the cluster that they happen to be using.
	kubeconfig := setting(t, "NODE_KUBECONFIG", "the cluster's kubeconfig file")
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	kube, err := kubernetes.NewForConfig(config)
	require.NoError(t, err)

	id := "berth-test-" + strings.ToLower(rand.Text()[:5])
	// A node does not pull a tag again, so each run has repositories of its own.
	images := newRealRegistry(ctx, t, setting(t, "NODE_REGISTRY", "a registry that this machine can push to and the nodes can pull from")+"/"+id)
	return &site{kubeconfig: kubeconfig, config: config, images: images, routed: os.Getenv("NODE_ROUTED") != "", stage: &stage{
		ctx: ctx, kube: kube, id: id, registry: images,
		ingress: entranceFrom(t, "NODE_INGRESS", "Ingress", "--ingress-class"),
		gateway: entranceFrom(t, "NODE_GATEWAY", "HTTPRoute", "--gateway"),
		atOnce:  *atOnce, stagger: 20 * time.Second, updates: 10, untilReady: 100 * time.Second, taskTimeout: time.Minute,
	}}
}

func setting(t *testing.T, variable, meaning string) string {
	value := os.Getenv(variable)
	require.NotEmpty(t, value, "set %s to %s", variable, meaning)
	return value
}

// entranceFrom reads a variable of the form NAME@HOST:PORT. Only one case needs it, so it may be unset.
func entranceFrom(t *testing.T, variable, kind, flag string) entrance {
	value := os.Getenv(variable)
	if value == "" {
		return entrance{kind: kind}
	}
	name, address, ok := strings.Cut(value, "@")
	require.True(t, ok, "%s is %q, and must be like NAME@HOST:PORT", variable, value)
	return entrance{kind: kind, flag: flag + "=" + name, address: address}
}
