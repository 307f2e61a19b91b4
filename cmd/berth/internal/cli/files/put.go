package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

// change is what a write does to a resource. before is nil if there was none.
type change struct {
	intent
	before, after manifest.Resource
}

func (c change) verb() string {
	switch app, _ := c.before.(*pb.AppService); {
	case c.before == nil:
		return "created"
	case app.GetLostWrite() != nil || app.GetDeleteTime() != nil:
		return "updated" // Even the same spec has to reach the server, which takes it as new or refuses it.
	case proto.Equal(manifest.Intent(c.before, ""), manifest.Intent(c.after, "")):
		return view.Unchanged
	default:
		return "updated"
	}
}

// isStale reports whether someone has written the resource since the file was saved from it.
func (c change) isStale() bool {
	return c.before != nil && c.Etag != "" && c.Etag != c.before.GetEtag()
}

// checkOverwrite refuses a change that would undo a later write. A stale file
// that changes nothing is harmless, and is what a repeated apply has.
func (c change) checkOverwrite() error {
	if !c.isStale() || c.verb() == view.Unchanged {
		return nil
	}
	return exit.With(exit.Error, manifest.Faults{c.Fault("etag", view.ShortName(c.name)+
		" has changed since this file was saved; berth diff shows what the file would undo. Save it again, or remove the etag to overwrite")})
}

func (c change) String() string {
	if app, ok := c.after.(*pb.AppService); ok {
		return view.Written(app, c.verb())
	}
	switch text := c.name + " " + c.verb(); {
	case isFrozen(c.after) && !c.Mentions("policy.frozen"):
		return text + ", and stays frozen; policy.frozen: false ends that"
	case isFrozen(c.before) && !isFrozen(c.after):
		return text + ", and no longer frozen"
	default:
		return text
	}
}

// put applies a cluster or an environment, and tells what that changed. With an error, the change
// still has what was there before.
//
// A write's answer does not say what it replaced. So it is made to depend on
// what was read just before, and starts over if another got between.
func put(ctx context.Context, s *session.Session, i intent, dryRun bool) (change, error) {
	var pause client.Backoff
	for {
		c := change{intent: i}
		before, err := get(ctx, s, i)
		if err == nil {
			c.before = before
		} else if !errors.Is(err, client.ErrNotFound) {
			return c, err
		}
		c.after, err = replace(ctx, s, c.before, i, dryRun || c.isStale())
		if err == nil && !dryRun {
			return c, c.checkOverwrite()
		}
		overtaken := errors.Is(err, client.ErrEtagMismatch)
		if c.before == nil && errors.Is(err, client.ErrAlreadyExists) {
			// What is taken may be the name, by now, or an environment's namespace.
			_, missing := get(ctx, s, i)
			overtaken = missing == nil
		}
		if !overtaken || !pause.Wait(ctx, err) {
			return c, err
		}
	}
}

func get(ctx context.Context, s *session.Session, i intent) (manifest.Resource, error) {
	if i.Kind == manifest.Cluster {
		return s.API.GetCluster(ctx, &pb.GetClusterRequest{ClusterId: names.ID(i.name)})
	}
	return s.API.GetEnvironment(ctx, &pb.GetEnvironmentRequest{EnvironmentId: names.ID(i.name)})
}

// replace applies an intent only if the resource is still as before.
func replace(ctx context.Context, s *session.Session, before manifest.Resource, i intent, dryRun bool) (manifest.Resource, error) {
	id, wanted, everything := names.ID(i.name), i.wanted(before), &fieldmaskpb.FieldMask{Paths: []string{"*"}}
	if before != nil {
		// A deployer may apply a set that also holds its environment, as long as that is as it is.
		if proto.Equal(manifest.Intent(before, i.name), wanted) {
			return before, nil
		}
		manifest.SetField(wanted, "etag", before.GetEtag())
	}
	switch body := wanted.(type) {
	case *pb.Cluster:
		if before == nil {
			return s.API.CreateCluster(ctx, &pb.CreateClusterRequest{ClusterId: id, Cluster: body, ValidateOnly: dryRun})
		}
		return s.API.UpdateCluster(ctx, &pb.UpdateClusterRequest{ClusterId: id, Cluster: body, UpdateMask: everything, ValidateOnly: dryRun})
	case *pb.Environment:
		if before == nil {
			return s.API.CreateEnvironment(ctx, &pb.CreateEnvironmentRequest{EnvironmentId: id, Environment: body, ValidateOnly: dryRun})
		}
		// The server keeps a freeze unless the mask names it. The body has the stored value if the file is silent.
		everything.Paths = append(everything.Paths, spec.FreezePath)
		return s.API.UpdateEnvironment(ctx, &pb.UpdateEnvironmentRequest{EnvironmentId: id, Environment: body, UpdateMask: everything, ValidateOnly: dryRun})
	default:
		return nil, fmt.Errorf("%s can be applied only by a release", i.name)
	}
}

// wanted returns a copy of the document's resource, with what the server would fill in.
func (i intent) wanted(before manifest.Resource) manifest.Resource {
	wanted := manifest.Intent(i.Resource, i.name)
	if environment, ok := wanted.(*pb.Environment); ok {
		environment.Namespace = cmp.Or(environment.GetNamespace(), names.ID(i.name))
		// A freeze is set by hand for a while, so only a file that says so ends it.
		if isFrozen(before) && !i.Mentions("policy.frozen") {
			environment.Policy = cmp.Or(environment.Policy, new(pb.Policy))
			environment.Policy.Frozen = true
		}
	}
	return wanted
}

func isFrozen(resource manifest.Resource) bool {
	environment, _ := resource.(*pb.Environment)
	return environment.GetPolicy().GetFrozen()
}

func errRedacted(app *pb.AppService) error {
	return fmt.Errorf("you see %s as a viewer, without its variable values, file contents and podPatch; this command needs the role deployer",
		view.ShortName(app.GetName()))
}
