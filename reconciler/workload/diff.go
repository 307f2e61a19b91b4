package workload

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// changedFields names the fields outside metadata and status in which two
// versions of an object differ. It never shows values, which may be secret.
func changedFields(before, after client.Object) string {
	content := func(object client.Object) map[string]any {
		fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // API types always convert.
		for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
			delete(fields, name)
		}
		return fields
	}
	const most = 8 // An event's note holds 1 KiB.
	paths := differences("", content(before), content(after))
	if len(paths) > most {
		paths = append(paths[:most], "more")
	}
	return strings.Join(paths, ", ")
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
