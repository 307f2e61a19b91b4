// Package reconcilertest is for Berth's own tests outside the reconciler.
package reconcilertest

import (
	"berth.dev/berth/reconciler/internal/mirror"
	"berth.dev/berth/reconciler/internal/render"
)

// Mirror returns the custom resource that a reconciler writes for an intent.
var Mirror = mirror.Convert

// Render returns the objects that a new app gets.
var Render = render.Objects
