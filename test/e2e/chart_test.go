package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"berth.dev/berth/test/harness"
	"berth.dev/berth/test/harness/chart"
)

// chartRights, if set, has Helm install each test's reconciler, which then runs with
// the chart's account, flags and variables. It names one of the chart's two kinds of RBAC.
var chartRights = os.Getenv("BERTH_TEST_CHART")

const (
	clusterWide     = "cluster"
	namedNamespaces = "namespaces"
)

func checkChartRights() error {
	if chartRights != "" && chartRights != clusterWide && chartRights != namedNamespaces {
		return fmt.Errorf("BERTH_TEST_CHART is %q; set it to %s or %s", chartRights, clusterWide, namedNamespaces)
	}
	return nil
}

type values = map[string]any

// home is the namespace of the reconciler's Lease.
func (s *stack) home() string {
	if chartRights == "" {
		return s.namespace
	}
	return s.namespace + "-system"
}

// inheritedVariables are those of a test's that a reconciler without the chart would see.
func inheritedVariables() []values {
	variables := []values{}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			variables = append(variables, values{"name": name, "value": value})
		}
	}
	return variables
}

// launchFromChart starts a reconciler whose values stand for the given flags.
func (s *stack) launchFromChart(kubeconfig []byte, args []string) *harness.Process {
	home := chart.NewNamespace(s.t, kube, kubeconfig, s.home())
	reconciler, extraArgs := values{}, []string{}
	var namespaces []string
	for i := 0; i < len(args); i++ {
		value := func() string { i++; return args[i] }
		switch flag := args[i]; flag {
		case "--server", "--cluster":
			reconciler[flag[2:]] = value()
		case "--token-file":
			token, err := os.ReadFile(value())
			require.NoError(s.t, err)
			home.Secret("token", map[string]string{"token": string(token)})
			reconciler["token"] = values{"secret": "token"}
		case "--namespaces":
			namespaces = append(namespaces, value())
		case "--dependency-kinds":
			kind := schema.ParseGroupKind(value())
			reconciler["dependencyKinds"] = []values{{"kind": kind.Kind, "group": kind.Group, "resource": strings.ToLower(kind.Kind) + "s"}}
		default:
			extraArgs = append(extraArgs, flag)
		}
	}
	if chartRights == namedNamespaces {
		s.skipIfMissing(namespaces)
		reconciler["namespaces"] = namespaces
	} else {
		// Whatever its rights, a reconciler must keep out of the other tests' namespaces.
		extraArgs = append(extraArgs, "--namespaces", strings.Join(namespaces, ","))
	}
	text, err := json.Marshal(values{
		"component": "reconciler", "reconciler": reconciler, "extraArgs": extraArgs, "extraEnv": inheritedVariables(),
		"replicas": 1, "crd": values{"install": false},
	})
	require.NoError(s.t, err)
	home.Install("berth", string(text))
	return home.Run(program("berthd"), "berth").Process
}

func (s *stack) skipIfMissing(namespaces []string) {
	for _, name := range namespaces {
		if apierrors.IsNotFound(kube.Get(s.t.Context(), client.ObjectKey{Name: name}, new(corev1.Namespace))) {
			s.t.Skip("with Roles, a reconciler serves only namespaces that exist")
		}
	}
}
