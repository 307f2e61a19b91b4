// Package keyring encrypts with the keys in a file, which the database never sees.
// It uses AES-256-GCM with a random nonce. Each result begins with the id of its key.
package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"
)

// ErrNoKey is wrapped by every failure that the right key would prevent.
var ErrNoKey = errors.New("the key for secrets is missing")

const (
	keyBytes = 32
	// IDBytes is the length of an [ID].
	IDBytes = 8
)

// ID tells keys apart, and says nothing of their bytes.
type ID [IDBytes]byte

// IDOf returns the id of the key that something was sealed with.
func IDOf(sealed []byte) (id ID) {
	copy(id[:], sealed)
	return id
}

// Generate returns a new key, as a line of a key file.
func Generate() string {
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // It never fails.
	return base64.StdEncoding.EncodeToString(key) + "\n"
}

// Ring has the keys of one file. It reads the file again whenever it lacks a key, so a
// server needs no restart for a new one. A nil Ring has no keys. It is safe for concurrent use.
type Ring struct {
	path string

	mu     sync.Mutex
	keys   map[ID]cipher.AEAD
	newest ID
}

// Load reads a file with one key on each line, the newest last. A file that does
// not exist has no keys yet, so that a lost key takes no server down.
func Load(path string) (*Ring, error) {
	r := &Ring{path: path, keys: map[ID]cipher.AEAD{}}
	return r, r.read()
}

func (r *Ring) read() error {
	data, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	keys, newest := map[ID]cipher.AEAD{}, r.newest
	for n, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := base64.StdEncoding.DecodeString(line)
		if err != nil || len(key) < keyBytes {
			return fmt.Errorf("line %d of %s is not a key; make one with openssl rand -base64 32", n+1, r.path)
		}
		var sealer cipher.AEAD
		if newest, sealer, err = derive(key); err != nil {
			return err
		}
		keys[newest] = sealer
	}
	maps.Copy(r.keys, keys)
	r.newest = newest
	return nil
}

func derive(key []byte) (ID, cipher.AEAD, error) {
	derived, err := hkdf.Key(sha256.New, key, nil, "berth secrets", IDBytes+keyBytes)
	if err != nil {
		return ID{}, nil, err
	}
	block, err := aes.NewCipher(derived[IDBytes:])
	if err != nil {
		return ID{}, nil, err
	}
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return IDOf(derived), sealer, err
}

var errEmpty = fmt.Errorf("%w: this server has none; ask its operators to set --secret-key-file", ErrNoKey)

// Newest returns the id of the file's last key.
func (r *Ring) Newest() (ID, error) {
	if r == nil {
		return ID{}, errEmpty
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.read(); err != nil {
		return ID{}, fmt.Errorf("%w: %w", ErrNoKey, err)
	}
	if len(r.keys) == 0 {
		return ID{}, errEmpty
	}
	return r.newest, nil
}

// IDs returns the ids of all keys.
func (r *Ring) IDs() [][]byte {
	ids := [][]byte{}
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		for id := range r.keys {
			ids = append(ids, id[:])
		}
	}
	return ids
}

func (r *Ring) key(id ID) (cipher.AEAD, error) {
	if r == nil {
		return nil, errEmpty
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.keys[id] == nil {
		if err := r.read(); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNoKey, err)
		}
	}
	if r.keys[id] == nil {
		return nil, fmt.Errorf("%w: the database was encrypted with key %x, which --secret-key-file does not have; "+
			"ask the server's operators to put that key back", ErrNoKey, id)
	}
	return r.keys[id], nil
}

// Seal encrypts plain with a key. The result opens only with the same binding.
func (r *Ring) Seal(id ID, plain []byte, binding string) ([]byte, error) {
	key, err := r.key(id)
	if err != nil {
		return nil, err
	}
	return key.Seal(id[:], nil, plain, []byte(binding)), nil
}

// Open decrypts what [Ring.Seal] returned.
func (r *Ring) Open(sealed []byte, binding string) ([]byte, error) {
	key, err := r.key(IDOf(sealed))
	if err != nil {
		return nil, err
	}
	plain, err := key.Open(nil, nil, sealed[min(IDBytes, len(sealed)):], []byte(binding))
	if err != nil {
		return nil, fmt.Errorf("%w: the stored value of %s is damaged, or belongs elsewhere; set it again", ErrNoKey, binding)
	}
	return plain, nil
}
