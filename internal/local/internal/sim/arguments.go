package sim

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// expandArguments replaces a first argument such as $(MODE) by the Secret's value that the
// variable has, so that a value can name a fault. A write of the pod's status ignores the change.
func (k *kubelet) expandArguments(ctx context.Context, pod *corev1.Pod) error {
	for _, c := range pod.Spec.Containers {
		i := slices.IndexFunc(c.Env, func(variable corev1.EnvVar) bool {
			return len(c.Args) > 0 && c.Args[0] == "$("+variable.Name+")" && variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil
		})
		if i < 0 {
			continue
		}
		ref := c.Env[i].ValueFrom.SecretKeyRef
		switch secret, err := k.client.CoreV1().Secrets(pod.Namespace).Get(ctx, ref.Name, metav1.GetOptions{}); {
		case err == nil:
			c.Args[0] = string(secret.Data[ref.Key])
		case !apierrors.IsNotFound(err):
			return err
		}
	}
	return nil
}
