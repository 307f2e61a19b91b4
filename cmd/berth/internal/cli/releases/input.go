package releases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

const inputHelp = `A file holds a release, in the API's form, or apps as berth apply takes them. In a release,
an app may be written as ID or ENVIRONMENT/ID, and promote may name just an environment:

  message: Checkout v2
  changes:
    - {app: prod/api, image: "shop/api:42"}
    - {app: prod/web, promote: staging, wave: 2}`

// OnFailure is a release's onFailure, as the value of a flag.
type OnFailure pb.Release_OnFailure

// Set takes either name, in any case.
func (o *OnFailure) Set(text string) error {
	if *o = OnFailure(pb.Release_OnFailure_value[strings.ToUpper(text)]); *o == 0 {
		return errors.New("use rollback or stop")
	}
	return nil
}

func (o *OnFailure) String() string {
	if *o == 0 {
		return ""
	}
	return strings.ToLower(pb.Release_OnFailure(*o).String())
}

// Type names the flag's value in help.
func (*OnFailure) Type() string { return "rollback|stop" }

// input holds the flags that say what a release changes.
type input struct {
	paths, images []string
	overlay       session.Overlay
	onFailure     OnFailure
	waveTimeout   time.Duration
}

func newInput(command *cobra.Command) *input {
	in, flags := new(input), command.Flags()
	flags.StringArrayVarP(&in.paths, "file", "f", nil, "`path` of a file or folder, or - for standard input; can be repeated")
	_ = command.MarkFlagFilename("file", "yaml", "yml", "json")
	flags.StringArrayVar(&in.images, "image", nil, "deploy an image, as `APP=IMAGE`; can be repeated")
	command.MarkFlagsOneRequired("file", "image")
	in.overlay.AddFlags(command)
	flags.Var(&in.onFailure, "on-failure", "whether a failure undoes the release (the default) or only stops it")
	flags.DurationVar(&in.waveTimeout, "wave-timeout", 0, "how long each wave may take to become ready (default 1h)")
	return in
}

// read puts the files and the flags together, and connects.
func (in *input) read(ctx context.Context, s *session.Session) (*Draft, error) {
	if _, err := s.Target(); err != nil {
		return nil, err
	}
	draft := NewDraft()
	if len(in.paths) > 0 {
		if faults := in.readFiles(s, draft); len(faults) > 0 {
			return nil, exit.With(exit.Usage, faults)
		}
	}
	if len(in.overlay.Patches) > 0 && len(draft.apps) == 0 {
		return nil, exit.Usagef("--patch goes on top of files of apps, and not of a release file or --image; put the patch in one of the release's changes")
	}
	for _, pair := range in.images {
		app, image, _ := strings.Cut(pair, "=")
		if image == "" {
			return nil, exit.Usagef("--image takes APP=IMAGE, not %q", pair)
		}
		name, err := s.App(ctx, app)
		if err != nil {
			return nil, err
		}
		draft.Add(&pb.Change{App: name.String(), Image: image})
	}
	draft.OnFailure = cmp.Or(pb.Release_OnFailure(in.onFailure), draft.GetOnFailure())
	if in.waveTimeout != 0 {
		draft.WaveTimeout = durationpb.New(in.waveTimeout)
	}
	if err := s.Connect(ctx); err != nil {
		return nil, err
	}
	return draft, draft.checkNamespaces(ctx, s)
}

func (in *input) readFiles(s *session.Session, draft *Draft) manifest.Faults {
	documents, faults := manifest.ReadForRelease(in.paths, s.Stdin)
	if len(faults) == 0 {
		documents, faults = in.overlay.Patch(s, documents)
	}
	for _, document := range documents {
		switch resource := document.Resource.(type) {
		case *pb.Release:
			if len(documents) > 1 {
				return append(faults, document.Fault("", "is a release, and must then be the only document; list the other apps under changes"))
			}
			faults = append(faults, in.takeRelease(s, draft, document, resource)...)
		case *pb.AppService:
			name, err := s.ParseApp(document.Name)
			if err != nil {
				faults = append(faults, document.Fault("name", err.Error()))
			}
			draft.AddApp(name, document, in.overlay.KeepImages)
		default:
			faults = append(faults, document.Fault("kind", "cannot be part of a release, which changes only apps; use berth apply"))
		}
	}
	return faults
}

// takeRelease spells out the short names in a release. It may span environments, so -e is only a default here.
func (in *input) takeRelease(s *session.Session, draft *Draft, document manifest.Document, r *pb.Release) (faults manifest.Faults) {
	draft.ID, draft.Message, draft.OnFailure, draft.WaveTimeout = names.ID(document.Name), r.GetMessage(), r.GetOnFailure(), r.GetWaveTimeout()
	draft.file = &document
	for i, c := range r.GetChanges() {
		name, err := session.ParseSource(c.GetApp(), names.App{}), error(nil)
		if !strings.Contains(c.GetApp(), "/") {
			name, err = s.ParseApp(c.GetApp())
		}
		if err != nil {
			faults = append(faults, document.Fault(fmt.Sprintf("changes[%d].app", i), err.Error()))
		}
		if c.App = name.String(); c.GetPromote() != "" {
			c.Promote = session.ParseSource(c.GetPromote(), name).String()
		}
		c.KeepImages = c.GetKeepImages() || in.overlay.KeepImages && (c.GetSpec() != nil || c.GetAppService() != nil)
		draft.Add(c)
	}
	return faults
}
