// Package names formats and parses the API's resource names.
package names

import (
	"strconv"
	"strings"
)

// All stands for every environment where an id is expected.
const All = "-"

// Cluster returns the resource name of a cluster.
func Cluster(id string) string { return "clusters/" + id }

// Environment returns the resource name of an environment.
func Environment(id string) string { return "environments/" + id }

// Token returns the resource name of a token.
func Token(id string) string { return "tokens/" + id }

// Revision returns the resource name of a revision of the app with a name.
func Revision(app string, number int32) string {
	return app + "/revisions/" + strconv.Itoa(int(number))
}

// EnvironmentOf returns the id of the environment that a resource is or is in, if any.
func EnvironmentOf(name string) string {
	if rest, ok := strings.CutPrefix(name, "environments/"); ok {
		id, _, _ := strings.Cut(rest, "/")
		return id
	}
	return ""
}

// ID returns the last segment of a resource name.
func ID(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }

// Route returns the name under which a host and a path prefix are claimed. A
// slash at the end makes no difference to a prefix.
func Route(host, path string) string { return host + strings.TrimSuffix(path, "/") }

// App identifies an app by the ids in its resource name.
type App struct {
	Environment string
	ID          string
}

// ParseApp splits an app's resource name. It checks the form, not the ids.
func ParseApp(name string) (app App, ok bool) {
	parts := strings.Split(name, "/")
	if len(parts) != 4 || parts[0] != "environments" || parts[2] != "appServices" {
		return App{}, false
	}
	return App{Environment: parts[1], ID: parts[3]}, true
}

// String returns the app's resource name.
func (a App) String() string { return Environment(a.Environment) + "/appServices/" + a.ID }

// Webhook identifies a webhook by the ids in its resource name.
type Webhook struct {
	Environment string
	ID          string
}

// String returns the webhook's resource name.
func (w Webhook) String() string { return Environment(w.Environment) + "/webhooks/" + w.ID }

// Delivery returns the resource name of the delivery of an event.
func (w Webhook) Delivery(eventID string) string { return w.String() + "/deliveries/" + eventID }
