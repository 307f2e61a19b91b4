package store

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/names"
)

// tampered returns text with one byte changed.
func tampered(text string, at uint, flip byte) string {
	b := []byte(text)
	b[at%uint(len(b))] ^= max(flip, 1)
	return string(b)
}

func FuzzParseCursor(f *testing.F) {
	stamp := uuid.MustParse("8f14e45f-ceea-467f-a0e6-1c2b3d4e5f60")
	for _, c := range []cursor{
		{},
		{mark: mark{position: 42, stamp: stamp}},
		{mark: mark{position: 42, stamp: stamp}, listing: true},
		{mark: mark{position: 1 << 40, stamp: stamp}, listing: true, after: names.App{Environment: "dev", ID: "web-1"}},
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
		// The fuzzer would never guess a checksum, so it gets the right one too.
		summed := binary.BigEndian.AppendUint32(body[:len(body):len(body)], crc32.ChecksumIEEE(body))
		for _, text := range []string{string(body), base64.RawURLEncoding.EncodeToString(summed)} {
			c, err := parseCursor(text)
			if err != nil {
				require.ErrorIs(t, err, ErrBadCursor)
				continue
			}
			require.Equal(t, strings.TrimSpace(text), c.String(), "only what a server could have sent is accepted")
			require.Regexp(t, `^[[:graph:]]*$`, c.after.Environment+c.after.ID, "Postgres must be able to take the place")
			_, err = parseCursor(tampered(c.String(), at, flip))
			require.ErrorIs(t, err, ErrBadCursor)
		}
	})
}

func FuzzPageToken(f *testing.F) {
	withKey := func(key string) *Store {
		block, err := aes.NewCipher([]byte(strings.Repeat(key, 32)))
		require.NoError(f, err)
		sealer, err := cipher.NewGCMWithRandomNonce(block)
		require.NoError(f, err)
		return &Store{pageTokens: sealer}
	}
	s, stranger := withKey("a"), withKey("b")
	f.Add("clusters", "eu", uint(0), byte(1))
	f.Add("", "", uint(37), byte(3))
	f.Add(`dev labels.a = "b"`, "dev/web\x00\xff", uint(20), byte(0x80))
	f.Fuzz(func(t *testing.T, list, place string, at uint, flip byte) {
		token := s.sealPageToken(list, place)
		opened, err := s.openPageToken(list, token)
		require.NoError(t, err)
		require.Equal(t, place, opened)

		for _, bad := range []string{
			tampered(token, at, flip), token[:1+at%uint(len(token)-1)], token + "A", "A" + place,
			stranger.sealPageToken(list, place), s.sealPageToken(list+"a", place),
		} {
			_, err := s.openPageToken(list, bad)
			require.ErrorIs(t, err, ErrBadPageToken)
		}
	})
}
