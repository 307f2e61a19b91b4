package lifecycle

import (
	"cmp"
	"regexp"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// validDigest guards what a cluster reports, since that becomes part of an image's name in other clusters.
var validDigest = regexp.MustCompile(`^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$`)

// runningDigest names the bytes of an app's present rollout, if those are known.
func runningDigest(app *pb.AppService) string {
	return cmp.Or(app.GetPinnedDigest(), app.GetStatus().GetImageDigest())
}

// pin returns the pinnedDigest that makes an image run as a digest. One that names its own needs none.
func pin(image, digest string) string {
	if strings.Contains(image, "@") {
		return ""
	}
	return digest
}

// knownToDiffer is false if either digest is unknown.
func knownToDiffer(a, b string) bool { return a != "" && b != "" && a != b }

// changesPin reports whether a pin would make an app run bytes that it is not known to run.
func changesPin(app *pb.AppService, pinned string) bool {
	return pinned != "" && pinned != runningDigest(app)
}
