package ports

import (
	"fmt"
	"strings"
)

// DefaultName is the name on the Service of a port that the spec gives none. Istio
// reads a protocol from a name such as tcp-80 or http, so this one begins with none.
func DefaultName(number int32, protocol string) string {
	if protocol == "" || protocol == "TCP" {
		return fmt.Sprintf("port-%d", number)
	}
	return fmt.Sprintf("port-%d-%s", number, strings.ToLower(protocol))
}
