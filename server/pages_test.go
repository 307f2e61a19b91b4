package server_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/gen/openapi"
)

func TestPagesNeedNoToken(t *testing.T) {
	t.Parallel()
	a := serve(t, "the-admin-token")
	require.Equal(t, string(openapi.Document), a.get("/openapi.json").Body)

	for _, path := range []string{"/", "/environments/dev/appServices/web/history", "/login/callback?code=a", "/docs"} {
		page := a.get(path)
		require.Equal(t, http.StatusOK, page.Code, path)
		require.Contains(t, page.Header.Get("Content-Type"), "text/html")
		require.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")

		assets := regexp.MustCompile(`/assets/[\w.]+`).FindAllString(page.Body, -1)
		require.NotEmpty(t, assets)
		for _, asset := range assets {
			first := a.get(asset)
			require.Equal(t, http.StatusOK, first.Code, asset)
			require.Equal(t, http.StatusNotModified, a.call(http.MethodGet, asset, "", "If-None-Match", first.Header.Get("ETag")).Code)
		}
	}
}

func TestPagesHideNoMistakenRoute(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	for _, path := range []string{"/v1", "/v1/nothing", "/v1//clusters", "/assets/nothing.js", "/clusters"} {
		a.get(path).Failed(t, http.StatusNotFound, "NOT_FOUND")
	}
	a.call(http.MethodPut, "/environments/dev/appServices/web", nginx).Failed(t, http.StatusNotFound, "NOT_FOUND")
}

func TestABrowserGetsAPageAtAnyAddress(t *testing.T) {
	t.Parallel()
	a := serve(t, "")
	nonces := map[string]bool{}
	for path, code := range map[string]int{"/clusters": http.StatusOK, "/releases/r1": http.StatusOK, "/nowhere": http.StatusNotFound} {
		page := a.call(http.MethodGet, path, "", "Accept", "text/html,*/*")
		require.Equal(t, code, page.Code, path)
		nonce := regexp.MustCompile(`nonce="(\w+)"`).FindStringSubmatch(page.Body)[1]
		require.Contains(t, page.Header.Get("Content-Security-Policy"), "style-src 'self' 'nonce-"+nonce+"'")
		nonces[nonce] = true
	}
	require.Len(t, nonces, 3)
	a.call(http.MethodGet, "/v1/nothing", "", "Accept", "text/html").Failed(t, http.StatusNotFound, "NOT_FOUND")
}
