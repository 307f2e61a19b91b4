package node

import (
	"fmt"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/reason"
	"berth.dev/berth/test/node/internal/traffic"
)

// first is the healthy program that every app starts with.
const first = "v0"

func healthyUpdates(t *trial, door entrance) {
	require.NotEmpty(t, door.flag, "this case needs a way in by %s; set NODE_INGRESS and NODE_GATEWAY, or choose other cases with ONLY", door.kind)
	web := t.newApp("", door.flag)
	host := web.environment + ".test"
	web.create(t.image(first), "routes: [{host: "+host+"}]")

	programs := []string{first}
	for i := range t.updates {
		programs = append(programs, fmt.Sprint("v", i+1))
	}
	web.requireSeamless(programs, way{door.kind, traffic.Target{Address: door.address, Host: host}})
}

func slowListener(t *trial) {
	web := t.newApp("")
	web.create(t.image(first))
	web.requireSeamless([]string{first, "sim-listen-after-10s"})
}

// requireSeamless updates the app from the first of the programs to each of the others.
func (a *app) requireSeamless(programs []string, ways ...way) {
	updates := programs[1:]
	effect := a.observe(func() {
		for _, program := range updates {
			a.deploy(a.image(program))
		}
		// The last requests that could be lost are those to the last old pod.
		a.awaitNoStoppingPod()
	}, ways...)
	require.Equal(a, service{before: 2, fewest: 2, left: 2, joined: 2 * len(updates)}, effect.service)
	effect.requireNoFailure(a, programs...)
}

func (a *app) awaitNoStoppingPod() {
	a.await(a.T, func() error {
		pods, err := a.kube.CoreV1().Pods(a.environment).List(a.ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			if pod.DeletionTimestamp != nil {
				return fmt.Errorf("pod %s is still stopping", pod.Name)
			}
		}
		return nil
	})
}

// badDeploy is an update that must fail while the old pods go on serving.
type badDeploy struct {
	tag string
	// registry replaces the one that has the images.
	registry string
	spec     string
	// slow means that Berth waits for minutes before it gives up.
	slow bool
	// takesTraffic means that the new pod listens between its crashes, so some requests may be lost.
	takesTraffic bool

	// message is a part of the problem's, and lastWords a pattern for its log.
	reason, message, lastWords string
}

func (b badDeploy) run(t *trial) {
	web, spec, image := t.newApp(""), []string{b.spec}, b.registry+"/app:"+b.tag
	if b.slow {
		spec = append(spec, t.hurry)
	}
	if b.registry == "" {
		image = t.image(b.tag)
	}
	web.create(t.image(first), spec...)

	var deploy outcome
	effect := web.observe(func() { deploy = t.try("", "deploy", web.path(), "--image", image) })
	t.Log(deploy)
	require.Equal(t, exitRolloutFailed, deploy.code)
	require.Contains(t, deploy.String(), b.reason)

	status := web.get().GetStatus()
	require.Equal(t, pb.AppServiceStatus_FAILED, status.GetState())
	problem := find(status.GetProblems(), b.reason)
	require.NotNil(t, problem, "%s is not among %v", b.reason, status.GetProblems())
	require.Contains(t, problem.GetMessage(), b.message)
	require.NotRegexp(t, "rpc error|failed to pull and unpack|failed to create", problem.GetMessage(), "the runtime's prefixes hide the cause")
	require.Regexp(t, b.lastWords, problem.GetLogTail())
	require.False(t, web.revision(2).GetGood())

	require.Zero(t, effect.left, "old pods stopped serving")
	require.Equal(t, b.takesTraffic, effect.joined > 0, "whether a new pod was given traffic")
	if !b.takesTraffic {
		effect.requireNoFailure(t, first)
	}
}

// lateFault is an update that is READY before its fault begins, and must be undone.
type lateFault struct{ fault, spec, reason string }

func (l lateFault) run(t *trial) {
	web := t.newApp("")
	good, digest := t.registry.push(t.T, t.name, first, first)
	web.create(good, "rollout: {autoRollback: true}", l.spec)

	var restored *pb.AppService
	web.observe(func() {
		web.deploy(t.image(fmt.Sprintf("%s-after-%s", l.fault, t.untilReady)))
		restored = web.until("rolled back and ready", func(app *pb.AppService) bool {
			return app.GetRollback().GetAutomatic() && app.GetStatus().GetReadyGeneration() == app.GetGeneration()
		})
	})
	require.NotNil(t, find(restored.GetRollback().GetProblems(), l.reason), "%s is not the cause of %v", l.reason, restored.GetRollback())
	require.Equal(t, good, restored.GetSpec().GetImage())
	web.requireRunning(first, digest)

	undone := web.revision(2)
	require.Equal(t, pb.Revision_FAILED, undone.GetOutcome())
	require.False(t, undone.GetGood())
}

func failingJob(t *trial) {
	web := t.newApp("")
	web.create(t.image(first), "replicas: 1", `jobs: [{name: report, schedule: "* * * * *", args: [sim-crash], backoffLimit: 0}]`)
	status, problem := web.untilProblem(reason.JobFailed)
	require.Equal(t, pb.AppServiceStatus_READY, status.GetState())
	require.Contains(t, problem.GetMessage(), "code 1")
	require.Contains(t, problem.GetLogTail(), "crash: the image tag is sim-crash")
}
