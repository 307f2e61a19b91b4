// Command load sends requests from inside a cluster, for a test that cannot reach its Services.
package main

import (
	"log"
	"net/http"

	"berth.dev/berth/test/node/internal/traffic"
)

func main() { log.Fatal(http.ListenAndServe(":8080", traffic.Handler())) }
