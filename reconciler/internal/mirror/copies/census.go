package copies

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const maxHolders = 100

// Start answers requests for a census until ctx ends.
func (k *Keeper) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case request := <-k.requests:
			k.answer(ctx, request)
		}
	}
}

func (k *Keeper) answer(ctx context.Context, request *pb.SecretCensusRequest) {
	counting, cancel := context.WithTimeout(ctx, 45*time.Second)
	defer cancel()
	census := &pb.SecretCensus{Namespace: request.GetNamespace(), Mark: request.GetMark()}
	var err error
	if census.Remnants, err = k.take(counting, request); err != nil {
		census.Error = refusal.Shorten(err.Error())
	}
	telling, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = k.tell(telling, &pb.SecretReport{Census: census}) // With no stream, the next one asks again.
}

// take erases what it may, and returns what is left.
func (k *Keeper) take(ctx context.Context, request *pb.SecretCensusRequest) ([]*pb.SecretRemnant, error) {
	found, err := k.count(ctx, request)
	if err != nil {
		return nil, err
	}
	erased := false
	for _, name := range request.GetErase() {
		if remnant := found.remnants[name]; remnant != nil && len(remnant.GetHolders()) == 0 {
			secret := Metadata()
			secret.Namespace, secret.Name, erased = request.GetNamespace(), name, true
			if err := client.IgnoreNotFound(k.client.Delete(ctx, secret)); err != nil {
				return nil, fmt.Errorf("erase Secret %s: %w", name, err)
			}
		}
	}
	if erased {
		// A pod may have started with one between the count and its end.
		if found, err = k.count(ctx, request); err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(found.remnants), func(a, b *pb.SecretRemnant) int { return cmp.Compare(a.GetName(), b.GetName()) }), nil
}

// tally is a count that is under way.
type tally struct {
	present  []string
	remnants map[string]*pb.SecretRemnant
}

// count reads from the API server and never from a cache. It looks at copies before pods: if
// a copy is not there, every pod that was ever given its values is older than the list of pods.
func (k *Keeper) count(ctx context.Context, request *pb.SecretCensusRequest) (tally, error) {
	t, namespace := tally{present: request.GetPresent(), remnants: map[string]*pb.SecretRemnant{}}, request.GetNamespace()
	k.mu.Lock()
	for key := range k.awaited {
		if key.Namespace == namespace {
			t.note(key.Name)
		}
	}
	k.mu.Unlock()
	existing, err := k.list(ctx, namespace, client.HasLabels{render.LabelSecret})
	if err != nil {
		return t, fmt.Errorf("list Secrets: %w", err)
	}
	for _, name := range existing {
		t.note(name)
	}
	if err := k.search(ctx, t, namespace, "Pod", new(corev1.PodList)); err != nil {
		return t, err
	}
	// The rest only keep a copy from being erased too early, so they are spared while pods hold every one.
	// Each kind comes before those that it makes, so that no use can pass from one to the next unseen.
	for _, each := range []struct {
		kind string
		list client.ObjectList
	}{
		{berthv1.Kind, new(berthv1.AppServiceList)},
		{"Ingress", new(networkingv1.IngressList)},
		{"Deployment", new(appsv1.DeploymentList)},
		{"ReplicaSet", new(appsv1.ReplicaSetList)},
		{"CronJob", new(batchv1.CronJobList)},
		{"Job", new(batchv1.JobList)},
		{"Pod", new(corev1.PodList)},
	} {
		if t.isAllHeld() {
			break
		}
		if err := k.search(ctx, t, namespace, each.kind, each.list); err != nil {
			return t, err
		}
	}
	return t, nil
}

// search adds the holders of one kind to a tally, a page at a time.
func (k *Keeper) search(ctx context.Context, t tally, namespace, kind string, blank client.ObjectList) error {
	for next := ""; ; {
		page := blank.DeepCopyObject().(client.ObjectList)
		if err := k.live.List(ctx, page, client.InNamespace(namespace), client.Limit(500), client.Continue(next)); err != nil {
			return fmt.Errorf("list the kind %s: %w", kind, err)
		}
		err := meta.EachListItem(page, func(item runtime.Object) error {
			t.addHolder(kind, item.(client.Object))
			return nil
		})
		if next = page.GetContinue(); err != nil || next == "" {
			return err
		}
	}
}

// note returns the remnant with a name, or nil if that is no older version.
func (t tally) note(name string) *pb.SecretRemnant {
	if t.remnants[name] == nil && names.SecretOfCopy(name) != "" && !slices.Contains(t.present, name) {
		t.remnants[name] = &pb.SecretRemnant{Name: name}
	}
	return t.remnants[name]
}

func (t tally) addHolder(kind string, object client.Object) {
	holder := &pb.SecretRemnant_Holder{App: render.AppOf(object), Object: kind + "/" + object.GetName()}
	isKnown := func(other *pb.SecretRemnant_Holder) bool {
		return other.GetObject() == holder.GetObject() || holder.GetApp() != "" && other.GetApp() == holder.GetApp()
	}
	for _, name := range heldBy(object) {
		if remnant := t.note(name); remnant != nil && len(remnant.GetHolders()) < maxHolders && !slices.ContainsFunc(remnant.GetHolders(), isKnown) {
			remnant.Holders = append(remnant.Holders, holder)
		}
	}
}

func (t tally) isAllHeld() bool {
	for _, remnant := range t.remnants {
		if len(remnant.GetHolders()) == 0 {
			return false
		}
	}
	return true
}

// heldBy returns the Secrets that an object has been given, or may yet give to a pod.
// A pod that is stopping still holds them.
func heldBy(object client.Object) (secrets []string) {
	switch object := object.(type) {
	case *berthv1.AppService:
		return slices.Sorted(maps.Values(object.Spec.Control.Secrets))
	case *corev1.Pod:
		if snapshot.HasEnded(object) {
			return nil
		}
	case *appsv1.ReplicaSet:
		if ptr.Deref(object.Spec.Replicas, 1) == 0 && object.Status.ObservedGeneration >= object.Generation {
			return nil
		}
	case *batchv1.Job:
		if snapshot.RunEnd(object) != nil {
			return nil
		}
	}
	for _, name := range render.SecretNames(object) {
		secrets = append(secrets, *name)
	}
	return secrets
}
