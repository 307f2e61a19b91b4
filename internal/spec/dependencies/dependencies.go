// Package dependencies orders apps by spec.dependsOn.
package dependencies

import (
	"path"

	pb "berth.dev/berth/gen/berth/v1"
)

// First orders items so that each app comes after those that it depends on, and is otherwise stable.
// A cluster that heard of them the other way round would take a dependency's old generation for ready.
// describe returns an item's resource name and its dependencies.
func First[T any](items []T, describe func(T) (name string, dependsOn []*pb.Dependency)) (ordered []T) {
	type entry struct {
		item      T
		dependsOn []*pb.Dependency
	}
	waiting, given := map[string]entry{}, make([]string, len(items))
	for i, item := range items {
		name, dependsOn := describe(item)
		waiting[name], given[i] = entry{item, dependsOn}, name
	}
	var place func(name string)
	place = func(name string) {
		next, ok := waiting[name]
		if !ok {
			return
		}
		delete(waiting, name)
		for _, dependency := range next.dependsOn {
			place(path.Dir(name) + "/" + dependency.GetAppService())
		}
		ordered = append(ordered, next.item)
	}
	for _, name := range given {
		place(name)
	}
	return ordered
}
