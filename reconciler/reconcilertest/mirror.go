// Package reconcilertest is for Berth's own tests outside the reconciler.
package reconcilertest

import "berth.dev/berth/reconciler/internal/mirror"

// Mirror returns the custom resource that a reconciler writes for an intent.
var Mirror = mirror.Convert
