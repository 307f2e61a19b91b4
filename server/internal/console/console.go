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
	"slices"
	"strings"
	"time"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/gen/openapi"
)

//go:embed dist
var dist embed.FS

// sections are the first segments of the console's addresses.
var sections = []string{"", "environments", "login", "versions", "releases", "clusters", "tokens", "audit"}

// New returns a handler that serves the pages, and passes any other request to
// next. issuers are those that the console may sign in with.
func New(next http.Handler, issuers []*pb.LoginIssuer) http.Handler {
	policy := newPolicy(issuers)
	console := embedded("console.html").data
	files := map[string]file{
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
		section, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case r.Method != http.MethodGet && r.Method != http.MethodHead, !found && !wantsConsole(r, section):
			next.ServeHTTP(w, r)
		case found:
			policy.apply(w)
			f.serve(w, r)
		default:
			nonce := policy.apply(w)
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			if !slices.Contains(sections, section) {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write(bytes.Replace(console, []byte("NONCE"), []byte(nonce), 1)) // The browser may have left.
		}
	})
}

// wantsConsole tells a person's browser from a program that has left /v1 out of
// a route, and should get the API's error.
func wantsConsole(r *http.Request, section string) bool {
	switch section {
	case "", "environments", "login":
		return true
	case "v1", "assets", "console":
		return false
	}
	return strings.Contains(r.Header.Get("Accept"), "text/html")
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
