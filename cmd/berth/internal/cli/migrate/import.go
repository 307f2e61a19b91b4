// Package migrate has the command that brings Kubernetes manifests into Berth.
package migrate

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/importer"
	pb "berth.dev/berth/gen/berth/v1"
)

type options struct {
	importer.Options
	paths  []string
	strict bool
}

// ImportCommand returns berth import.
func ImportCommand(s *session.Session) *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "import -f FILE|DIR|-",
		Short: "Turn Kubernetes manifests into files that apply takes",
		Long: `Print an app for each Deployment in Kubernetes manifests, joined with its Service,
autoscaler, Ingress and claims. It needs no server, and changes nothing.

Whatever is not simply carried is reported on standard error, as one of:
  changed   carried in another form
  podPatch  carried in the app's podPatch
  stays     an object that remains outside Berth, as it is
  dropped   a field that is in no app`,
		Example: `  berth import -f k8s/ > apps.yaml
  helm template shop ./chart | berth import -f -
  kubectl get deploy,svc,hpa,ing,pvc -n shop -o yaml | berth import --adopt -f - > apps.yaml`,
		RunE: func(*cobra.Command, []string) error { return o.run(s) },
	}
	session.AddFileFlag(command, &o.paths, "`path` of a file, or of a folder with its subfolders")
	flags := command.Flags()
	flags.BoolVar(&o.Adopt, "adopt", false, "make apps that take over the running objects")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "leave out the objects of any other `namespace`")
	flags.BoolVar(&o.strict, "strict", false, "fail, and print no apps, if anything stays or is dropped")
	return command
}

func (o *options) run(s *session.Session) error {
	result, err := o.convert(s)
	if err != nil {
		return exit.With(exit.Usage, err)
	}
	fates := map[importer.Fate]int{}
	for _, note := range result.Notes {
		s.Print.Asidef("%s", note)
		fates[note.Fate]++
	}
	switch {
	case len(result.Apps) == 0:
		return exit.Usagef("%s: no Deployment to import", strings.Join(o.paths, ", "))
	case o.strict && fates[importer.Stays]+fates[importer.Dropped] > 0:
		return exit.Usagef("Nothing was imported: --strict allows nothing to stay or be dropped")
	}
	if err := output.Manifests(s.Print, result.Apps); err != nil {
		return err
	}
	s.Print.Asidef("%s", o.summary(result.Apps, fates))
	return nil
}

func (o *options) convert(s *session.Session) (importer.Result, error) {
	objects, faults := manifest.ReadObjects(o.paths, s.Stdin)
	if len(faults) > 0 {
		return importer.Result{}, faults
	}
	result := importer.Import(objects, o.Options)
	for _, note := range result.Notes {
		if note.Fate == importer.Broken {
			faults = append(faults, manifest.Fault{Position: manifest.Position{File: note.File, Line: note.Line}, Field: note.Subject(), Message: note.Message})
		}
	}
	if len(faults) > 0 {
		return importer.Result{}, faults
	}
	return result, nil
}

func (o *options) summary(apps []*pb.AppService, fates map[importer.Fate]int) string {
	patched := 0
	for _, app := range apps {
		if app.GetSpec().GetPodPatch() != nil {
			patched++
		}
	}
	summary := fmt.Sprintf("Apps: %d (%d with a podPatch). Objects that stay: %d. Dropped: %d.", len(apps), patched, fates[importer.Stays], fates[importer.Dropped])
	var needs []string
	if o.Adopt {
		needs = append(needs, "policy.allowAdopt")
	}
	if patched > 0 {
		needs = append(needs, "policy.allowPodPatch")
	}
	if len(needs) > 0 {
		summary += " The environment needs " + strings.Join(needs, " and ") + "."
	}
	return summary
}
