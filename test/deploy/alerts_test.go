package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/test/harness/chart"
)

const monitoring = checkout + "/deploy/monitoring/"

// prometheusTool returns the path of prometheus or promtool.
func prometheusTool(name string) string {
	return filepath.Join(os.Getenv("BERTH_TEST_PROMETHEUS"), name)
}

type alert struct {
	Alert, Expr, For    string
	Labels, Annotations map[string]string
}

type ruleGroups struct{ Groups []struct{ Rules []alert } }

// alertsOf returns the alerts of the server or the reconciler.
func alertsOf(t *testing.T, command string) []alert {
	var file ruleGroups
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, monitoring, command+"-alerts.yaml")), &file))
	require.Len(t, file.Groups, 1, "the chart takes only the first group")
	return file.Groups[0].Rules
}

func TestPromtoolAcceptsTheAlertsAndTheirTests(t *testing.T) {
	t.Parallel()
	shell(t, monitoring, `"$1" check rules *-alerts.yaml; "$1" test rules ../../test/deploy/testdata/*-alerts_test.yaml`, prometheusTool("promtool"))
}

func TestEachAlertIsTestedAndSaysWhatToDo(t *testing.T) {
	manual := readFile(t, checkout, "docs/operations.md")
	var headings []string
	for _, command := range []string{"server", "reconciler"} {
		tests := readFile(t, "testdata", command+"-alerts_test.yaml")
		for _, rule := range alertsOf(t, command) {
			assert.Contains(t, tests, "alertname: "+rule.Alert+"\n")
			headings = append(headings, "### "+rule.Alert)
		}
	}
	require.Equal(t, headings, regexp.MustCompile(`(?m)^### Berth\w+$`).FindAllString(manual, -1))
}

func TestThePrometheusRuleHasItsComponentsAlerts(t *testing.T) {
	t.Parallel()
	require.NotContains(t, render(t), "PrometheusRule/berth")
	for command, values := range map[string]string{"server": leastServer, "reconciler": leastReconciler} {
		want := alertsOf(t, command)
		rule := render(t, "--set", values+",prometheusRule.enabled=true,prometheusRule.labels.team=platform,prometheusRule.omit={"+want[0].Alert+"}")["PrometheusRule/berth"]
		spec, err := yaml.Marshal(rule.Object["spec"])
		require.NoError(t, err)
		var got ruleGroups
		require.NoError(t, yaml.Unmarshal(spec, &got))
		require.Equal(t, want[1:], got.Groups[0].Rules, "run make manifests")
		require.Equal(t, "platform", rule.GetLabels()["team"])
	}
	output, err := chart.Helm(t, "template", chart.Dir(), "--set", "prometheusRule.enabled=true,prometheusRule.omit={BerthStoreDown}")
	require.Error(t, err)
	require.Contains(t, output, "prometheusRule.omit names BerthStoreDown")
}
