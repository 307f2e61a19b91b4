package store

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strings"

	"github.com/google/uuid"

	"berth.dev/berth/internal/names"
)

// mark names one row of the feed.
type mark struct {
	position int64
	stamp    uuid.UUID
}

// cursor is a watcher's place.
type cursor struct {
	// mark is the last row of the feed that the watcher has dealt with.
	mark
	// listing says that the present state is still being sent, and after how far it has come.
	listing bool
	after   names.App
}

// The encoding is form, position, stamp, a listing's place, and a checksum that
// tells a mangled cursor from an expired one.
const (
	formFeed    = 1
	formListing = 2
	markBytes   = 1 + 8 + 16
)

func (c cursor) String() string {
	b := make([]byte, 1, 64)
	b[0] = formFeed
	b = append(binary.BigEndian.AppendUint64(b, uint64(c.position)), c.stamp[:]...)
	if c.listing {
		b[0] = formListing
		b = append(b, c.after.Environment+"/"+c.after.ID...)
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)))
}

func parseCursor(text string) (cursor, error) {
	b, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(b) < markBytes+crc32.Size {
		return cursor{}, ErrBadCursor
	}
	place := string(b[markBytes : len(b)-crc32.Size])
	c := cursor{listing: b[0] == formListing}
	c.position, c.stamp = int64(binary.BigEndian.Uint64(b[1:])), uuid.UUID(b[9:markBytes])
	c.after.Environment, c.after.ID, _ = strings.Cut(place, "/")
	// Encoding it again checks the form and the checksum, and bits that decoding ignores.
	if c.String() != strings.TrimSpace(text) || strings.ContainsFunc(place, func(r rune) bool { return r < '-' || r > 'z' }) {
		return cursor{}, ErrBadCursor
	}
	return c, nil
}
