package names

import "strings"

// Task returns the resource name of a task of the app with a name.
func Task(app, id string) string { return app + "/tasks/" + id }

// ParseTask splits a task's resource name. It checks the form, not the ids.
func ParseTask(name string) (app App, id string, ok bool) {
	app, ok = ParseApp(strings.TrimSuffix(name, "/tasks/"+ID(name)))
	if !ok || Task(app.String(), ID(name)) != name {
		return App{}, "", false
	}
	return app, ID(name), true
}
