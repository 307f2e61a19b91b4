// Command pack builds the provider, and writes one archive for each platform under
// the name that Terraform and OpenTofu look for. Run it in the provider's folder.
//
//	pack [-quick] VERSION FOLDER OS/ARCH...
package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const program = "terraform-provider-berth"

func main() {
	log.SetFlags(0)
	quick := flag.Bool("quick", false, "for tests: reuse what go build has cached")
	if flag.Parse(); flag.NArg() < 3 {
		log.Fatal("usage: pack [-quick] VERSION FOLDER OS/ARCH...")
	}
	for _, platform := range flag.Args()[2:] {
		if err := pack(context.Background(), flag.Arg(0), flag.Arg(1), platform, *quick); err != nil {
			log.Fatalf("pack the provider for %s: %v", platform, err)
		}
	}
}

func pack(ctx context.Context, version, folder, platform string, quick bool) error {
	system, arch, _ := strings.Cut(platform, "/")
	name := program + "_" + version
	if system == "windows" {
		name += ".exe"
	}
	built := filepath.Join(folder, name)
	defer os.Remove(built)

	build := exec.CommandContext(ctx, "go", "build", "-o", built, "-ldflags", "-s -w -X berth.dev/berth/internal/version.release="+version)
	build.Env, build.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch), os.Stderr
	if !quick {
		// The bytes must depend neither on this machine's C library nor on where the checkout is.
		build.Env, build.Args = append(build.Env, "CGO_ENABLED=0"), append(build.Args, "-trimpath")
	}
	if err := build.Run(); err != nil {
		return err
	}
	archive, err := zipped(built)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s_%s_%s_%s.zip", program, strings.TrimPrefix(version, "v"), system, arch)), archive, 0o644)
}

func zipped(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// With a fixed date, the same source gives the same checksum in users' lock files.
	header := &zip.FileHeader{Name: filepath.Base(path), Method: zip.Deflate, Modified: time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(0o755)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	file, err := archive.CreateHeader(header)
	if err == nil {
		_, err = file.Write(content)
	}
	err = errors.Join(err, archive.Close())
	return packed.Bytes(), err
}
