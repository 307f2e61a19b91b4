package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"berth.dev/berth/client"
	"berth.dev/berth/cmd/berth/internal/cli/exit"
	"berth.dev/berth/cmd/berth/internal/cli/manifest"
	"berth.dev/berth/cmd/berth/internal/cli/session"
	"berth.dev/berth/cmd/berth/internal/cli/view"
	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
)

// setCheck finds what the server would accept of each document alone, and refuse halfway through the set.
type setCheck struct {
	*plan
	faults manifest.Faults
	// claims has who wants each namespace and each route of a cluster.
	claims map[[3]string]change
	// These three fill up from the server as needed. An app that does not exist is nil.
	environments map[string]*pb.Environment
	appCounts    map[string]int
	apps         map[names.App]*pb.AppService
}

func (p *plan) checkTogether(ctx context.Context) error {
	if len(p.changes) < 2 {
		return nil
	}
	check := setCheck{
		plan: p, claims: map[[3]string]change{},
		environments: map[string]*pb.Environment{}, appCounts: map[string]int{}, apps: map[names.App]*pb.AppService{},
	}
	for _, c := range p.changes {
		switch after := c.after.(type) {
		case *pb.Environment:
			check.environments[names.ID(c.name)] = after
			check.claim(c, "namespace", [3]string{after.GetCluster(), "namespace", after.GetNamespace()})
		case *pb.AppService:
			if err := check.addApp(ctx, c, after); err != nil {
				return err
			}
		}
	}
	if len(check.faults) > 0 {
		return exit.With(exit.Usage, check.faults)
	}
	return nil
}

// addApp checks an app against what the writes before its own will have left.
func (k *setCheck) addApp(ctx context.Context, c change, app *pb.AppService) error {
	name := c.app()
	environment, err := k.environment(ctx, name.Environment)
	if err != nil {
		return err
	}
	for i, route := range app.GetSpec().GetRoutes() {
		k.claim(c, fmt.Sprintf("spec.routes[%d]", i), [3]string{environment.GetCluster(), "route", names.Route(route.GetHost(), route.GetPath())})
	}
	if policy := environment.GetPolicy(); c.before == nil && policy != nil && policy.MaxApps != nil {
		if k.appCounts[name.Environment]++; k.appCounts[name.Environment] > int(policy.GetMaxApps()) {
			k.faults = append(k.faults, c.Fault("name", fmt.Sprintf("would be one app too many; policy.maxApps allows %d", policy.GetMaxApps())))
		}
	}
	k.apps[name] = app
	for i, dependency := range app.GetSpec().GetDependsOn() {
		chain, err := k.chain(ctx, dependency.GetAppService(), name, map[string]bool{"": true})
		if err != nil {
			return err
		}
		if chain != nil {
			k.faults = append(k.faults, c.Fault(fmt.Sprintf("spec.dependsOn[%d].appService", i),
				fmt.Sprintf("closes a cycle, %s → %s; remove one of these dependencies", name.ID, strings.Join(chain, " → "))))
		}
	}
	return nil
}

func (k *setCheck) claim(c change, field string, what [3]string) {
	if first, taken := k.claims[what]; taken && first.name != c.name {
		k.faults = append(k.faults, c.Fault(field, fmt.Sprintf("%s at %s has the %s %s too; give it to one",
			view.ShortName(first.name), first.Position, what[1], what[2])))
		return
	}
	k.claims[what] = c
}

// environment also counts its stored apps, if it has a limit on them.
func (k *setCheck) environment(ctx context.Context, id string) (_ *pb.Environment, err error) {
	if k.environments[id] == nil {
		if k.environments[id], err = k.s.API.GetEnvironment(ctx, &pb.GetEnvironmentRequest{EnvironmentId: id}); err != nil {
			return nil, err
		}
	}
	policy := k.environments[id].GetPolicy()
	if _, counted := k.appCounts[id]; !counted && policy != nil && policy.MaxApps != nil {
		stored, err := session.Collect(k.s.API.Apps(ctx, &pb.ListAppServicesRequest{Environment: id, PageSize: session.PageSize}), 0)
		if err != nil && !errors.Is(err, client.ErrNotFound) {
			return nil, err
		}
		k.appCounts[id] = len(stored)
	}
	return k.environments[id], nil
}

// chain returns the dependencies that lead from the app id to goal, or nil.
func (k *setCheck) chain(ctx context.Context, id string, goal names.App, visited map[string]bool) (_ []string, err error) {
	if id == goal.ID {
		return []string{id}, nil
	}
	if visited[id] {
		return nil, nil
	}
	visited[id] = true
	name := names.App{Environment: goal.Environment, ID: id}
	if _, known := k.apps[name]; !known {
		if k.apps[name], err = k.s.GetApp(ctx, name); err != nil && !errors.Is(err, client.ErrNotFound) {
			return nil, err
		}
	}
	for _, next := range k.apps[name].GetSpec().GetDependsOn() {
		if rest, err := k.chain(ctx, next.GetAppService(), goal, visited); err != nil || rest != nil {
			return slices.Insert(rest, 0, id), err
		}
	}
	return nil, nil
}
