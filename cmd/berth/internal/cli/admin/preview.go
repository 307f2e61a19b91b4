package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/rollout"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
)

type previews struct{ collection[*pb.Environment] }

// PreviewCommand returns the command for previews.
func PreviewCommand(s *session.Session) *cobra.Command {
	var source string
	p := previews{collection[*pb.Environment]{
		s: s, plural: "previews",
		columns: []output.Column[*pb.Environment]{
			{Title: "NAME", Cell: view.ID[*pb.Environment]},
			{Title: "FROM", Cell: func(e *pb.Environment) string { return e.GetPreview().GetSource() }},
			{Title: "CREATOR", Cell: func(e *pb.Environment) string { return e.GetPreview().GetCreator() }},
			{Title: "EXPIRES", Cell: expiry},
			{Title: "AGE", Cell: view.Age[*pb.Environment]},
		},
		list: func(ctx context.Context, _ address) iter.Seq2[*pb.Environment, error] {
			return s.API.Environments(ctx, &pb.ListEnvironmentsRequest{Filter: "source = " + strconv.Quote(cmp.Or(source, "*"))})
		},
	}}
	list := p.listCommand()
	list.Flags().StringVar(&source, "from", "", "show only the previews of this `environment`")
	return session.Group(&cobra.Command{Use: "preview", Aliases: []string{"previews"}, Short: "Run a copy of an environment for a while"},
		p.up(), list, p.down())
}

func expiry(environment *pb.Environment) string {
	if environment.GetDeleteTime() != nil {
		return "deleting"
	}
	return view.Relative(environment.GetExpireTime())
}

// forkFlags holds what preview up is told.
type forkFlags struct {
	session.Write
	rollout         rollout.Flags
	source, ttl     string
	images, patches []string
}

func (p previews) up() *cobra.Command {
	command := &cobra.Command{
		Use: "up ID --from ENVIRONMENT", Short: "Create or update a preview, and print its addresses once it is ready",
		Long: `Create or update a preview, and print its addresses once it is ready.

Each run copies the source afresh and extends the preview's life, so give all --image and --patch flags every time.`,
		Example: "  berth preview up pr-42 --from staging --image web=shop/web:abc",
	}
	var f forkFlags
	f.AddFlags(command)
	f.rollout.Add(command)
	command.Flags().StringVar(&f.source, "from", "", "the `environment` to copy")
	command.Flags().StringArrayVar(&f.images, "image", nil, "run another image, as `APP=IMAGE`; can be repeated")
	command.Flags().StringArrayVar(&f.patches, "patch", nil, "change an app with a JSON merge patch, as `APP=JSON`; can be repeated")
	command.Flags().StringVar(&f.ttl, "ttl", "", "how long it lasts from now, as a `duration` such as 4h or 3d (default: a day)")
	_ = command.MarkFlagRequired("from")
	session.Complete(command, "from", p.s.CompleteEnvironments)
	return p.on(command, func(ctx context.Context, at address) error {
		request, err := f.request(at.id)
		if err != nil {
			return err
		}
		forked, err := p.s.API.ForkEnvironment(ctx, request)
		if err != nil {
			return err
		}
		p.s.Print.Notef("%s is a preview of %s, and expires %s%s", at.id, f.source, expiry(forked), view.DryRun(f.DryRun))
		if f.DryRun {
			return output.One(p.s.Print, forked, nil)
		}
		return p.follow(ctx, forked, f.rollout)
	})
}

func (f *forkFlags) request(id string) (*pb.ForkEnvironmentRequest, error) {
	request := &pb.ForkEnvironmentRequest{
		Environment: f.source, EnvironmentId: id, Images: map[string]string{}, Patches: map[string]*structpb.Struct{},
		Message: f.Message, ValidateOnly: f.DryRun,
	}
	for _, pair := range f.images {
		app, image, _ := strings.Cut(pair, "=")
		if app == "" || image == "" || request.GetImages()[app] != "" {
			return nil, exit.Usagef("--image takes APP=IMAGE, once for each app, such as web=shop/web:abc, not %q", pair)
		}
		request.Images[app] = image
	}
	for _, pair := range f.patches {
		app, text, _ := strings.Cut(pair, "=")
		patch := new(structpb.Struct)
		if patch.UnmarshalJSON([]byte(text)) != nil || request.GetPatches()[app] != nil {
			return nil, exit.Usagef(`--patch takes APP=JSON, once for each app, such as 'web={"spec": {"replicas": 2}}'`)
		}
		request.Patches[app] = patch
	}
	if f.ttl != "" {
		ttl, ok := session.ParseDuration(f.ttl)
		if !ok {
			return nil, exit.Usagef("--ttl takes a duration such as 4h or 3d, not %q", f.ttl)
		}
		request.Ttl = durationpb.New(ttl)
	}
	return request, nil
}

// follow waits for a preview's apps, and prints them with their addresses.
func (p previews) follow(ctx context.Context, forked *pb.Environment, flags rollout.Flags) error {
	apps, err := session.Collect(p.s.API.Apps(ctx, &pb.ListAppServicesRequest{Environment: view.ID(forked), PageSize: session.PageSize}), 0)
	if err != nil {
		return err
	}
	apps = slices.DeleteFunc(apps, func(app *pb.AppService) bool { return !slices.Contains(forked.GetPreview().GetApps(), view.ID(app)) })
	if flags.Waits() && len(apps) > 0 {
		apps, err = rollout.Await(ctx, p.s, rollout.Of(apps...), flags.Timeout)
	}
	return errors.Join(err, output.List(p.s.Print, apps, []output.Column[*pb.AppService]{
		{Title: "APP", Cell: view.ID[*pb.AppService]},
		{Title: "STATE", Cell: view.State},
		{Title: "ADDRESSES", Cell: func(app *pb.AppService) string { return strings.Join(app.GetStatus().GetAddresses(), " ") }},
	}))
}

func (p previews) down() *cobra.Command {
	command := &cobra.Command{
		Use: "down ID", Aliases: []string{"delete"}, Short: "Delete a preview, with its apps and disks",
		Long: "Delete a preview, with its apps and disks. It succeeds if the preview has expired already.",
	}
	var dryRun bool
	var timeout time.Duration
	session.AddDryRunFlag(command, &dryRun)
	rollout.AddTimeoutFlag(command, &timeout)
	wait := command.Flags().Bool("wait", false, "wait until it is gone, and its id is free")
	return p.on(command, func(ctx context.Context, at address) error {
		found, err := p.find(ctx, at.id)
		switch {
		case err != nil:
			return err
		case found == nil:
			p.s.Print.Notef("%s does not exist, or you have no role there", at.id)
			return nil
		case found.GetPreview() == nil:
			return fmt.Errorf("%s is not a preview; berth environment delete removes other environments", at.id)
		}
		deleted, err := p.s.API.DeleteEnvironment(ctx, &pb.DeleteEnvironmentRequest{EnvironmentId: at.id, ValidateOnly: dryRun})
		if err != nil {
			return err
		}
		p.s.Print.Notef("%s is being deleted%s", at.id, view.DryRun(dryRun))
		if *wait && !dryRun {
			err = p.awaitGone(ctx, deleted, timeout)
		}
		return errors.Join(err, output.One(p.s.Print, deleted, nil))
	})
}

// find returns an environment, or nil. Once a preview is gone, so is its deployers' right to ask about it.
func (p previews) find(ctx context.Context, id string) (*pb.Environment, error) {
	found, err := p.s.API.GetEnvironment(ctx, &pb.GetEnvironmentRequest{EnvironmentId: id})
	if errors.Is(err, client.ErrNotFound) || errors.Is(err, client.ErrPermissionDenied) {
		return nil, nil
	}
	return found, err
}

func (p previews) awaitGone(ctx context.Context, deleted *pb.Environment, timeout time.Duration) error {
	id := view.ID(deleted)
	for deadline := time.Now().Add(timeout); ; time.Sleep(500 * time.Millisecond) {
		switch found, err := p.find(ctx, id); {
		case err != nil:
			return err
		case found.GetNamespace() != deleted.GetNamespace():
			p.s.Print.Notef("%s is gone", id)
			return nil
		case time.Now().After(deadline):
			return exit.With(exit.TimedOut, fmt.Errorf("timed out waiting for the cluster to remove %s; the delete goes on, and berth list -e %[1]s shows what is left", id))
		}
	}
}
