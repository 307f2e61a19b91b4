package node

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
)

const (
	appID   = "web"
	appPort = "8080"

	exitRolloutFailed = 3
)

// app is the one app of an environment, whose id is also its namespace.
type app struct {
	*trial
	environment string
}

// newApp creates the environment, with flags for berth environment create.
func (t *trial) newApp(suffix string, flags ...string) *app {
	a := &app{trial: t, environment: t.id + "-" + t.name + suffix}
	t.berth(t, append([]string{"environment", "create", a.environment, "--cluster", t.id}, flags...)...)
	t.Cleanup(func() {
		if t.Failed() && t.ctx.Err() == nil {
			t.Log(a.evidence())
		}
		// This only frees the node for other cases. What is left goes with the stage.
		t.try("", "delete", a.path())
	})
	return a
}

func (a *app) path() string { return a.environment + "/" + appID }

// image pushes the program that a tag names, under that tag.
func (t *trial) image(tag string) string {
	image, _ := t.registry.push(t.T, t.name, tag, tag)
	return image
}

// create deploys the app with an image, a port and any more lines of a spec, and requires that it gets ready.
func (a *app) create(image string, more ...string) {
	a.Helper()
	spec := append([]string{"image: " + image, "ports: [{containerPort: " + appPort + "}]"}, more...)
	got := a.try("name: "+appID+"\nspec:\n  "+strings.Join(spec, "\n  "), "apply", "--environment", a.environment, "--file", "-", "--wait")
	require.Zero(a, got.code, got)
}

// deploy changes the image, and requires that the app gets ready.
func (a *app) deploy(image string) { a.berth(a, "deploy", a.path(), "--image", image) }

func (a *app) get() *pb.AppService {
	found := new(pb.AppService)
	require.NoError(a, protojson.Unmarshal([]byte(a.berth(a, "get", a.path(), "--output", "json")), found))
	return found
}

// until returns the app once it is as described.
func (a *app) until(description string, is func(*pb.AppService) bool) (found *pb.AppService) {
	a.Helper()
	a.await(a.T, func() error {
		if found = a.get(); !is(found) {
			return fmt.Errorf("the app is not %s: %v", description, found.GetStatus())
		}
		return nil
	})
	return found
}

// untilProblem returns the app's status and a problem, once it has one for the reason.
func (a *app) untilProblem(reason string) (*pb.AppServiceStatus, *pb.Problem) {
	a.Helper()
	status := a.until("showing "+reason, func(app *pb.AppService) bool { return find(app.GetStatus().GetProblems(), reason) != nil }).GetStatus()
	return status, find(status.GetProblems(), reason)
}

func find(problems []*pb.Problem, reason string) *pb.Problem {
	if i := slices.IndexFunc(problems, func(p *pb.Problem) bool { return p.GetReason() == reason }); i >= 0 {
		return problems[i]
	}
	return nil
}

// revision returns one entry of the app's history.
func (a *app) revision(number int32) *pb.Revision {
	var entries []json.RawMessage
	require.NoError(a, json.Unmarshal([]byte(a.berth(a, "history", a.path(), "--output", "json")), &entries))
	for _, entry := range entries {
		revision := new(pb.Revision)
		require.NoError(a, protojson.Unmarshal(entry, revision))
		if revision.GetRevision() == number {
			return revision
		}
	}
	require.FailNow(a, "no such revision", "%d is not in %s", number, entries)
	return nil
}

// evidence is what Berth and the kubelet say of the app, as far as they can be asked.
func (a *app) evidence() string {
	var text strings.Builder
	fmt.Fprintln(&text, a.try("", "describe", a.path()))
	if pods, err := a.kube.CoreV1().Pods(a.environment).List(a.ctx, metav1.ListOptions{}); err == nil {
		for _, pod := range pods.Items {
			statuses, _ := json.Marshal(pod.Status.ContainerStatuses) // They came as JSON.
			fmt.Fprintf(&text, "%s: %s\n", pod.Name, statuses)
		}
	}
	if events, err := a.kube.CoreV1().Events(a.environment).List(a.ctx, metav1.ListOptions{}); err == nil {
		for _, e := range events.Items {
			fmt.Fprintf(&text, "%s %s %s x%d: %s\n", e.LastTimestamp.Format("15:04:05"), e.InvolvedObject.Name, e.Reason, e.Count, e.Message)
		}
	}
	return text.String()
}
