package node

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"berth.dev/berth/test/node/internal/traffic"
)

// usersPod runs internal/load.
const usersPod = "users"

// users send requests, and keep the counts for the report.
type users struct {
	// local, unless nil, sends them from this machine. Otherwise a pod does.
	local     http.Handler
	kube      kubernetes.Interface
	namespace string

	mu   sync.Mutex
	rows []string
}

// order calls a pod through the API server, which needs no route to the cluster's network.
func (u *users) order(ctx context.Context, method, path string, target traffic.Target) ([]byte, error) {
	if u.local != nil {
		query, answer := url.Values{"address": {target.Address}, "host": {target.Host}}, httptest.NewRecorder()
		if u.local.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, method, "/"+path+"?"+query.Encode(), nil)); answer.Code != http.StatusOK {
			return nil, fmt.Errorf("%s %s for %v: %s", method, path, target, answer.Body)
		}
		return answer.Body.Bytes(), nil
	}
	answer, err := u.kube.CoreV1().RESTClient().Verb(method).
		Namespace(u.namespace).Resource("pods").Name(usersPod+":8080").SubResource("proxy").Suffix(path).
		Param("address", target.Address).Param("host", target.Host).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s %s for %v: %w: %s", method, path, target, err, answer)
	}
	return answer, nil
}

func (u *users) note(name, through string, tally traffic.Tally) {
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(tally.Causes)) {
		causes = append(causes, fmt.Sprint(tally.Causes[cause], " ", cause))
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.rows = append(u.rows, fmt.Sprintf("%s\t%s\t%d\t%d\t%s", name, through, tally.Sent, tally.Failed, strings.Join(causes, ", ")))
}

func (u *users) report(out io.Writer) error {
	fmt.Fprintf(out, "\nOne request every %s, each on a new connection and with %s to answer:\n\n", traffic.Interval, traffic.Timeout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CASE\tTHROUGH\tSENT\tFAILED\tCAUSES")
	for _, row := range slices.Sorted(slices.Values(u.rows)) {
		fmt.Fprintln(table, row)
	}
	return table.Flush()
}

// way is how users reach an app.
type way struct {
	through string
	traffic.Target
}

func (a *app) throughService() way {
	service, err := a.kube.CoreV1().Services(a.environment).Get(a.ctx, appID, metav1.GetOptions{})
	require.NoError(a, err)
	return way{"Service", traffic.Target{Address: net.JoinHostPort(service.Spec.ClusterIP, appPort)}}
}

// awaitAnswer waits until the app answers as the program does.
func (a *app) awaitAnswer(w way, program string) {
	a.Helper()
	a.await(a.T, func() error {
		answer, err := a.users.order(a.ctx, http.MethodGet, "once", w.Target)
		if err == nil && string(answer) != program {
			return fmt.Errorf("the answer through the %s is %q, not %q", w.through, answer, program)
		}
		return err
	})
}

// effect is what a change did to an app's users.
type effect struct {
	service
	// requests has a tally for each way. It is empty where no container runs.
	requests map[string]traffic.Tally
}

// observe makes a change while users call the app, which runs the first program, through its Service and any other ways.
func (a *app) observe(change func(), ways ...way) effect {
	if a.users == nil {
		return effect{service: a.watchPods(change)}
	}
	ways = append(ways, a.throughService())
	for _, w := range ways {
		a.awaitAnswer(w, first)
		_, err := a.users.order(a.ctx, http.MethodPost, "load", w.Target)
		require.NoError(a, err)
	}
	e := effect{requests: map[string]traffic.Tally{}}
	// The load ends, and is reported, even if the change fails the case.
	defer func() {
		for _, w := range ways {
			e.requests[w.through] = a.endLoad(w)
		}
	}()
	e.service = a.watchPods(change)
	return e
}

func (a *app) endLoad(w way) (tally traffic.Tally) {
	answer, err := a.users.order(a.ctx, http.MethodDelete, "load", w.Target)
	require.NoError(a, err)
	require.NoError(a, json.Unmarshal(answer, &tally))
	a.users.note(a.name, w.through, tally)
	return tally
}

// requireNoFailure requires that every request was answered, and some by each of the programs.
func (e effect) requireNoFailure(t require.TestingT, programs ...string) {
	for through, tally := range e.requests {
		require.Empty(t, tally.Causes, "%d of %d requests through the %s failed", tally.Failed, tally.Sent, through)
		require.ElementsMatch(t, programs, slices.Collect(maps.Keys(tally.Answers)), "who answered through the %s", through)
	}
}
