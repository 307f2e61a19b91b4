package console

import (
	"net/url"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// securityPolicy lets a page load only Berth's own files, and call only Berth and the issuers.
func securityPolicy(issuers []*pb.LoginIssuer) string {
	connect := "connect-src 'self'"
	for _, issuer := range issuers {
		if u, err := url.Parse(issuer.GetUrl()); err == nil {
			connect += " " + u.Scheme + "://" + u.Host
		}
	}
	return strings.Join([]string{
		"default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'", "font-src 'self'", connect,
		"base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
		// With no policy to make trusted types, a script cannot turn text into markup even by mistake.
		"require-trusted-types-for 'script'", "trusted-types 'none'",
	}, "; ")
}
