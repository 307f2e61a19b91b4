package apps

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/spec"
)

// portName says nothing about a protocol, which a mesh such as Istio would read from a name like "http".
const portName = "main"

// edits are the flags of deploy that change an app.
type edits struct {
	image            string
	replicas, port   int32
	setEnv, unsetEnv []string
	setSecret        []string
	labels           session.Labels
	given            func(flag string) bool
}

func (e *edits) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&e.image, "image", "", "the `image` to run; other containers that ran the same image move with it")
	flags.Int32Var(&e.replicas, "replicas", 0, "the `number` of pods; it takes the place of autoscaling")
	flags.Int32Var(&e.port, "port", 0, "the `port` that the container listens on, if it has just one")
	flags.StringArrayVar(&e.setEnv, "set-env", nil, "set a variable, as `NAME=VALUE`; can be repeated")
	flags.StringArrayVar(&e.setSecret, "set-secret", nil, "take a variable from a secret, as `NAME=SECRET/KEY`; can be repeated")
	flags.StringSliceVar(&e.unsetEnv, "unset-env", nil, "remove the variable with this `name`; can be repeated")
	e.labels.AddFlags(command)
	e.given = flags.Changed
}

// patch returns the new values and their paths. stored is nil for a new app.
func (e *edits) patch(stored *pb.AppService) (*pb.AppService, []string, error) {
	labels, paths, err := e.labels.Patch()
	if err != nil {
		return nil, nil, err
	}
	spec := new(pb.AppServiceSpec)
	patch := &pb.AppService{Labels: labels, Spec: spec}
	if e.given("image") {
		if e.image == "" {
			return nil, nil, exit.Usagef("--image is empty; is it a variable that is not set?")
		}
		spec.Image, paths = e.image, append(paths, "spec.image")
	}
	if e.given("replicas") {
		spec.Replicas, paths = &e.replicas, append(paths, "spec.replicas")
	}
	// A list is replaced whole, so the etag keeps that from undoing someone else's change to it.
	if e.given("port") {
		if spec.Ports, err = e.ports(stored.GetSpec().GetPorts()); err != nil {
			return nil, nil, err
		}
		patch.Etag, paths = stored.GetEtag(), append(paths, "spec.ports")
	}
	if len(e.setEnv)+len(e.setSecret)+len(e.unsetEnv) > 0 {
		if spec.Env, err = e.variables(stored.GetSpec().GetEnv()); err != nil {
			return nil, nil, err
		}
		patch.Etag, paths = stored.GetEtag(), append(paths, "spec.env")
	}
	if len(paths) == 0 {
		return nil, nil, exit.Usagef("there is nothing to deploy; add --image, or another flag that says what to change")
	}
	return patch, paths, nil
}

func (e *edits) ports(stored []*pb.Port) ([]*pb.Port, error) {
	// With a name, the number can later change in a rolling update.
	port := &pb.Port{Name: portName}
	if len(stored) > 1 {
		return nil, exit.Usagef("--port cannot tell which of the app's %d ports to change; use export and apply", len(stored))
	}
	if len(stored) == 1 {
		port = proto.CloneOf(stored[0])
	}
	port.ContainerPort = e.port
	return []*pb.Port{port}, nil
}

// variables keeps the order, since a value can refer to the variables before it.
func (e *edits) variables(stored []*pb.EnvVar) ([]*pb.EnvVar, error) {
	variables, unset := slices.Clone(stored), slices.Clone(e.unsetEnv)
	asked, err := e.asked()
	if err != nil {
		return nil, err
	}
	for _, variable := range asked {
		name := variable.GetName()
		switch i := slices.IndexFunc(variables, func(v *pb.EnvVar) bool { return v.GetName() == name }); {
		case i < 0:
			variables = append(variables, variable)
		case variables[i].GetValueFrom() != nil && variable.GetValueFrom() == nil && !slices.Contains(e.unsetEnv, name):
			return nil, exit.Usagef("--set-env: %s comes from %s; to replace that with a plain value, add --unset-env %[1]s", name, sourceOf(variables[i]))
		default:
			variables[i] = variable
		}
		unset = slices.DeleteFunc(unset, func(other string) bool { return other == name })
	}
	return byReferences(slices.DeleteFunc(variables, func(v *pb.EnvVar) bool { return slices.Contains(unset, v.GetName()) }), asked), nil
}

// byReferences moves a variable ahead of one that refers to it, if the command has set either. Kubernetes
// would otherwise leave the reference as text. A reference that worked goes on working.
func byReferences(variables, set []*pb.EnvVar) (ordered []*pb.EnvVar) {
	seen := map[*pb.EnvVar]bool{}
	var place func(*pb.EnvVar)
	place = func(variable *pb.EnvVar) {
		if seen[variable] {
			return
		}
		seen[variable] = true
		earlier := variables[:slices.Index(variables, variable)]
		for _, other := range variables {
			if strings.Contains(variable.GetValue(), "$("+other.GetName()+")") && (slices.Contains(set, variable) || slices.Contains(set, other) || slices.Contains(earlier, other)) {
				place(other)
			}
		}
		ordered = append(ordered, variable)
	}
	for _, variable := range variables {
		place(variable)
	}
	return ordered
}

// asked returns the variables that --set-env and --set-secret name.
func (e *edits) asked() (variables []*pb.EnvVar, _ error) {
	for _, text := range e.setSecret {
		name, source, _ := strings.Cut(text, "=")
		secret, key, _ := strings.Cut(source, "/")
		variable := &pb.EnvVar{Name: name, ValueFrom: &pb.EnvVarSource{SecretKeyRef: &pb.KeySelector{Name: secret, Key: key}}}
		if spec.Validate(variable) != nil {
			// The text is not repeated, as it may be the value itself.
			return nil, exit.Usagef("--set-secret takes NAME=SECRET/KEY, such as DATABASE_URL=db/url; set the value with berth secret set")
		}
		variables = append(variables, variable)
	}
	for _, pair := range e.setEnv {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, exit.Usagef("--set-env takes NAME=VALUE, not %q", pair)
		}
		variables = append(variables, &pb.EnvVar{Name: name, Value: &value})
	}
	return variables, nil
}

func sourceOf(variable *pb.EnvVar) string {
	switch from := variable.GetValueFrom(); {
	case from.GetSecretKeyRef() != nil:
		return "the Secret " + from.GetSecretKeyRef().GetName()
	case from.GetConfigMapKeyRef() != nil:
		return "the ConfigMap " + from.GetConfigMapKeyRef().GetName()
	default:
		return "a field of the pod"
	}
}
