package releases

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/lifecycle/release"
	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/spec/dependencies"
	"berth.dev/berth/server/internal/apierror"
	"berth.dev/berth/server/internal/gate"
	"berth.dev/berth/store"
)

// refusals has why some changes cannot be made, by their places in the release.
type refusals map[int]error

// wave is what came of writing some changes. Each has an outcome or a refusal.
type wave struct {
	outcomes map[int]release.Outcome
	refusals refusals
}

func newWave() wave { return wave{map[int]release.Outcome{}, refusals{}} }

// deleted returns the apps that the wave has begun to delete.
func (w wave) deleted() (apps []*pb.AppService) {
	for _, outcome := range w.outcomes {
		if outcome.After.GetDeleteTime() != nil {
			apps = append(apps, outcome.After)
		}
	}
	return apps
}

// changeVerb says what one change, or its undoing, makes of its app.
type changeVerb func(ctx context.Context, origin store.Origin, i int, basis store.Basis) (release.Outcome, error)

// write stores as many of some changes as can be stored, and says why not the others.
func (e *engine) write(ctx context.Context, origin store.Origin, world release.World, changes []int, verb changeVerb) (wave, error) {
	result := newWave()
	together := func(changes ...int) error {
		tried := newWave()
		writes := make([]store.AppWrite, len(changes))
		for n, i := range changes {
			writes[n] = store.AppWrite{Name: release.AppOf(e.Changes[i]), Verb: func(basis store.Basis) (*pb.AppService, error) {
				outcome, err := verb(ctx, origin, i, basis)
				if isRefusal(err) {
					tried.refusals[i] = err
					return basis.App, nil
				}
				tried.outcomes[i] = outcome
				return outcome.After, err
			}}
		}
		_, err := e.tx.WriteApps(ctx, origin, writes...)
		if err == nil {
			maps.Copy(result.outcomes, tried.outcomes)
			maps.Copy(result.refusals, tried.refusals)
		}
		return err
	}
	changes = e.dependenciesFirst(world, changes)
	if err := together(changes...); !isRefusal(err) {
		return result, err
	}
	// The apps clash with others, or with a limit. Taking them one by one shows which do. A
	// second round lets through an app that only had to wait for another to give up a host.
	for range 2 {
		for _, i := range changes {
			if _, done := result.outcomes[i]; done {
				continue
			}
			delete(result.refusals, i)
			if err := together(i); isRefusal(err) {
				result.refusals[i] = err
			} else if err != nil {
				return result, err
			}
		}
	}
	return result, nil
}

// dependenciesFirst goes by what each app depends on now and by what its change names.
func (e *engine) dependenciesFirst(world release.World, changes []int) []int {
	return dependencies.First(changes, func(i int) (string, []*pb.Dependency) {
		c := e.Changes[i]
		patch, _, _ := release.ParsePatch(c) // The verb refuses one that is no good.
		return c.GetApp(), slices.Concat(
			world.Subjects[i].App.GetSpec().GetDependsOn(), c.GetSpec().GetDependsOn(), c.GetAppService().GetSpec().GetDependsOn(), patch.GetSpec().GetDependsOn())
	})
}

func isRefusal(err error) bool {
	_, skipped := errors.AsType[release.Skip](err)
	return skipped || gate.AsRefusal(err) != nil
}

// problemsOf words a refusal as a release shows it, with one problem for each field at fault.
func problemsOf(err error) (problems []*pb.Problem) {
	const most = 5
	refusal := gate.AsRefusal(err)
	for _, violation := range refusal.Violations[:min(len(refusal.Violations), most)] {
		problems = append(problems, &pb.Problem{Reason: refusal.Reason.String(), Message: violation.Field + ": " + violation.Description})
	}
	if problems == nil {
		problems = append(problems, &pb.Problem{Reason: refusal.Reason.String(), Message: refusal.Message})
	}
	return problems
}

// asError returns the error of a release that is refused as it is made. It has the first
// refusal's reason, and names each change at fault. A field's path starts at the change's app.
func (r refusals) asError(changes []*pb.Change) error {
	if len(r) == 0 {
		return nil
	}
	places := slices.Sorted(maps.Keys(r))
	var violations spec.Violations
	for _, i := range places {
		at, refusal := spec.Path("changes").Index(i), gate.AsRefusal(r[i])
		for _, violation := range refusal.Violations {
			violations.Addf(at+"."+spec.Path(violation.Field), "%s", violation.Description)
		}
		if len(refusal.Violations) == 0 {
			violations.Addf(at, "%s", refusal.Message)
		}
	}
	return apierror.Wrap(gate.AsRefusal(r[places[0]]).Reason, fmt.Errorf("the change of %s is refused, so nothing was stored: %w", changes[places[0]].GetApp(), violations))
}
