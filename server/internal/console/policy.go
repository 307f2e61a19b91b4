package console

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// policy is a content security policy that lets a page load only Berth's own
// files, and call only Berth and the issuers. It ends where its nonce goes.
type policy string

func newPolicy(issuers []*pb.LoginIssuer) policy {
	connect := "connect-src 'self'"
	for _, issuer := range issuers {
		if u, err := url.Parse(issuer.GetUrl()); err == nil {
			connect += " " + u.Scheme + "://" + u.Host
		}
	}
	return policy(strings.Join([]string{
		"default-src 'none'", "script-src 'self'", "img-src 'self'", "font-src 'self'", connect,
		"base-uri 'none'", "form-action 'none'", "frame-ancestors 'none'",
		// With no policy to make trusted types, a script cannot turn text into markup even by mistake.
		"require-trusted-types-for 'script'", "trusted-types 'none'",
		// The terminal colours text by attribute. It and the editor write style sheets, which need the nonce.
		"style-src-attr 'unsafe-inline'", "style-src 'self'",
	}, "; "))
}

// apply sets the security headers of a response, and returns its nonce.
func (p policy) apply(w http.ResponseWriter) string {
	nonce := rand.Text()
	w.Header().Set("Content-Security-Policy", string(p)+" 'nonce-"+nonce+"'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	return nonce
}
