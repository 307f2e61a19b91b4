package mcpserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

func (t *tools) addWriteTools() {
	add(t, "deploy", writes, "Change or create apps, as one release that is rolled back if it fails. Call plan first, and follow the release with get_release. "+
		"If its state is AWAITING_APPROVAL, nothing changes until other people approve it: give the user its name and address.", t.deploy)
	add(t, "scale_app", writes, "Set how many pods an app runs. With 0 it stops serving.", t.scaleApp)
	add(t, "restart_app", writes, "Replace every pod of an app. Follow the rollout with get_problems.", t.restartApp)
	add(t, "rollback_app", writes, "Put an app back to an earlier revision. Follow the rollout with get_problems.", t.rollbackApp)
}

// write is the input that every write has.
type write struct {
	Message   string `json:"message" jsonschema:"why this change is made, for the history"`
	RequestID string `json:"requestId,omitempty" jsonschema:"any unique text; a call that repeats it does not take effect twice"`
}

// check refuses an empty message, which the schema lets through.
func (w write) check() error {
	if strings.TrimSpace(w.Message) == "" {
		return errors.New("message is empty; say why this change is made")
	}
	return nil
}

type deployInput struct {
	changes
	write
}

func (t *tools) deploy(ctx context.Context, input deployInput) (string, error) {
	var id string
	if input.RequestID != "" {
		// An edit is built on the app as it is now, so the server would take a repeat for another request.
		// Viewers see the id, so it must not depend on a value.
		id = fmt.Sprintf("r%.6x", sha256.Sum256(fmt.Appendf(nil, "%q %q", input.RequestID, input.Message)))
		if made, err := t.API.GetRelease(ctx, &pb.GetReleaseRequest{ReleaseId: id}); err == nil {
			text, err := showRelease(made)
			return "[Nothing was done, as an earlier call had this requestId. It made this release.]\n" + text, err
		}
	}
	release, err := t.releaseOf(ctx, input.changes)
	if err = cmp.Or(input.check(), err); err != nil {
		return "", err
	}
	release.Message = input.Message
	if release, err = t.API.CreateRelease(ctx, &pb.CreateReleaseRequest{Release: release, ReleaseId: id, RequestId: input.RequestID}); err != nil {
		return "", err
	}
	return showRelease(release)
}

// appWrite is the input of a write to one app.
type appWrite struct {
	onApp
	write
}

func (t *tools) writeApp(input appWrite, call func(name string) (*pb.AppService, error)) (string, error) {
	name, err := t.nameOf(input.App)
	if err = cmp.Or(input.check(), err); err != nil {
		return "", err
	}
	app, err := call(name)
	if err != nil {
		return "", err
	}
	return asJSON(brief(app))
}

type scaleInput struct {
	appWrite
	Replicas int32 `json:"replicas" jsonschema:"how many pods to run"`
}

func (t *tools) scaleApp(ctx context.Context, input scaleInput) (string, error) {
	return t.writeApp(input.appWrite, func(name string) (*pb.AppService, error) {
		return t.API.ScaleAppService(ctx, &pb.ScaleAppServiceRequest{AppServiceId: name, Replicas: &input.Replicas, Message: input.Message, RequestId: input.RequestID})
	})
}

func (t *tools) restartApp(ctx context.Context, input appWrite) (string, error) {
	return t.writeApp(input, func(name string) (*pb.AppService, error) {
		return t.API.RestartAppService(ctx, &pb.RestartAppServiceRequest{AppServiceId: name, Message: input.Message, RequestId: input.RequestID})
	})
}

type rollbackInput struct {
	appWrite
	Revision int32 `json:"revision,omitempty" jsonschema:"the revision to go back to; by default the last good one"`
}

func (t *tools) rollbackApp(ctx context.Context, input rollbackInput) (string, error) {
	return t.writeApp(input.appWrite, func(name string) (*pb.AppService, error) {
		return t.API.RollbackAppService(ctx, &pb.RollbackAppServiceRequest{AppServiceId: name, Revision: input.Revision, Message: input.Message, RequestId: input.RequestID})
	})
}
