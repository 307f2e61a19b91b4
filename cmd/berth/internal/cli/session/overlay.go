package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/spec"
)

// Overlay holds the flags that adapt the apps in some files to one environment.
type Overlay struct {
	Patches    []string
	KeepImages bool
}

// AddFlags gives command --patch and --keep-images.
func (o *Overlay) AddFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&o.Patches, "patch", nil, "`path` of a file or folder with merge patches to put on top of the apps; can be repeated")
	_ = command.MarkFlagFilename("patch", "yaml", "yml", "json")
	command.Flags().BoolVar(&o.KeepImages, "keep-images", false, "let apps that exist keep their images, so that no deploy is undone")
}

// Patch returns documents with the patches on top. A patch that fits no app is a fault, as its name is probably misspelt.
func (o *Overlay) Patch(s *Session, documents []manifest.Document) ([]manifest.Document, manifest.Faults) {
	patches, faults := manifest.ReadPatches(o.Patches, s.Stdin)
	used := make([]bool, len(patches))
	for n, document := range documents {
		name, err := s.ParseApp(document.Name)
		if document.App() == nil || err != nil {
			continue // The caller refuses a bad name.
		}
		var own []manifest.Document
		for i, patch := range patches {
			if slices.Contains([]string{"", name.ID, name.Environment + "/" + name.ID, name.String()}, patch.Name) {
				own, used[i] = append(own, patch), true
			}
		}
		var more manifest.Faults
		documents[n], more = document.Patched(own)
		faults = append(faults, more...)
	}
	for i, patch := range patches {
		if !used[i] && patch.Name != "" {
			faults = append(faults, patch.Fault("name", fmt.Sprintf("%q is none of the apps in the files; correct it, or remove the patch", spec.Clip(patch.Name))))
		}
	}
	return documents, faults
}

// ParseSource reads where to promote an app from: an environment with an app of the same id, ENVIRONMENT/ID, or a full name.
func ParseSource(text string, target names.App) names.App {
	if source, full := names.ParseApp(text); full {
		return source
	}
	environment, id, _ := strings.Cut(text, "/")
	return names.App{Environment: environment, ID: cmp.Or(id, target.ID)}
}
