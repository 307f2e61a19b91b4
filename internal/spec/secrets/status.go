package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// MaxHolders is how many holders a status names.
const MaxHolders = 100

// Evidence is all that is known of one secret's older versions.
type Evidence struct {
	Name names.Secret
	// Copy names the copy of the present version, and Versions has the numbers of all known copies.
	Copy     string
	Versions map[string]int32
	// Census is the cluster's last. Counted says that it was taken after the last
	// event that could have brought an older version there.
	Census  *pb.SecretCensus
	Counted bool
	// NameTaken says that someone else's Secret keeps this one out of the cluster.
	NameTaken bool
	// Troubled has the users of the secret that run with another version, or have failed.
	Troubled []*pb.AppService
}

// Status is the one definition of a rotation's state.
func (e Evidence) Status() *pb.SecretStatus {
	holders, copies := e.holders()
	status := &pb.SecretStatus{State: pb.SecretStatus_ROTATING, Holders: holders[:min(len(holders), MaxHolders)]}
	failed := slices.DeleteFunc(slices.Clone(holders), func(holder *pb.SecretHolder) bool { return holder.GetFailure() == "" })
	switch {
	case e.NameTaken:
		status.State = pb.SecretStatus_FAILED
		status.Message = fmt.Sprintf("The namespace has a Secret named %s that is not Berth's, so apps stay as they are. Delete one of the two.", e.Name.ID)
	case len(failed) > 0:
		status.State = pb.SecretStatus_FAILED
		status.Message = fmt.Sprintf("An older version is still held by %s, whose rollout failed or was undone. Correct the value, or roll the secret back.", describe(failed))
	case len(holders) > 0:
		status.Message = fmt.Sprintf("An older version is still held by %s.", describe(holders))
	case e.Census.GetError() != "":
		status.Message = "The cluster could not be searched for older versions: " + e.Census.GetError()
	case !e.Counted:
		status.Message = "The cluster has yet to show that nothing holds an older version."
	case copies > 0:
		status.Message = "Nothing holds an older version, but its copy has yet to be erased from the cluster."
	default:
		status.State = pb.SecretStatus_ROTATED
	}
	return status
}

// holders returns what holds an older version, those that have failed first, and how many older copies the cluster has.
func (e Evidence) holders() (holders []*pb.SecretHolder, copies int) {
	add := func(app, object, copyName string) {
		holder := &pb.SecretHolder{App: app, Object: object, Version: e.Versions[copyName], Failure: e.failureOf(app)}
		if app == "" || !slices.ContainsFunc(holders, func(h *pb.SecretHolder) bool { return h.GetApp() == app && h.GetVersion() == holder.GetVersion() }) {
			holders = append(holders, holder)
		}
	}
	for _, remnant := range e.Census.GetRemnants() {
		if !e.Counted || names.SecretOfCopy(remnant.GetName()) != e.Name.ID || remnant.GetName() == e.Copy {
			continue
		}
		copies++
		for _, holder := range remnant.GetHolders() {
			var app string
			if holder.GetApp() != "" {
				app = names.App{Environment: e.Name.Environment, ID: holder.GetApp()}.String()
			}
			add(app, holder.GetObject(), remnant.GetName())
		}
	}
	for _, app := range e.Troubled {
		if pin := PinOf(app, e.Name.ID); pin != nil && pin.GetCopy() != e.Copy {
			add(app.GetName(), "", pin.GetCopy())
		}
	}
	slices.SortStableFunc(holders, func(a, b *pb.SecretHolder) int {
		return cmp.Or(strings.Compare(b.GetFailure(), a.GetFailure()), strings.Compare(a.GetApp(), b.GetApp()))
	})
	return holders, copies
}

// failureOf says why the app with a name will not let go of an older version by itself, or returns "".
func (e Evidence) failureOf(name string) string {
	i := slices.IndexFunc(e.Troubled, func(app *pb.AppService) bool { return app.GetName() == name })
	if i < 0 {
		return ""
	}
	app := e.Troubled[i]
	switch pin := PinOf(app, e.Name.ID); {
	case app.GetRollback() != nil && pin.GetCausedRollout() && pin.GetCopy() != e.Copy:
		return firstReason(app.GetRollback().GetProblems(), pb.Event_ROLLED_BACK.String())
	case app.GetStatus().GetState() == pb.AppServiceStatus_FAILED:
		return firstReason(app.GetStatus().GetProblems(), pb.AppServiceStatus_FAILED.String())
	default:
		return ""
	}
}

func firstReason(problems []*pb.Problem, otherwise string) string {
	if len(problems) == 0 {
		return otherwise
	}
	return problems[0].GetReason()
}

func describe(holders []*pb.SecretHolder) string {
	var all []string
	for _, holder := range holders {
		all = append(all, cmp.Or(names.ID(holder.GetApp()), holder.GetObject()))
	}
	return enumerate(slices.Compact(all))
}

// WaitOutcome judges a version by the secret's present state.
func WaitOutcome(secret *pb.Secret, version int32) (outcome pb.WaitSecretResponse_Outcome, over bool) {
	switch state := secret.GetStatus().GetState(); {
	case secret.GetVersion() != version:
		return pb.WaitSecretResponse_SUPERSEDED, true
	case state == pb.SecretStatus_ROTATED:
		return pb.WaitSecretResponse_ROTATED, true
	case state == pb.SecretStatus_FAILED:
		return pb.WaitSecretResponse_FAILED, true
	default:
		return pb.WaitSecretResponse_TIMEOUT, false
	}
}
