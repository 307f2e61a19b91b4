package plan_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/testkit/specgen"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

// Each edit is first tried in a way that cannot work, and taken back. Then it is made with a sound image.
func TestNoSequenceOfEditsCutsOffOldPodsRunsAJobUndueOrBlocksTheWayBack(t *testing.T) {
	g := specgen.NewRunnable(t)
	var routesChecked int
	for sequence := range 20 {
		app := g.RoutedApp()
		w := newWorld(t, `image: app`)
		clear(w.seen.Objects)
		w.provideConfig()
		w.app.Status = berthv1.AppServiceStatus{}
		w.setSpec(specOf(t, app, "1")).settle()
		for step := range 6 {
			before, pods, content := w.app.Spec, w.podNames(), w.content()
			app = g.Edit(app)
			story := fmt.Sprintf("sequence %d, step %d: from %s\nto %v", sequence, step, describe(before), app.GetSpec())

			w.refused = []string{"", "", "Deployment", "Service", "Ingress", "CronJob"}[(sequence+step)%6]
			routesChecked += w.follow(specOf(t, app, broken), story)
			stoppedPods := !isSubset(pods, w.podNames())
			w.refused = ""
			routesChecked += w.follow(before, "back, "+story)
			require.Equal(t, content, w.content(), story)
			require.Equal(t, w.app.Generation, w.app.Status.ReadyGeneration, "%s\n%v", story, w.app.Status)
			require.True(t, stoppedPods || slices.Equal(pods, w.podNames()), "the way back restarted pods: %s", story)

			routesChecked += w.follow(specOf(t, app, fmt.Sprint(step+2)), "for good, "+story)
		}
	}
	require.Greater(t, routesChecked, 500, "too few apps had routes to show much")
}

func describe(spec berthv1.AppServiceSpec) string {
	text, _ := json.Marshal(berthv1.AppServiceSpec{Ports: spec.Ports, Routes: spec.Routes, Service: spec.Service})
	return string(text)
}

func isSubset(some, all []string) bool { return sets.New(all...).HasAll(some...) }

// specOf gives an app an image of this test's own, and takes away what waits for things that its world lacks.
func specOf(t *testing.T, app *pb.AppService, tag string) berthv1.AppServiceSpec {
	object, err := mirror.Convert(&pb.Intent{AppService: app})
	require.NoError(t, err)
	spec := object.Spec
	spec.Image, spec.DependsOn, spec.PreDeploy, spec.Control = "app:"+tag, nil, nil, berthv1.Control{}
	if spec.Service != nil && spec.Service.Type == corev1.ServiceTypeLoadBalancer {
		spec.Service.Type = corev1.ServiceTypeNodePort
	}
	return spec
}

// follow rolls a spec out as far as it goes, and checks routes and jobs after each pass. It returns how many routes it checked.
func (w *world) follow(spec berthv1.AppServiceSpec, story string) (checked int) {
	works := func(reached []int32) bool { return len(reached) > 0 && !slices.Contains(reached, 0) }
	routes, schedules := w.routed(), w.schedules()
	w.setSpec(spec)
	for range 12 {
		anyPodIsReady := slices.ContainsFunc(w.pods, func(pod corev1.Pod) bool { return snapshot.ReadySince(&pod) != nil })
		for route, reached := range w.routed() {
			if works(routes[route]) && anyPodIsReady {
				checked++
				require.True(w.t, works(reached), "%s reaches %v: %s", route, reached, story)
			}
		}
		for name, cron := range w.schedules() {
			i := slices.IndexFunc(spec.Jobs, func(job berthv1.Job) bool { return "web-"+job.Name == name })
			require.True(w.t, i >= 0 && (w.refused != "" || cron.Schedule == spec.Jobs[i].Schedule), "%s is not in the spec: %s", name, story)
			old, existed := schedules[name]
			require.True(w.t, !existed || old.Schedule == cron.Schedule || cron.StartingDeadlineSeconds != nil, "%s would make up for the past: %s", name, story)
		}
		w.advance()
	}
	return checked
}

func (w *world) provideConfig() {
	w.seen.Configs = map[child.Key]*snapshot.Config{}
	for _, kind := range []string{render.KindSecret, render.KindConfigMap} {
		w.seen.Configs[child.Key{Kind: kind, Name: specgen.Config}] = &snapshot.Config{Keys: []string{specgen.ConfigKey}}
	}
}

func (w *world) schedules() map[string]batchv1.CronJobSpec {
	all := map[string]batchv1.CronJobSpec{}
	for key, object := range w.seen.Objects {
		if cron, ok := object.(*batchv1.CronJob); ok {
			all[key.Name] = cron.Spec
		}
	}
	return all
}

// content digests each object, but for the disks and files that outlast a spec, and a new schedule's deadline.
func (w *world) content() map[child.Key]string {
	all := map[child.Key]string{}
	for key, object := range w.seen.Objects {
		object = child.Clone(object)
		if cron, ok := object.(*batchv1.CronJob); ok {
			cron.Spec.StartingDeadlineSeconds = nil
		}
		// A port that the spec does not name keeps a name such as tcp-80 only for as long as it is live.
		if service, ok := object.(*corev1.Service); ok {
			for i, port := range service.Spec.Ports {
				service.Spec.Ports[i].Name = strings.Replace(port.Name, "tcp-", "port-", 1)
			}
		}
		if !child.IsClaim(object) && key.Kind != child.ConfigMaps.Name() {
			all[key] = child.KindOf(object).Hash(object)
		}
	}
	return all
}
