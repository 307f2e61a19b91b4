package oidc

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	pb "berth.dev/berth/gen/berth/v1"
)

// Rules describes every issuer's rules. Berth keeps no list of people, so a rule stands for all who meet it.
func (v *Verifier) Rules() (holders []*pb.Holder) {
	for _, issuer := range v.trusted() {
		for i, r := range issuer.rules {
			var conditions []string
			if r.groups != nil {
				conditions = append(conditions, "group "+strings.Join(r.groups, " or "))
			}
			for _, claim := range slices.Sorted(maps.Keys(r.claims)) {
				conditions = append(conditions, claim+"="+r.claims[claim])
			}
			holders = append(holders, &pb.Holder{
				Name: fmt.Sprintf("issuers/%s/rules/%d", issuer.name, i), DisplayName: strings.Join(conditions, ", "), Grants: r.grants,
			})
		}
	}
	return holders
}
