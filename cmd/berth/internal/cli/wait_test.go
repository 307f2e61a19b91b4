package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	pb "berth.dev/berth/gen/berth/v1"
)

const applyAndWait = "apply -e dev -f - --timeout 30s"

func TestWaitForReadiness(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	finish := b.start(applyAndWait, web)
	b.reportState(b.nextIntent(), pb.AppServiceStatus_READY, 2)
	assert.Contains(t, finish(exit.Success).out, "dev/web generation 1 is ready")
	assert.Regexp(t, `web +READY +2/2 +nginx:1.27 +1 +\d+s`, b.ok("get web -e dev", ""))
	assert.Contains(t, b.ok("wait web -e dev -o yaml", ""), "state: READY")

	next := web + "  args: [a]"
	assert.Contains(t, b.fails(exit.TimedOut, "apply -e dev -f - --timeout 10ms", next), "state: PENDING")
	b.fails(exit.TimedOut, "wait web -e dev --timeout 0", "")
	b.fails(exit.Superseded, "wait web -e dev --generation 1", "")
	b.fails(exit.Usage, "wait web -e dev --generation 3", "")
}

func TestFailedRolloutShowsItsProblems(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	finish := b.start(applyAndWait, web)
	b.reportState(b.nextIntent(), pb.AppServiceStatus_FAILED, 0,
		&pb.Problem{Reason: "CRASH_LOOP", Container: "web", Message: "It said \x1b[2J\u009b.", Hint: "Read its log."})
	assert.Equal(t, `dev/web generation 1 failed
  state: FAILED, 0/2 pods ready
  CRASH_LOOP in container web: It said \u001b[2J\u009b.
    hint: Read its log.
`, finish(exit.RolloutFailed).err)

	for _, format := range []string{"table", "json", "yaml"} {
		r := b.start("get web -e dev -o "+format, "")(exit.Success)
		assert.Contains(t, r.out, "It said")
		assert.NotRegexp(t, "[\x1b\u009b]", r.out+r.err)
	}
}

func TestACrashShowsItsLastOutputAsIndentedText(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	finish := b.start(applyAndWait, web)
	// Three pods are ready and two are wanted, as during a rolling update.
	b.reportState(b.nextIntent(), pb.AppServiceStatus_FAILED, 3, &pb.Problem{
		Reason: "CRASH_LOOP", Message: "It keeps exiting.\nLast with code 2.", Hint: "Read its log.",
		LogTail: "panic: no database\r\n\tmain.go:12\n\x1b[2Jall is well\rready\n",
	})
	const problem = `  CRASH_LOOP: It keeps exiting.
    Last with code 2.
    | panic: no database
    |     main.go:12
    | \u001b[2Jall is well\u000dready
    hint: Read its log.
`
	assert.Equal(t, "dev/web generation 1 failed\n  state: FAILED, 2/2 pods ready\n"+problem, finish(exit.RolloutFailed).err)
	for _, line := range []string{"get web", "describe web", "history web 1"} {
		assert.Contains(t, b.ok(line+" -e dev", ""), problem, line)
	}
}

func TestTheDigestThatPodsRanIsShown(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	finish := b.start(applyAndWait, web)
	app, digest := b.nextIntent(), "sha256:"+strings.Repeat("0123456789abcdef", 4)
	b.report(&pb.AppReport{Name: app.GetName(), Uid: app.GetUid(), News: &pb.AppReport_Status{Status: &pb.AppServiceStatus{
		State: pb.AppServiceStatus_READY, ObservedGeneration: new(app.GetGeneration()), ReadyGeneration: new(app.GetGeneration()), ImageDigest: digest,
	}}})
	finish(exit.Success)
	assert.Regexp(t, "Digest: +"+digest, b.ok("describe web -e dev", ""))
	assert.Regexp(t, "Digest: +"+digest, b.ok("history web 1 -e dev", ""))
	assert.Contains(t, b.ok("history web -e dev", ""), " 0123456789ab ")
}

func TestLaterWriteSupersedes(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	finish := b.start(applyAndWait, web)
	b.nextIntent()
	b.ok("apply -e dev -f - --no-wait", web+"  args: [a]")
	b.reportState(b.nextIntent(), pb.AppServiceStatus_READY, 2)
	assert.Contains(t, finish(exit.Superseded).err, "superseded by generation 2")
}

func TestLaterAppOfTheSameNameDoesNotCount(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	finishApply := b.start(applyAndWait, web)
	b.nextIntent()
	finishDelete := b.start("delete web -e dev --wait --timeout 30s", "")
	b.reportGone(b.nextIntent())
	assert.Contains(t, finishDelete(exit.Success).out, "dev/web is gone")

	b.ok("apply -e dev -f - --no-wait", web)
	b.reportState(b.nextIntent(), pb.AppServiceStatus_READY, 2)
	assert.Contains(t, finishApply(exit.Superseded).err, "was deleted")
}

func TestFailureOutranksOtherEndings(t *testing.T) {
	t.Parallel()
	b := startBerth(t)
	finish := b.start(applyAndWait, web+"---\n{name: api, spec: {image: x}}")
	b.nextIntent()
	api := b.nextIntent()
	b.ok("apply -e dev -f - --no-wait", web+"  args: [a]")
	b.reportState(api, pb.AppServiceStatus_FAILED, 0)
	assert.Regexp(t, "(?s)dev/web .* superseded.*dev/api .* failed", finish(exit.RolloutFailed).err)
}
