// Package copies keeps the versions of Berth's secrets in the cluster, each as an immutable
// Secret. It fetches one when an app needs it, and tells the server what holds the older ones.
package copies

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/reason"
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/finding"
	"berth.dev/berth/reconciler/internal/render"
	"berth.dev/berth/reconciler/internal/scrub"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;delete

const (
	annotationVersion = "berth.dev/version"
	// patience is how long the server may take to answer.
	patience = 10 * time.Second
)

// Obstacle is a reason why a copy cannot be made until someone acts.
type Obstacle struct{ berthv1.Problem }

func (o *Obstacle) Error() string { return o.Message }

// Keeper makes, counts and erases copies. It is safe for concurrent use.
type Keeper struct {
	client client.Client
	live   client.Reader
	// Outbox has what the server must be told. Whoever holds the stream empties it.
	Outbox   chan *pb.SecretReport
	requests chan *pb.SecretCensusRequest
	making   singleflight.Group

	mu sync.Mutex
	// awaited has the copies that have been asked for and are not yet made.
	awaited map[client.ObjectKey]chan *pb.SecretCopy
}

// New returns a keeper. The client's cache must have the metadata of copies.
func New(cached client.Client, live client.Reader) *Keeper {
	return &Keeper{
		client: cached, live: live, awaited: map[client.ObjectKey]chan *pb.SecretCopy{},
		Outbox: make(chan *pb.SecretReport), requests: make(chan *pb.SecretCensusRequest, 4),
	}
}

// Metadata returns a Secret of which only the metadata is read, so that no value is kept in memory.
func Metadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: render.KindSecret}}
}

// Receive takes a message from the server. It never blocks.
func (k *Keeper) Receive(order *pb.SecretOrder) {
	if request := order.GetCensus(); request != nil {
		select {
		case k.requests <- request:
		default: // The server asks again.
		}
	}
	if answer := order.GetCopy(); answer != nil {
		k.mu.Lock()
		defer k.mu.Unlock()
		select {
		case k.awaited[client.ObjectKey{Namespace: answer.GetNamespace(), Name: answer.GetName()}] <- answer:
		default: // It is too late, and a census may already have said that there is no such copy.
		}
	}
}

func (k *Keeper) tell(ctx context.Context, report *pb.SecretReport) error {
	select {
	case k.Outbox <- report:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Provide makes the copies that an app runs with, or that a task's Job names, unless they exist.
// If the namespace does not, its error satisfies apierrors.IsNotFound.
func (k *Keeper) Provide(ctx context.Context, user client.Object) error {
	for _, name := range heldBy(user) {
		key := client.ObjectKey{Namespace: user.GetNamespace(), Name: name}
		if names.SecretOfCopy(name) == "" || k.client.Get(ctx, key, Metadata()) == nil {
			continue
		}
		if _, err, _ := k.making.Do(key.String(), func() (any, error) { return nil, k.make(ctx, key) }); err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) make(ctx context.Context, key client.ObjectKey) error {
	if err := k.live.Get(ctx, key, Metadata()); !apierrors.IsNotFound(err) {
		return err
	}
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := k.checkName(asking, key); err != nil {
		return err
	}
	answers := make(chan *pb.SecretCopy, 1)
	k.mu.Lock()
	k.awaited[key] = answers
	k.mu.Unlock()
	defer func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.awaited, key)
	}()
	if k.tell(asking, &pb.SecretReport{Wanted: &pb.SecretCopy{Namespace: key.Namespace, Name: key.Name}}) == nil {
		select {
		case answer := <-answers:
			return k.create(ctx, answer)
		case <-asking.Done():
		}
	}
	return fmt.Errorf("the server has not sent the values of secret %s", names.SecretOfCopy(key.Name))
}

// checkName refuses a secret's first copy while someone else's Secret has the secret's id as
// its name. Apps would otherwise lose that Secret's values without anyone having asked for it.
func (k *Keeper) checkName(ctx context.Context, key client.ObjectKey) error {
	id := names.SecretOfCopy(key.Name)
	if err := k.live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: id}, Metadata()); err != nil {
		return client.IgnoreNotFound(err)
	}
	if others, err := k.list(ctx, key.Namespace, client.MatchingLabels{render.LabelSecret: id}); err != nil || len(others) > 0 {
		return err
	}
	if err := k.tell(ctx, &pb.SecretReport{NameTaken: &pb.SecretCopy{Namespace: key.Namespace, Name: key.Name}}); err != nil {
		return err
	}
	return &Obstacle{finding.New(reason.SecretNameTaken,
		"Namespace %s has a Secret named %s that is not Berth's, and Berth has a secret with that id too. The app is left as it is.", key.Namespace, id).Problem}
}

func (k *Keeper) create(ctx context.Context, answer *pb.SecretCopy) error {
	id := names.SecretOfCopy(answer.GetName())
	if answer.GetRefusal() != "" {
		return &Obstacle{finding.New(reason.SecretUnavailable, "The server cannot give out secret %s: %s.", id, answer.GetRefusal()).Problem}
	}
	err := k.client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: answer.GetNamespace(), Name: answer.GetName(),
			Labels: map[string]string{render.LabelSecret: id, render.LabelManagedBy: "berth"},
			Annotations: map[string]string{
				annotationVersion:           fmt.Sprint(answer.GetVersion()),
				berthv1.AnnotationWriteTime: answer.GetWriteTime().AsTime().Format(time.RFC3339Nano),
			},
		},
		Immutable: new(true), Type: corev1.SecretType(answer.GetType()), Data: answer.GetData(),
	})
	// Admission can quote what it refuses, and this error becomes a problem of the app.
	if refused, ok := errors.AsType[*apierrors.StatusError](err); ok {
		refused.ErrStatus.Message = scrub.Text(refused.ErrStatus.Message, slices.Collect(maps.Values(answer.GetData()))...)
	}
	return client.IgnoreAlreadyExists(err)
}

// Read returns a copy with its values, or nil if the cluster has no such copy.
func (k *Keeper) Read(ctx context.Context, key client.ObjectKey) (*pb.SecretCopy, error) {
	var secret corev1.Secret
	if err := k.live.Get(ctx, key, &secret); err != nil || secret.Labels[render.LabelSecret] == "" {
		return nil, client.IgnoreNotFound(err)
	}
	// The server refuses a copy whose annotations were made unreadable.
	version, _ := strconv.ParseInt(secret.Annotations[annotationVersion], 10, 32)
	written, _ := time.Parse(time.RFC3339Nano, secret.Annotations[berthv1.AnnotationWriteTime])
	return &pb.SecretCopy{
		Namespace: key.Namespace, Name: key.Name, Type: string(secret.Type), Data: secret.Data,
		Version: int32(version), WriteTime: timestamppb.New(written),
	}, nil
}

// list returns the names of some of a namespace's copies.
func (k *Keeper) list(ctx context.Context, namespace string, selector client.ListOption) (found []string, err error) {
	secrets := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}}
	err = k.live.List(ctx, &secrets, client.InNamespace(namespace), selector)
	for _, secret := range secrets.Items {
		if names.SecretOfCopy(secret.Name) != "" {
			found = append(found, secret.Name)
		}
	}
	return found, err
}
