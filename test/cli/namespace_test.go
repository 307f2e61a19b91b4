package cli

import (
	"context"
	"fmt"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// controlNamespace is "namespace show NAME", which prints its labels or that it is deleted, or
// "namespace label NAME LABELS", which gives it exactly those labels.
func (s *stack) controlNamespace(ts *testscript.TestScript, _ bool, args []string) {
	namespaces := s.kube.CoreV1().Namespaces()
	if args[0] == "label" {
		set, err := labels.ConvertSelectorToLabelsMap(args[2])
		ts.Check(err)
		_, err = namespaces.Update(context.Background(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: args[1], Labels: set}}, metav1.UpdateOptions{})
		ts.Check(err)
		return
	}
	found, err := namespaces.Get(context.Background(), args[1], metav1.GetOptions{})
	if apierrors.IsNotFound(err) || found.DeletionTimestamp != nil {
		fmt.Fprintln(ts.Stdout(), "deleted")
		return
	}
	ts.Check(err)
	fmt.Fprintln(ts.Stdout(), labels.FormatLabels(found.Labels))
}
