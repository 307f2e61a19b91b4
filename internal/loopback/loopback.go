// Package loopback tells addresses that stay on this machine from the rest.
package loopback

import (
	"net"
	"strings"
)

// Is reports whether a host, with or without a port, is a loopback address or
// localhost. It resolves no names.
func Is(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
