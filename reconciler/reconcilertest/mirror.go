// Package reconcilertest is for Berth's own tests outside the reconciler.
package reconcilertest

import (
	berthv1 "berth.dev/berth/reconciler/api/v1"
	"berth.dev/berth/reconciler/internal/child"
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/render"
)

// Mirror returns the custom resource that a reconciler writes for an intent.
var Mirror = mirror.Convert

// Render returns the objects that a new app gets.
func Render(app *berthv1.AppService) ([]child.Object, error) {
	objects, err := render.Objects(app)
	render.DefaultOptions(app).AddTo(app, objects...)
	return objects, err
}
