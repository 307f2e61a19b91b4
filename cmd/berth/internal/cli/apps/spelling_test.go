package apps

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASlipIsANearMissAndAFamilyOfAppsIsNot(t *testing.T) {
	for pair, want := range map[string]bool{
		"apii api": true, "ap api": true, "aip api": true, "wev web": true, "bd db": true, "dbb db": true,
		"myapp my-app": true, "shop-wrker shop-worker": true, "payment payments": true,

		"api api": false, "a b": false, "db mq": false, "api web": false, "api api-v2": false, "web web2": false,
		"pr-41 pr-42": false, "pr-12 pr-21": false, "shard-a shard-b": false, "web-us web-uk": false, "eu-web es-web": false,
	} {
		a, b, _ := strings.Cut(pair, " ")
		assert.Equal(t, want, isNearMiss(a, b), pair)
		assert.Equal(t, want, isNearMiss(b, a), pair)
	}
}
