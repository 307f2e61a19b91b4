// Package loopback tells addresses that stay on this machine from the rest.
package loopback

import (
	"net"
	"net/url"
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

// IsSecureURL reports whether nobody can read or change a request to a URL on
// the way, because it uses https or stays on this machine.
func IsSecureURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Hostname() != "" && u.User == nil && (u.Scheme == "https" || u.Scheme == "http" && Is(u.Host))
}
