package files

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

type exportOptions struct {
	filter                string
	all, ids, withParents bool
}

func exportCommand(s *session.Session) *cobra.Command {
	var options exportOptions
	command := &cobra.Command{
		Use:   "export [NAME...]",
		Short: "Print apps as files that apply takes",
		Long: `Print the named apps, or all of an environment, without what the server set.
Applying the output changes nothing. It holds variable values and file contents.`,
		Example: "  berth export web -e dev > web.yaml\n  berth export -e dev --ids | berth apply -e qa -f -\n  berth export -A --with-environments",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 && (options.all || options.filter != "") {
				return errors.New("give names, or else -A or --filter")
			}
			return nil
		},
		ValidArgsFunction: s.CompleteApps,
		RunE:              func(command *cobra.Command, args []string) error { return options.run(command.Context(), s, args) },
	}
	session.AddAllFlag(command, &options.all)
	command.Flags().StringVar(&options.filter, "filter", "", "export only apps that match this `expression`, as for list")
	command.Flags().BoolVar(&options.ids, "ids", false, "name apps by id alone, so that they can be applied to any environment")
	command.Flags().BoolVar(&options.withParents, "with-environments", false, "export the environments and their clusters too")
	command.MarkFlagsMutuallyExclusive("ids", "all-environments")
	return command
}

// run prints nothing until it has everything, so that a failure cannot leave what looks like a whole export.
func (o *exportOptions) run(ctx context.Context, s *session.Session, args []string) error {
	apps, environments, err := o.apps(ctx, s, args)
	if err != nil {
		return err
	}
	var resources []manifest.Resource
	if o.withParents {
		if resources, err = parents(ctx, s, environments); err != nil {
			return err
		}
	}
	for _, app := range apps {
		switch {
		case app.GetRedacted():
			return errRedacted(app)
		case app.GetDeleteTime() != nil:
			s.Print.Asidef("%s is being deleted, and is left out", view.ShortName(app.GetName()))
		case o.ids:
			resources = append(resources, manifest.Intent(app, view.ID(app)))
		default:
			resources = append(resources, manifest.Intent(app, app.GetName()))
		}
	}
	if i := slices.IndexFunc(resources, hasUnknownFields); i >= 0 {
		return fmt.Errorf("%s has fields that this berth does not know, and would lose; upgrade berth", view.ShortName(resources[i].GetName()))
	}
	if len(resources) == 0 {
		s.Print.Asidef("No apps found.")
	}
	return output.Manifests(s.Print, resources)
}

// apps returns what was asked for, and the ids of the environments that were looked in.
func (o *exportOptions) apps(ctx context.Context, s *session.Session, args []string) (apps []*pb.AppService, environments []string, _ error) {
	if len(args) == 0 {
		environment, err := s.Environment(ctx, o.all)
		if err != nil {
			return nil, nil, err
		}
		request := &pb.ListAppServicesRequest{Environment: environment, Filter: o.filter, PageSize: session.PageSize}
		if apps, err = session.Collect(s.API.Apps(ctx, request), 0); err == nil && o.all {
			apps, err = withoutPreviews(ctx, s, apps)
		}
		return apps, []string{environment}, err
	}
	for _, argument := range args {
		name, err := s.App(ctx, argument)
		if err != nil {
			return nil, nil, err
		}
		app, err := s.GetApp(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		apps, environments = append(apps, app), append(environments, name.Environment)
	}
	return apps, environments, nil
}

// withoutPreviews leaves out the apps of previews. Applied again, a preview would be an environment that never expires.
func withoutPreviews(ctx context.Context, s *session.Session, apps []*pb.AppService) ([]*pb.AppService, error) {
	previews, err := session.Collect(s.API.Environments(ctx, &pb.ListEnvironmentsRequest{Filter: `source = "*"`}), 0)
	return slices.DeleteFunc(apps, func(app *pb.AppService) bool {
		return slices.ContainsFunc(previews, func(e *pb.Environment) bool { return view.ID(e) == view.NameOf(app).Environment })
	}), err
}

// parents returns the clusters of some environments, and then those. For [names.All] it returns all of both.
func parents(ctx context.Context, s *session.Session, ids []string) (resources []manifest.Resource, _ error) {
	all := slices.Contains(ids, names.All)
	environments, err := session.Collect(s.API.Environments(ctx, nil), 0)
	if err != nil {
		return nil, err
	}
	environments = slices.DeleteFunc(environments, func(e *pb.Environment) bool {
		return (!all || e.GetPreview() != nil) && !slices.Contains(ids, view.ID(e))
	})
	for cluster, err := range s.API.Clusters(ctx, nil) {
		if errors.Is(err, client.ErrPermissionDenied) {
			s.Print.Asidef("You may not read clusters, so they are left out")
			break
		}
		if err != nil {
			return nil, err
		}
		if all || slices.ContainsFunc(environments, func(e *pb.Environment) bool { return e.GetCluster() == view.ID(cluster) }) {
			resources = append(resources, manifest.Intent(cluster, cluster.GetName()))
		}
	}
	for _, environment := range environments {
		resources = append(resources, manifest.Intent(environment, environment.GetName()))
	}
	return resources, nil
}

// hasUnknownFields reports whether a newer server sent what JSON cannot show.
func hasUnknownFields(resource manifest.Resource) (found bool) {
	_ = protorange.Range(resource.ProtoReflect(), func(visited protopath.Values) error {
		found = found || visited.Index(-1).Step.Kind() == protopath.UnknownAccessStep
		return nil
	})
	return found
}
