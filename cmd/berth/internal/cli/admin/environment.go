package admin

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/structpb"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

type environments struct{ collection[*pb.Environment] }

func environmentCommand(s *session.Session) *cobra.Command {
	var selection environmentSelection
	e := environments{collection[*pb.Environment]{
		s: s, plural: "environments",
		columns: []output.Column[*pb.Environment]{
			{Title: "NAME", Cell: view.ID[*pb.Environment]},
			{Title: "CLUSTER", Cell: (*pb.Environment).GetCluster},
			{Title: "NAMESPACE", Cell: (*pb.Environment).GetNamespace},
			{Title: "LABELS", Cell: view.Labels[*pb.Environment]},
			{Title: "FROZEN", Cell: frozen},
			{Title: "EXPIRES", Cell: expiry},
			usageColumn("CPU", (*pb.Usage).GetCpu, (*pb.Quota).GetCpu),
			usageColumn("MEMORY", (*pb.Usage).GetMemory, (*pb.Quota).GetMemory),
			usageColumn("STORAGE", (*pb.Usage).GetStorage, (*pb.Quota).GetStorage),
			{Title: "AGE", Cell: view.Age[*pb.Environment]},
		},
		details: func(e *pb.Environment) []output.Field {
			gateway := e.GetRouting().GetGateway()
			return []output.Field{
				output.Titled("Frozen by", e.GetFreeze().GetActor(), e.GetFreeze().GetMessage()),
				output.Titled("Preview of", e.GetPreview().GetSource()),
				output.Titled("Ingress class", e.GetRouting().GetIngressClass()),
				output.Titled("Gateway", strings.TrimPrefix(gateway.GetNamespace()+"/"+gateway.GetName(), "/")),
				output.Titled("Drain", drainOf(e.GetRouting())),
				output.Titled("Policy", policyRules(e.GetPolicy())...),
			}
		},
		list: func(ctx context.Context, _ address) iter.Seq2[*pb.Environment, error] {
			return s.API.Environments(ctx, &pb.ListEnvironmentsRequest{Filter: selection.expression()})
		},
		get: func(ctx context.Context, at address) (*pb.Environment, error) {
			return s.API.GetEnvironment(ctx, &pb.GetEnvironmentRequest{EnvironmentId: at.id})
		},
	}}
	list := e.listCommand()
	list.Flags().StringToStringVarP(&selection.labels, "label", "l", nil, "show only environments with these labels, as `KEY=VALUE`")
	list.Flags().StringVar(&selection.filter, "filter", "", "show only environments whose labels, id and source match this `expression`")
	return session.Group(&cobra.Command{Use: "environment", Aliases: []string{"environments", "env"}, Short: "Manage environments"},
		list, e.getCommand(), e.create(), e.update(), e.freeze(), e.unfreeze(), e.delete())
}

// environmentSelection holds the flags that choose environments.
type environmentSelection struct {
	labels map[string]string
	filter string
}

func (s environmentSelection) expression() string {
	var terms []string
	for key, value := range s.labels {
		terms = append(terms, fmt.Sprintf("labels.%q = %q", key, value))
	}
	if s.filter != "" {
		terms = append(terms, "("+s.filter+")")
	}
	return strings.Join(terms, " AND ")
}

// usageColumn shows what is used, and out of how much if there is a quota.
func usageColumn(title string, used func(*pb.Usage) string, limit func(*pb.Quota) *structpb.Value) output.Column[*pb.Environment] {
	return output.Column[*pb.Environment]{Title: title, Cell: func(e *pb.Environment) string {
		if most, bounded := spec.ParseQuantity(limit(e.GetPolicy().GetQuota())); bounded {
			return used(e.GetUsage()) + "/" + most.String()
		}
		return used(e.GetUsage())
	}}
}

func drainOf(routing *pb.Routing) string {
	if routing == nil || routing.DrainSeconds == nil {
		return ""
	}
	return fmt.Sprint(routing.GetDrainSeconds(), "s")
}

func (e environments) create() *cobra.Command {
	command := &cobra.Command{
		Use: "create ID --cluster CLUSTER", Short: "Create an environment",
		Example: "  berth environment create shop --cluster eu --policy minReplicas=2",
	}
	settings := addEnvironmentFlags(command)
	cluster := command.Flags().String("cluster", "", "the `id` of its cluster, which never changes")
	namespace := command.Flags().String("namespace", "", "its Kubernetes `namespace`, which never changes (default: its id)")
	_ = command.MarkFlagRequired("cluster")
	session.Complete(command, "cluster", session.CompleteIDs(e.s, func(ctx context.Context) iter.Seq2[*pb.Cluster, error] {
		return e.s.API.Clusters(ctx, nil)
	}))
	return e.write(command, "created", func(ctx context.Context, at address, dryRun bool) (*pb.Environment, error) {
		environment, _, err := settings.patch()
		if err != nil {
			return nil, err
		}
		environment.Cluster, environment.Namespace = *cluster, *namespace
		return e.s.API.CreateEnvironment(ctx, &pb.CreateEnvironmentRequest{EnvironmentId: at.id, Environment: environment, ValidateOnly: dryRun})
	})
}

func (e environments) update() *cobra.Command {
	command := &cobra.Command{
		Use: "update ID", Short: "Change what the flags name",
		Example: "  berth environment update prod --policy quota.cpu=16\n  berth environment update prod --policy maxApps= --label tier=gold",
	}
	settings := addEnvironmentFlags(command)
	return e.write(command, "updated", func(ctx context.Context, at address, dryRun bool) (*pb.Environment, error) {
		patch, paths, err := settings.patch()
		mask, empty := maskOf(paths)
		if err := cmp.Or(err, empty); err != nil {
			return nil, err
		}
		return e.s.API.UpdateEnvironment(ctx, &pb.UpdateEnvironmentRequest{EnvironmentId: at.id, Environment: patch, UpdateMask: mask, ValidateOnly: dryRun})
	})
}

func (e environments) delete() *cobra.Command {
	command := &cobra.Command{Use: "delete ID", Short: "Delete an environment that has no apps"}
	allowMissing := addAllowMissingFlag(command)
	return e.write(command, "deleted", func(ctx context.Context, at address, dryRun bool) (*pb.Environment, error) {
		return e.s.API.DeleteEnvironment(ctx, &pb.DeleteEnvironmentRequest{EnvironmentId: at.id, AllowMissing: *allowMissing, ValidateOnly: dryRun})
	})
}

// environmentFlags holds what create and update both set.
type environmentFlags struct {
	labels                session.Labels
	policy                []string
	ingressClass, gateway string
	drainSeconds          int32
	given                 func(flag string) bool
}

func addEnvironmentFlags(command *cobra.Command) *environmentFlags {
	flags := command.Flags()
	f := &environmentFlags{given: flags.Changed}
	f.labels.AddFlags(command)
	flags.StringArrayVar(&f.policy, "policy", nil, "set a rule, as `RULE=VALUE`, with commas in a list and no value to drop it; can be repeated")
	flags.StringVar(&f.ingressClass, "ingress-class", "", "serve routes with Ingresses of this `class`; empty for the cluster's own")
	flags.StringVar(&f.gateway, "gateway", "", "serve routes with this Gateway, as `[NAMESPACE/]NAME`")
	flags.Int32Var(&f.drainSeconds, "drain-seconds", 0, "the `number` of seconds that a stopping pod goes on serving, unless its app says otherwise")
	command.MarkFlagsMutuallyExclusive("ingress-class", "gateway")
	session.Complete(command, "policy", completePolicyRules)
	return f
}

func (f *environmentFlags) patch() (*pb.Environment, []string, error) {
	labels, labelPaths, err := f.labels.Patch()
	if err != nil {
		return nil, nil, err
	}
	policy, policyPaths, err := parsePolicy(f.policy)
	if err != nil {
		return nil, nil, err
	}
	patch, paths := &pb.Environment{Labels: labels, Policy: policy}, slices.Concat(labelPaths, policyPaths)
	if f.given("ingress-class") || f.given("gateway") {
		patch.Routing, paths = f.routing(), append(paths, "routing.ingress_class", "routing.gateway")
	}
	if f.given("drain-seconds") {
		patch.Routing, paths = cmp.Or(patch.Routing, new(pb.Routing)), append(paths, "routing.drain_seconds")
		patch.Routing.DrainSeconds = &f.drainSeconds
	}
	return patch, paths, nil
}

func (f *environmentFlags) routing() *pb.Routing {
	switch namespace, name, qualified := strings.Cut(f.gateway, "/"); {
	case qualified:
		return &pb.Routing{Gateway: &pb.GatewayReference{Namespace: namespace, Name: name}}
	case f.gateway != "":
		return &pb.Routing{Gateway: &pb.GatewayReference{Name: f.gateway}}
	case f.ingressClass != "":
		return &pb.Routing{IngressClass: f.ingressClass}
	default:
		return nil
	}
}
