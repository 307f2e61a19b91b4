// Command release writes what a release of Berth consists of: an archive for each
// platform, an OCI image, the packaged chart, the packages of the SDK and the
// integrations, and their checksums. Run it from the root of the checkout, as make dist does.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A version must suit Helm, which wants SemVer, and an image's tag, which takes no plus sign.
var versionForm = regexp.MustCompile(`^v(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$`)

type release struct {
	version, out, helm string
	quick              bool
	// packages is a folder of finished files, which join the release as they are.
	packages string
	// work holds the programs, in a folder for each platform.
	work string
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "the version, such as v1.2.3")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	flag.StringVar(&r.helm, "helm", "helm", "the path of Helm")
	flag.StringVar(&r.packages, "packages", "", "a folder of finished packages to include")
	flag.BoolVar(&r.quick, "quick", false, "for tests: reuse what go build has cached, though the programs then hold the checkout's path")
	flag.Parse()
	if err := r.make(context.Background(), flag.Args()); err != nil {
		log.Fatal("release: ", err)
	}
}

func (r *release) make(ctx context.Context, platformNames []string) (err error) {
	if !versionForm.MatchString(r.version) {
		return fmt.Errorf("VERSION is %q, and must be like v1.2.3 or v1.2.3-rc.1", r.version)
	}
	platforms, err := parsePlatforms(platformNames)
	if err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp("", "berth-release"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.work)) }()
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}

	chart, err := r.packageChart(ctx)
	if err != nil {
		return err
	}
	for _, p := range platforms {
		log.Printf("Building Berth %s for %s", r.version, p)
		if err := r.build(ctx, p); err != nil {
			return err
		}
	}
	files, err := r.pack(platforms)
	if err != nil {
		return err
	}
	packages, err := r.copyPackages()
	if err != nil {
		return fmt.Errorf("copy the packages: %w", err)
	}
	return r.writeChecksums(slices.Concat(files, []string{chart}, packages))
}

// copyPackages copies the finished packages into the release, and returns their names.
func (r *release) copyPackages() (names []string, err error) {
	if r.packages == "" {
		return nil, nil
	}
	entries, err := entriesOf(r.packages, 0o644)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := os.WriteFile(filepath.Join(r.out, e.name), e.content, e.mode); err != nil {
			return nil, err
		}
		names = append(names, e.name)
	}
	return names, nil
}

// pack writes the archives and the image of programs that are built, and returns their names.
func (r *release) pack(platforms []platform) (files []string, err error) {
	var linux []platform
	for _, p := range platforms {
		archive, err := r.writeArchive(p)
		if err != nil {
			return nil, fmt.Errorf("write the archive for %s: %w", p, err)
		}
		files = append(files, archive)
		if p.os == "linux" {
			linux = append(linux, p)
		}
	}
	if len(linux) == 0 {
		return files, nil
	}
	image, err := r.writeImage(linux)
	if err != nil {
		return nil, fmt.Errorf("write the image: %w", err)
	}
	return append(files, image), nil
}

func (r *release) packageChart(ctx context.Context) (name string, err error) {
	version := strings.TrimPrefix(r.version, "v")
	return "berth-" + version + ".tgz",
		run(exec.CommandContext(ctx, r.helm, "package", "deploy/chart", "--version", version, "--app-version", r.version, "--destination", r.out))
}

// writeChecksums writes the format that sha256sum --check reads.
func (r *release) writeChecksums(files []string) error {
	var sums []byte
	for _, name := range files {
		content, err := os.ReadFile(filepath.Join(r.out, name))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
		log.Print("Wrote ", filepath.Join(r.out, name))
	}
	return os.WriteFile(filepath.Join(r.out, "checksums.txt"), sums, 0o644)
}

func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
