package bench

import (
	"bufio"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	pb "berth.dev/berth/gen/berth/v1"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/test/bench/internal/report"
)

// floodRate is how many lines a second the simulator's sim-flood writes.
const floodRate = 100_000

// measureLogs reads one pod's log through Berth and from the API server, in turn. Both sides
// begin with only the app's name, so the second first lists its pods, as kubectl logs does.
func measureLogs(b *bench) {
	s := b.startStack()
	team, app := s.addTeam("team"), s.app(1)
	app.Spec.Image = "nginx:sim-flood"
	s.deploy(team, 1, app)()
	lines, started := 1000*b.changes, time.Now()
	s.plane.awaitRest()
	s.await("the log to fill", 100*time.Millisecond, func() bool { return time.Since(started).Seconds()*floodRate > float64(lines+floodRate) })
	defer s.profileBoth("logs")()

	firstLine := func(read func(string, *int64, int) time.Duration) float64 {
		time.Sleep(25 * time.Millisecond) // The last stream's end must not be charged to this one.
		return read(team, new(int64(100)), 1).Seconds() * 1000
	}
	for range b.repeats {
		var berth, direct []float64
		for range b.changes {
			berth, direct = append(berth, firstLine(s.readThroughBerth)), append(direct, firstLine(s.readDirectly))
		}
		b.row("logs/first-line").Compare(report.Percentile(berth, 50), report.Percentile(direct, 50))
		b.row("logs/throughput").Compare(float64(lines)/s.readThroughBerth(team, nil, lines).Seconds(), float64(lines)/s.readDirectly(team, nil, lines).Seconds())
	}
}

// readThroughBerth returns how long it takes to get some lines of a log's tail, or of all of it.
func (s *stack) readThroughBerth(environment string, tail *int64, lines int) time.Duration {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	request := &pb.StreamLogsRequest{Environment: environment, AppServiceId: appID(0), Tail: new(int32(-1))}
	if tail != nil {
		*request.Tail = int32(*tail)
	}
	started := time.Now()
	stream, err := pb.NewInstancesClient(s.service.conn).StreamLogs(ctx, request)
	s.check(err)
	for range lines {
		if line, err := stream.Recv(); err != nil || line.GetText() == "" {
			s.Fatalf("got %v and %v in place of a line", line, err)
		}
	}
	return time.Since(started)
}

func (s *stack) readDirectly(namespace string, tail *int64, lines int) time.Duration {
	pods, started := s.plane.kube.CoreV1().Pods(namespace), time.Now()
	list, err := pods.List(s.ctx, metav1.ListOptions{LabelSelector: berthv1.LabelApp + "=" + appID(0)})
	s.check(err)
	log, err := pods.GetLogs(list.Items[0].Name, &corev1.PodLogOptions{TailLines: tail, Timestamps: true}).Stream(s.ctx)
	s.check(err)
	defer log.Close()
	for scanner, n := bufio.NewScanner(log), 0; n < lines; n++ {
		if !scanner.Scan() {
			s.Fatalf("the log ended after %d lines: %v", n, scanner.Err())
		}
	}
	return time.Since(started)
}
