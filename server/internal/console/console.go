// Package console serves what people open in a browser: the console, and the
// API's reference and description. The sources of the pages are in /console.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/gen/openapi"
)

//go:embed dist
var dist embed.FS

// New returns a handler that serves the pages, and passes any other request to
// next. issuers are those that the console may sign in with.
func New(next http.Handler, issuers []*pb.LoginIssuer) http.Handler {
	policy := securityPolicy(issuers)
	console := embedded("console.html")
	files := map[string]file{
		"/": console, "/environments": console, "/login/callback": console,
		"/docs": embedded("reference.html"), "/docs/": embedded("reference.html"),
		"/openapi.json": newFile("openapi.json", openapi.Document),
	}
	assets, _ := fs.ReadDir(dist, "dist/assets") // It is embedded.
	for _, asset := range assets {
		files["/assets/"+asset.Name()] = embedded("assets/" + asset.Name())
	}
	// Not a ServeMux, which would redirect the API's odd paths instead of letting it refuse them.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f, found := files[r.URL.Path]
		if strings.HasPrefix(r.URL.Path, "/environments/") {
			f, found = console, true
		}
		if !found || r.Method != http.MethodGet && r.Method != http.MethodHead {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		f.serve(w, r)
	})
}

type file struct {
	name, etag string
	data       []byte
}

func embedded(name string) file {
	data, err := dist.ReadFile("dist/" + name)
	if err != nil {
		panic(err) // Every test of the server would find it.
	}
	return newFile(name, data)
}

func newFile(name string, data []byte) file {
	return file{name, fmt.Sprintf(`"%.12x"`, sha256.Sum256(data)), data}
}

func (f file) serve(w http.ResponseWriter, r *http.Request) {
	// Names stay the same across releases, so a browser must always ask.
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", f.etag)
	http.ServeContent(w, r, f.name, time.Time{}, bytes.NewReader(f.data))
}
