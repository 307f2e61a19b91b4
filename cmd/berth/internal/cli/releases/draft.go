package releases

import (
	"context"
	"regexp"
	"strconv"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// Draft is a release to be made, and where its parts were written.
type Draft struct {
	*pb.Release
	// ID is empty to have the server choose one.
	ID string
	// file is the document of the whole release, and apps has those of single changes by their places.
	file *manifest.Document
	apps map[int]manifest.Document
}

// NewDraft returns a draft with some changes.
func NewDraft(changes ...*pb.Change) *Draft {
	return &Draft{Release: &pb.Release{Changes: changes}, apps: map[int]manifest.Document{}}
}

// Add adds a change.
func (d *Draft) Add(c *pb.Change) { d.Changes = append(d.Changes, c) }

// AddApp adds the change that applies an app from a file.
func (d *Draft) AddApp(name names.App, document manifest.Document, keepImages bool) {
	d.apps[len(d.Changes)] = document
	d.Add(&pb.Change{App: name.String(), AppService: document.App(), Etag: document.Etag, KeepImages: keepImages})
}

// checkNamespaces refuses custom resources that were written for other environments.
func (d *Draft) checkNamespaces(ctx context.Context, s *session.Session) error {
	var refusals []error
	for place, c := range d.GetChanges() {
		document := d.apps[place]
		if document.Namespace == "" {
			continue
		}
		app, _ := names.ParseApp(c.GetApp())
		environment, err := s.API.GetEnvironment(ctx, &pb.GetEnvironmentRequest{EnvironmentId: app.Environment})
		if err != nil {
			return err
		}
		if err := document.CheckNamespace(environment); err != nil {
			refusals = append(refusals, exit.With(exit.Usage, document.Faults(err)))
		}
	}
	return exit.Join(refusals...)
}

var changeField = regexp.MustCompile(`^changes\[(\d+)\]\.?(?:appService\.)?(.*)`)

// Blame points the server's refusal at the lines or the apps that caused it. Other errors, and nil, pass through.
func (d *Draft) Blame(err error) error {
	var faults manifest.Faults
	for _, violation := range client.Violations(err) {
		place, field := -1, violation.GetField()
		if match := changeField.FindStringSubmatch(field); match != nil {
			place, _ = strconv.Atoi(match[1])
			field = match[2]
		}
		switch document, fromFile := d.apps[place]; {
		case fromFile:
			faults = append(faults, document.Fault(field, violation.GetDescription()))
		case d.file != nil:
			faults = append(faults, d.file.Fault(violation.GetField(), violation.GetDescription()))
		case 0 <= place && place < len(d.GetChanges()):
			faults = append(faults, manifest.Fault{
				Position: manifest.Position{File: view.ShortName(d.Changes[place].GetApp())}, Field: field, Message: violation.GetDescription(),
			})
		default:
			return err
		}
	}
	switch reason := client.Reason(err); {
	case faults == nil:
		return err
	case reason == pb.Failure_ETAG_MISMATCH || reason == pb.Failure_NOT_FOUND || reason == pb.Failure_SOURCE_NOT_READY || reason == pb.Failure_BEING_DELETED:
		return exit.With(exit.Error, faults)
	default:
		return exit.With(exit.Usage, faults)
	}
}
