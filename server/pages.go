package server

import "net/http"

// withPages adds what is served beside the API, outside /v1.
func withPages(api http.Handler, _ Config) http.Handler { return api }
