package refusal

import (
	"regexp"
	"strings"
)

// runtimePrefix matches what the kubelet and the container runtime put before a cause, one layer at a time.
var runtimePrefix = regexp.MustCompile(`^((` + strings.Join([]string{
	`Back-off pulling image "[^"]*"`, `Failed to pull image "[^"]*"`, `ErrImagePull`, `rpc error: code = \w+ desc =`,
	`failed to (pull and unpack image|resolve reference|resolve image) "[^"]*"`, `failed to (do request|resolve image|copy|authorize)`, `(Head|Get) "[^"]*"`,
	`failed to create (containerd|shim) task`, `OCI runtime create failed`, `(runc|container) create failed`,
	`unable to start container process`, `error during container init`, `Failed to create pod sandbox`,
}, "|") + `)(:? |$))+`)

// Cause returns a message of the kubelet without the runtime's prefixes. It is empty if there is nothing else.
func Cause(message string) string {
	return strings.TrimSuffix(strings.TrimSpace(runtimePrefix.ReplaceAllString(message, "")), ": unknown")
}
