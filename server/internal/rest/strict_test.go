package rest

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/spec"
	"berth.dev/berth/internal/testkit"
)

func FuzzAnyQueryGetsAShortAnswer(f *testing.F) {
	for _, query := range []string{"validateOnly=true", "a#=1", "updateMask=spec.image,*", "update_mask=%zz", "requestId=%ff", "appService.spec.image=a", "#"} {
		f.Add(query, `{"labels": {"a": null}}`, uint16(1))
		f.Add(query, ``, uint16(5000))
	}
	patch := routes()["PATCH /v1/environments/{environment}/appServices/{app_service_id}"]
	require.NotNil(f, patch.request)
	f.Fuzz(func(t *testing.T, parameter, body string, count uint16) {
		testkit.Watchdog(t)
		var query strings.Builder
		for i := 0; i < int(count) && query.Len() < 64<<10; i++ {
			query.WriteString(strings.ReplaceAll(parameter, "#", strconv.Itoa(i)) + "&")
		}
		request := &http.Request{Method: http.MethodPatch, URL: &url.URL{RawQuery: query.String()}, Header: http.Header{}}
		if err := patch.vet(request, []byte(body), map[string]string{"environment": "dev", "app_service_id": "web"}); err != nil {
			violations, ok := errors.AsType[spec.Violations](err)
			require.True(t, ok, "%v", err)
			require.LessOrEqual(t, len(violations), 100)
			require.Less(t, len(err.Error()), 16<<10)
		}
	})
}
