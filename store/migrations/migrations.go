// Package migrations holds the database's schema.
package migrations

import "embed"

// Files has every migration. One that has been released is never edited.
//
//go:embed *.sql
var Files embed.FS
