package admin

import (
	"net/netip"
	"net/url"

	"berth.dev/berth/cmd/berth/internal/cli/output"
	"berth.dev/berth/internal/loopback"
)

// warnOfInternalAddress goes by the URL alone: only the server knows where a name leads, and what is allowed.
func warnOfInternalAddress(printer *output.Printer, target string) {
	parsed, err := url.Parse(target)
	if err != nil {
		return
	}
	host := parsed.Hostname()
	ip, err := netip.ParseAddr(host)
	if loopback.Is(host) || err == nil && (ip.IsPrivate() || !ip.IsGlobalUnicast()) {
		printer.Warnf("%s is an internal address; deliveries are refused unless the operator allows its network with --webhook-allowed-networks.", host)
	}
}
