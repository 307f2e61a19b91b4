package importer

import (
	"slices"

	"berth.dev/berth/internal/yamltree"
)

// Directives of a strategic merge patch.
const (
	patchDirective = "$patch"
	orderDirective = "$setElementOrder/"
)

// mergeKeys has the lists whose items can be patched one by one, and the field that names an item.
var mergeKeys = map[string]string{"volumes": "name", "env": "name", "volumeMounts": "mountPath"}

// target is where the fields of a pod or of a container go.
type target struct {
	// fields are those of the app at path.
	fields tree
	path   string
	patch  tree
}

// carryField puts source[key] in the app's field of a name. If there is no such
// field, or it has refused the value, that goes into the patch. Items of a list
// whose names are in elsewhere are carried already.
func (d *draft) carryField(to target, name, key string, source tree, at place, elsewhere ...string) {
	at = at.field(key)
	switch items, refusal := source.list(key), d.refusal(at); {
	case name == "":
		to.patch[key] = source[key]
		d.notes.add(Patched, at, "a spec has no such field")
	case refusal != "":
		to.patch[key] = source[key]
		d.notes.add(Patched, at, "%s", refusal)
	case mergeKeys[key] != "" && areDistinct(items, mergeKeys[key]):
		d.carryItems(to, key, items, at, elsewhere)
	default:
		to.fields[name] = source[key]
		d.trace(to.path+"."+name, at)
	}
}

func (d *draft) carryItems(to target, key string, items []tree, at place, elsewhere []string) {
	// A patch's new items come first, unless it says otherwise.
	reordered := false
	for i, item := range items {
		switch refusal := d.refusal(at.index(i)); {
		case slices.Contains(elsewhere, item.text("name")):
		case refusal == "":
			d.trace(yamltree.IndexPath(to.path+"."+key, to.fields.add(key, item)), at.index(i))
		default:
			if key == "volumeMounts" && d.isPatchedVolume(item.text("name")) {
				refusal = "its volume is there"
			}
			reordered = to.patch.add(key, item) != i || reordered
			d.notes.add(Patched, at.index(i), "%s", refusal)
		}
	}
	if reordered {
		to.patch[orderDirective+key] = orderOf(items, mergeKeys[key])
	}
}

func (d *draft) isPatchedVolume(name string) bool {
	at := d.deployment.at(podPath + ".volumes")
	i := slices.IndexFunc(d.deployment.fields.list(at.path), func(volume tree) bool { return volume["name"] == name })
	return d.refusal(at.index(i)) != ""
}

// areDistinct reports whether a patch could tell the items apart.
func areDistinct(items []tree, mergeKey string) bool {
	seen := map[string]bool{"": true}
	for _, item := range items {
		if seen[item.text(mergeKey)] {
			return false
		}
		seen[item.text(mergeKey)] = true
	}
	return true
}

func orderOf(items []tree, mergeKey string) (order []any) {
	for _, item := range items {
		order = append(order, tree{mergeKey: item[mergeKey]})
	}
	return order
}

// replacing returns the patch that makes a list hold just these items.
func replacing(items []any) []any { return append([]any{tree{patchDirective: "replace"}}, items...) }
