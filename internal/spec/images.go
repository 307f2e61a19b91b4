package spec

import (
	"cmp"
	"slices"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// DigestOf returns the digest that an app's main image is bound to, by its name or by a pin, or "".
func DigestOf(app *pb.AppService) string {
	_, named, _ := strings.Cut(app.GetSpec().GetImage(), "@")
	return cmp.Or(named, app.GetPinnedDigest())
}

// TaggedImages returns the fields whose images an app pulls by tag alone. A pin also holds
// for the containers that share the main image.
func TaggedImages(app *pb.AppService) (fields []Path) {
	isTagged := func(image string) bool {
		return !strings.Contains(image, "@") && (image != app.GetSpec().GetImage() || app.GetPinnedDigest() == "")
	}
	if isTagged(app.GetSpec().GetImage()) {
		fields = append(fields, "spec.image")
	}
	for at, container := range OtherContainers(app.GetSpec(), "spec") {
		if isTagged(container.GetImage()) {
			fields = append(fields, at.Field("image"))
		}
	}
	return fields
}

// KeepImages returns body with the images that stored, which may be nil, has for the same
// containers. A container that shares the body's main image goes on sharing it.
func KeepImages(stored, body *pb.AppService) *pb.AppService {
	if stored == nil {
		return body
	}
	kept := WithImage(body, stored.GetSpec().GetImage())
	had := slices.Concat(stored.GetSpec().GetInitContainers(), stored.GetSpec().GetSidecars())
	for _, container := range OtherContainers(kept.GetSpec(), "spec") {
		if i := slices.IndexFunc(had, func(c *pb.Container) bool { return c.GetName() == container.GetName() }); i >= 0 {
			container.Image = had[i].GetImage()
		}
	}
	return kept
}
