// Package drift describes changes made outside Berth that have been put back.
package drift

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	berthv1 "berth.dev/berth/reconciler/api/v1"
)

// Repair returns the record of a repair that has just been made. No fields means
// that the object was made again.
func Repair(kind, name string, fields []string) berthv1.Repair {
	// A stored time is whole seconds, so within one the id gives the order.
	id := uuid.Must(uuid.NewV7())
	return berthv1.Repair{ID: id.String(), Time: metav1.Now(), Object: kind + "/" + name, Fields: fields}
}

// Fields names the paths in which two versions of an object differ, leaving out
// what the API server keeps itself. It never shows values, which may be secret.
func Fields(before, after client.Object) []string {
	const most = 20 // A status must stay small, whatever the edit.
	paths := differences("", writable(before), writable(after))
	return paths[:min(len(paths), most)]
}

func writable(object client.Object) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // API types always convert.
	for _, name := range []string{"apiVersion", "kind", "status"} {
		delete(fields, name)
	}
	metadata, _ := fields["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(name string, _ any) bool {
		return name != "labels" && name != "annotations" && name != "ownerReferences"
	})
	return fields
}

// differences walks two JSON trees.
func differences(path string, a, b any) (paths []string) {
	switch a := a.(type) {
	case map[string]any:
		if b, ok := b.(map[string]any); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				paths = append(paths, differences(path+"."+key, a[key], b[key])...)
			}
			return paths
		}
	case []any:
		if b, ok := b.([]any); ok && len(a) == len(b) {
			for i := range a {
				paths = append(paths, differences(fmt.Sprintf("%s[%d]", path, i), a[i], b[i])...)
			}
			return paths
		}
	}
	if reflect.DeepEqual(a, b) {
		return nil
	}
	return []string{fmt.Sprintf("%.100s", strings.TrimPrefix(path, "."))}
}
