package observe

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"berth.dev/berth/internal/promql"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/canary"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/cluster"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

var (
	queriesMade = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "berth_canary_queries_total", Help: "Queries for the checks of canaries.",
	})
	queriesFailed = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "berth_canary_query_errors_total", Help: "Queries for the checks of canaries that Prometheus did not answer. A rejected query does not count.",
	})
)

// splitCanary takes a canary's ReplicaSets and pods out of those that were found under an app's name.
func splitCanary(all snapshot.Workload) (stable, ofCanary snapshot.Workload) {
	stable.ReplicaSets, ofCanary.ReplicaSets = split(all.ReplicaSets, func(set appsv1.ReplicaSet) bool { return set.Labels[berthv1.LabelCanaryOf] != "" })
	stable.Pods, ofCanary.Pods = split(all.Pods, func(pod corev1.Pod) bool { return pod.Labels[berthv1.LabelCanaryOf] != "" })
	return stable, ofCanary
}

func split[T any](all []T, matches func(T) bool) (others, matching []T) {
	if !slices.ContainsFunc(all, matches) {
		return all, nil
	}
	for _, one := range all {
		if matches(one) {
			matching = append(matching, one)
		} else {
			others = append(others, one)
		}
	}
	return others, matching
}

// canary reads the objects of an app's canary, and samples the checks that are due.
func (o *Observer) canary(ctx context.Context, app *berthv1.AppService, _ []child.Object, seen *snapshot.Snapshot) error {
	name, status := render.CanaryName(app), app.Status.Canary
	for _, kind := range []child.Kind{child.Deployments, child.Services} {
		// A name that is free costs a request, so it is asked about only while it may be taken.
		key := child.Key{Kind: kind.Name(), Name: name}
		if seen.Objects[key] == nil && (status == nil || !status.State.IsOnTrial() || kind.Name() == child.Services.Name() && len(app.Spec.Routes) == 0) {
			continue
		}
		live, err := cluster.Fetch(ctx, o.Cluster, client.ObjectKey{Namespace: app.Namespace, Name: name}, kind.New)
		if err != nil {
			return fmt.Errorf("read %s: %w", key, err)
		}
		if seen.Objects[key] = live; live == nil {
			delete(seen.Objects, key)
		}
	}
	w := seen.Workloads[snapshot.Canary]
	if live := child.As[*appsv1.Deployment](seen.Objects[child.Key{Kind: child.Deployments.Name(), Name: name}]); live != nil && child.Owns(app, live) {
		w.Deployment = live
		seen.Workloads[snapshot.Canary] = w
	}
	if seen.HasPrometheus = o.Prometheus != nil; seen.HasPrometheus {
		seen.Answers = o.sample(ctx, app, seen)
	}
	return nil
}

func (o *Observer) sample(ctx context.Context, app *berthv1.AppService, seen *snapshot.Snapshot) map[string]snapshot.Answer {
	due := canary.Due(app, seen.Time)
	if len(due) == 0 {
		return nil
	}
	variables := promql.Variables{
		Namespace: app.Namespace, App: app.Name, Service: render.CanaryName(app),
		Pods: podNames(seen.Workloads[snapshot.Canary]), StablePods: podNames(seen.Stable()),
	}
	var (
		asking  sync.WaitGroup
		mu      sync.Mutex
		answers = map[string]snapshot.Answer{}
	)
	for _, check := range due {
		asking.Go(func() {
			answer := o.ask(ctx, check.Query, variables)
			mu.Lock()
			defer mu.Unlock()
			answers[check.Name] = answer
		})
	}
	asking.Wait()
	return answers
}

func (o *Observer) ask(ctx context.Context, query string, variables promql.Variables) snapshot.Answer {
	query, err := promql.Fill(query, variables)
	if err != nil {
		return snapshot.Answer{Rejected: true, Error: "it " + err.Error()}
	}
	answer := o.Prometheus.Query(ctx, query)
	if queriesMade.Inc(); answer.Error != "" && !answer.Rejected {
		queriesFailed.Inc()
	}
	return answer
}

// podNames goes by ownership, so that no other app's pods can speak for a canary.
func podNames(w snapshot.Workload) (names []string) {
	for _, set := range w.Active() {
		for _, pod := range w.PodsOf(set) {
			names = append(names, pod.Name)
		}
	}
	return names
}
