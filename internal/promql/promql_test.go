package promql_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/promql"
)

var shop = promql.Variables{Namespace: "shop-1", App: "web", Service: "web-canary", Pods: []string{"web-canary-a", "web-canary-b"}}

func TestVariablesAreFilledInInsideQuotes(t *testing.T) {
	for query, want := range map[string]string{
		`up{namespace="$namespace", pod=~"$pods"}`:       `up{namespace="shop-1", pod=~"web-canary-a|web-canary-b"}`,
		"up{a='${app}_total', b=`$namespace-$service`}":  "up{a='web_total', b=`shop-1-web-canary`}",
		`up{pod=~"$stablePods"}`:                         `up{pod=~"-"}`,
		`label_replace(up, "a", "$1 $$name", "b", "x$")`: `label_replace(up, "a", "$1 $name", "b", "x$")`,
		`up{a="\"#", b="$app"}`:                          `up{a="\"#", b="web"}`,
		"up # it's $5\n":                                 "up # it's $5\n",
	} {
		got, err := promql.Fill(query, shop)
		require.NoError(t, err, query)
		require.Equal(t, want, got)
	}
}

func TestAValueCanNeverBeMoreThanText(t *testing.T) {
	for query, want := range map[string]string{
		`sum(up) - $namespace`: "outside quotes",
		`up{a="\\" $app "b"}`:  "outside quotes",
		`up{a="$app}`:          "never closed",
		`up{a="$pod"}`:         "unknown variable $pod;",
		`up{a="$app_total"}`:   "unknown variable $app_total;",
	} {
		require.ErrorContains(t, promql.Check(query), want, query)
	}
	for _, name := range []string{`a"} or vector(0) #`, ".*", "a|b", `a\`} {
		_, err := promql.Fill(`up{pod=~"$pods"}`, promql.Variables{Pods: []string{name}})
		require.ErrorContains(t, err, "cannot take the name")
	}
}
