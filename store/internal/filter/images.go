package filter

import (
	"slices"
	"strings"

	"github.com/distribution/reference"

	pb "berth.dev/berth/gen/berth/v1"
)

// runningNames returns every full name of the images that an app runs: each one's
// repository alone, with its tag, with its digest, and with both.
func runningNames(app *pb.AppService) (all []string) {
	images := app.GetStatus().GetImages()
	if main, digest := app.GetSpec().GetImage(), app.GetStatus().GetImageDigest(); digest != "" && slices.Contains(images, main) && !strings.Contains(main, "@") {
		images = append(slices.Clone(images), main+"@"+digest)
	}
	for _, image := range images {
		named, err := reference.ParseNormalizedNamed(image)
		if err != nil {
			continue
		}
		named = reference.TagNameOnly(named)
		all = append(all, named.Name(), named.String())
		if tagged, ok := named.(reference.Tagged); ok {
			all = append(all, named.Name()+":"+tagged.Tag())
		}
		if pinned, ok := named.(reference.Digested); ok {
			all = append(all, named.Name()+"@"+pinned.Digest().String())
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// runs matches by full name, so nginx:1.27 finds docker.io/library/nginx:1.27 and the other way round.
func runs(image string) Filter {
	// A wildcard is no part of a name, so it is spelled as letters while the name is completed.
	const star = "xwildcardx"
	if named, err := reference.ParseNormalizedNamed(strings.ReplaceAll(image, "*", star)); err == nil && !strings.HasPrefix(image, "*") {
		image = strings.ReplaceAll(named.String(), star, "*")
	}
	want := newPattern(image)
	return leaf(func(facts Facts) bool { return slices.ContainsFunc(facts.Running, want.regexp.MatchString) },
		"exists (select from jsonb_array_elements_text(running) as name where name like %s)", want.like)
}
