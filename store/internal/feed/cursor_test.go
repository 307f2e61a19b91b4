package feed

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/names"
	"berth.dev/berth/internal/testkit"
)

func FuzzParseCursor(f *testing.F) {
	stamp := uuid.MustParse("8f14e45f-ceea-467f-a0e6-1c2b3d4e5f60")
	for _, c := range []Cursor{
		{},
		{Mark: Mark{position: 42, stamp: stamp}},
		{Mark: Mark{position: 42, stamp: stamp}, Listing: true},
		{Mark: Mark{position: 1 << 40, stamp: stamp}, Listing: true, After: names.App{Environment: "dev", ID: "web-1"}},
	} {
		parsed, err := parseCursor(c.String())
		require.NoError(f, err)
		require.Equal(f, c, parsed)
		b, err := base64.RawURLEncoding.DecodeString(c.String())
		require.NoError(f, err)
		body := b[:len(b)-crc32.Size]
		f.Add(body, uint(len(c.String())-1), byte(1))
		f.Add(append(body[:markBytes:markBytes], "dev"...), uint(3), byte(2))
	}
	f.Fuzz(func(t *testing.T, body []byte, at uint, flip byte) {
		testkit.Watchdog(t)
		// The fuzzer would never guess a checksum, so it gets the right one too.
		summed := binary.BigEndian.AppendUint32(body[:len(body):len(body)], crc32.ChecksumIEEE(body))
		for _, text := range []string{string(body), base64.RawURLEncoding.EncodeToString(summed)} {
			c, err := parseCursor(text)
			if err != nil {
				require.ErrorIs(t, err, ErrBadCursor)
				continue
			}
			require.Equal(t, strings.TrimSpace(text), c.String(), "only what a server could have sent is accepted")
			require.Regexp(t, `^[[:graph:]]*$`, c.After.Environment+c.After.ID, "Postgres must be able to take the place")
			tampered := []byte(c.String())
			tampered[at%uint(len(tampered))] ^= max(flip, 1)
			_, err = parseCursor(string(tampered))
			require.ErrorIs(t, err, ErrBadCursor)
		}
	})
}
