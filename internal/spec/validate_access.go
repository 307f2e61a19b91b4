package spec

import (
	"net/url"
	"strconv"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

func (v *Violations) checkGrant(grant *pb.Grant, at Path) {
	switch reconciler := grant.GetRole() == "reconciler"; {
	case reconciler && grant.GetCluster() == "":
		v.Addf(at.Field("cluster"), "is required for the role reconciler, in place of environment or selector")
	case !reconciler && grant.GetCluster() != "":
		v.Addf(at.Field("cluster"), "goes only with the role reconciler; set environment or selector instead")
	}
}

// checkWebhookURL never repeats the URL, as many receivers keep a secret in theirs.
func (v *Violations) checkWebhookURL(text string, at Path) {
	switch target, err := url.Parse(text); {
	case err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "":
		v.Addf(at, `must be an absolute http or https URL, such as "https://hooks.example.com/berth"`)
	case target.User != nil:
		v.Addf(at, "must not have a user or a password; have the receiver check the signature instead")
	case strings.Contains(text, "#"):
		v.Addf(at, `must not have a fragment; remove it, or write "#" as "%%23"`)
	case strings.Contains(text, " "):
		v.Addf(at, `must not have a space; write it as "%%20"`)
	case target.Port() != "" && !isPortNumber(target.Port()):
		v.Addf(at, "must have a port from 1 to 65535, or none")
	}
}

func isPortNumber(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}
