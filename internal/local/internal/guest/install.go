package guest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"berth.dev/berth/internal/local/internal/install"
	"berth.dev/berth/internal/local/internal/kubebin"
	"berth.dev/berth/internal/local/internal/process"
)

// recipe is part of the cached disk's name. Raise it with any change to what goes on the disk.
const recipe = "1"

const qemu = "qemu-system-x86_64"

// hostPackages has the Debian package of each program that the host needs.
var hostPackages = map[string]string{
	qemu: "qemu-system-x86", "debootstrap": "debootstrap", "mke2fs": "e2fsprogs", "ip": "iproute2", "unshare": "util-linux",
}

const guestPackages = "linux-image-cloud-amd64,kmod,procps,iproute2,iptables,conntrack,containerd,runc,containernetworking-plugins,busybox-static"

// bootScript is all that the disk knows of a run. The rest comes from a second disk, which is a tar file.
const bootScript = "#!/bin/sh\nmkdir /node && tar -xf /dev/vdb -C /node && exec sh /node/start\n"

// Image is a folder with the guest's kernel and disk.
type Image string

func (i Image) file(name string) string { return filepath.Join(string(i), name) }

// Ensure returns the guest's image, first installing and building whatever is missing.
func Ensure(ctx context.Context, log *slog.Logger) (Image, error) {
	if err := checkMachine(); err != nil {
		return "", err
	}
	cache, err := install.UserCache()
	if err != nil {
		return "", err
	}
	if err := installHostPackages(ctx, log, cache); err != nil {
		return "", err
	}
	image := filepath.Join(cache, "guest-"+kubebin.CondaVersion+"-"+recipe)
	return Image(image), install.Once(ctx, log, image, install.Method{
		Doing: "Building the guest's disk", Takes: "about 5 minutes, this once", Fill: build,
	})
}

func checkMachine() error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return fmt.Errorf("the guest needs Linux on amd64, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
	}
	if os.Geteuid() != 0 {
		return errors.New("the guest needs root, to build its disk and its network")
	}
	if _, err := os.Stat("/dev/net/tun"); err != nil {
		return fmt.Errorf("the guest needs the kernel's tun driver: %w", err)
	}
	return nil
}

func installHostPackages(ctx context.Context, log *slog.Logger, logDir string) error {
	var missing []string
	for program, pkg := range hostPackages {
		if _, err := exec.LookPath(program); err != nil {
			missing = append(missing, pkg)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	packages := strings.Join(missing, " ")
	defer install.Announce(log, "Installing "+packages, "a minute or two")()
	if err := os.MkdirAll(logDir, 0o755); err != nil {
		return err
	}
	script := "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends " + packages
	if err := process.Run(ctx, process.Spec{Name: "apt-get", Dir: logDir, Path: "sh", Args: []string{"-c", script}}); err != nil {
		return fmt.Errorf("install what Debian calls %s: %w", packages, err)
	}
	return nil
}

func build(ctx context.Context, prefix string) error {
	kubernetes, root := filepath.Join(prefix, "kubernetes"), filepath.Join(prefix, "root")
	conda, err := install.FromCondaForge("kubernetes-node=" + kubebin.CondaVersion)
	if err != nil {
		return fmt.Errorf("the kubelet comes from conda-forge: %w", err)
	}
	if err := os.MkdirAll(prefix, 0o755); err != nil {
		return err
	}
	if err := conda.Fill(ctx, kubernetes); err != nil {
		return err
	}
	// In namespaces of its own, an interrupted debootstrap leaves no process running and no /proc mounted.
	const script = `
		cd "$1"
		unshare --mount --pid --fork --kill-child debootstrap --variant=minbase --include="$2" bookworm root
		rm -f root/var/cache/apt/archives/*.deb root/etc/resolv.conf
		cp kubernetes/bin/kubelet kubernetes/bin/kube-proxy root/usr/local/bin
		printf %s "$3" > root/boot/start && chmod +x root/boot/start
		cp root/boot/vmlinuz-* kernel
		cp root/boot/initrd.img-* initrd
		cp root/bin/busybox busybox
		mke2fs -q -t ext4 -d root disk 8G`
	if err := process.Run(ctx, process.Spec{
		Name: "debootstrap", Dir: filepath.Dir(prefix), Path: "sh", Args: []string{"-ec", script, "sh", prefix, guestPackages, bootScript},
	}); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(root), os.RemoveAll(kubernetes))
}
