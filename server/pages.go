package server

import (
	"net/http"

	"berth.dev/berth/server/internal/console"
)

// withPages adds what is served beside the API, outside /v1.
func withPages(api http.Handler, config Config) http.Handler {
	return console.New(api, config.OIDC.LoginIssuers())
}
