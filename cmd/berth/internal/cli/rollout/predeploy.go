package rollout

import (
	"context"
	"time"

	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

// A rollout that has ended waits this long for the rest of preDeploy's output. That of a
// run which has ended is sure to end too, but a slow node may have yet to send any of it.
const lastLinesGrace, endedRunGrace = 5 * time.Second, 20 * time.Second

// endedPreDeploy returns the id of a run that was over before the wait began, and so is no news.
func endedPreDeploy(app *pb.AppService) string {
	if run := app.GetStatus().GetPreDeploy(); run.GetState() == pb.Task_SUCCEEDED.String() || run.GetState() == pb.Task_FAILED.String() {
		return run.GetTask()
	}
	return ""
}

// showPreDeploy starts to print the output of a row's run of preDeploy, unless it has done so. The caller holds d.mu.
func (d *display) showPreDeploy(ctx context.Context, r *row) {
	run := r.App.GetStatus().GetPreDeploy()
	if run.GetTask() == "" || run.GetTask() == r.preDeploy || run.GetState() == pb.Task_PENDING.String() || r.App.GetRedacted() {
		return
	}
	r.preDeploy = run.GetTask()
	name, short := view.NameOf(r.App), view.ShortName(r.App.GetName())
	request := &pb.StreamLogsRequest{Environment: name.Environment, AppServiceId: name.ID, Task: run.GetTask(), Follow: true, Tail: new(int32(-1))}
	d.outputs.Go(func() {
		// The wait decides how the rollout ends, so a failure here only costs the output.
		for line, err := range d.api.Logs(ctx, request) {
			switch {
			case err != nil && ctx.Err() == nil:
				d.print.Warnf("cannot show the output of preDeploy: %v", err)
			case line.GetNotice() != "":
				d.print.Warnf("%s preDeploy: %s", short, line.GetNotice())
			case err == nil:
				d.print.Notef("%s preDeploy | %s", short, line.GetText())
			}
		}
	})
}

// awaitOutputs lets the output of runs that have ended arrive.
func (d *display) awaitOutputs() {
	grace := lastLinesGrace
	if d.runHasEnded {
		grace = endedRunGrace
	}
	giveUp := time.AfterFunc(grace, d.cancel)
	defer giveUp.Stop()
	d.outputs.Wait()
}
