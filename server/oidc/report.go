package oidc

import (
	"fmt"
	"log/slog"
	"regexp"
	"sync"
)

const (
	emailAdvice  = "match on groups, roles or oid instead; with Entra, adding the optional claim xms_edov to ID tokens also works"
	groupsAdvice = "check groupsClaim and scopes, and that the issuer puts groups in ID tokens; Entra leaves them out for a member of over 200"
)

var entraURL = regexp.MustCompile(`^https://(login\.microsoftonline\.(com|us)|sts\.windows\.net)/`)

// ruleReporter warns, once for each, of rules that need what the issuer does not send.
// Such a rule gives nobody anything, and nothing else would say why.
type ruleReporter struct {
	log      *slog.Logger
	reported sync.Map
}

// checkConfig reports what is known before any token has come.
func (r *ruleReporter) checkConfig(c issuerConfig) {
	for i, rule := range c.rules {
		if rule.needs("email", c.groupsClaim) && entraURL.MatchString(c.url) {
			r.warn(i, "A rule on email cannot match by default, because Entra sends no email_verified", emailAdvice)
		}
	}
}

func (r *ruleReporter) checkToken(c issuerConfig, token claims) {
	for i, rule := range c.rules {
		if rule.needs("email", c.groupsClaim) && token.emailVerified() == "" {
			r.warn(i, "A rule on email cannot match a token that has no email_verified", emailAdvice)
		}
		if rule.groups != nil && token.values(c.groupsClaim) == nil {
			r.warn(i, "A rule on groups cannot match a token that has no claim "+c.groupsClaim, groupsAdvice)
		}
	}
}

func (r *ruleReporter) warn(rule int, message, advice string) {
	if _, repeated := r.reported.LoadOrStore(fmt.Sprint(rule, message), true); !repeated {
		r.log.Warn(message, "rule", fmt.Sprintf("rules[%d]", rule), "advice", advice)
	}
}
