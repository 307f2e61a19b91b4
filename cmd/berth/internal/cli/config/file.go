package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.yaml.in/yaml/v3"
)

// File is the path of a config file. It is empty for a user with no home folder.
type File string

// DefaultFile returns the file in the user's folder for settings.
func DefaultFile() File {
	folder, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return File(filepath.Join(folder, "berth", "config.yaml"))
}

// Load reads the file. A missing one is an empty config.
func (f File) Load() (*Config, error) {
	content, err := ReadSmallFile(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The version goes first, as another one's fields may have other shapes.
	var header struct{ Version int }
	if yaml.Unmarshal(content, &header) == nil && header.Version > version {
		return nil, fmt.Errorf("%s has version %d, and this berth reads version %d; upgrade berth", f, header.Version, version)
	}
	config := new(Config)
	if err := yaml.Unmarshal(content, config); err != nil {
		return nil, fmt.Errorf("%s is damaged; mend or remove it: %w", f, err)
	}
	// Without this, a --config that names some other YAML file would have it rewritten.
	if config.Version == 0 && len(config.Newer)+len(config.Contexts) > 0 {
		return nil, fmt.Errorf(`%s lacks "version: %d"; add that if it is a config file of berth`, f, version)
	}
	if config.Version = version; config.Contexts == nil {
		config.Contexts = map[string]Context{}
	}
	return config, nil
}

// Update reads the file, changes it and writes it back, while no other berth does.
func (f File) Update(ctx context.Context, change func(*Config) error) error {
	if f == "" {
		return errors.New("there is no home folder for the config file; name a file with --config or BERTH_CONFIG")
	}
	path := string(f)
	// A rename would replace a link, such as one into a folder of dotfiles.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", f, err)
	}
	defer lock.Close()

	config, err := f.Load()
	if err != nil {
		return err
	}
	if err := change(config); err != nil {
		return err
	}
	var content bytes.Buffer
	encoder := yaml.NewEncoder(&content)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(config), encoder.Close()); err != nil {
		return err
	}
	return replaceFile(path, content.Bytes())
}

// ReadSmallFile is [os.ReadFile] for a file of settings, which a mistyped path must not make a large one.
func ReadSmallFile(path string) ([]byte, error) {
	const most = 1 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, most+1))
	if len(content) > most {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the right file", path)
	}
	return content, err
}

// replaceFile leaves either the old content or the new, which only its owner can read.
func replaceFile(path string, content []byte) error {
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
