// Package guest runs a real node, with a kubelet, containerd and kube-proxy, in an emulated
// machine. It needs neither Docker nor KVM, and the machine has no route to the outside.
package guest

import (
	"archive/tar"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
	"text/template"
	"time"

	"berth.dev/berth/internal/local/cluster"
	"berth.dev/berth/internal/local/internal/process"
)

const (
	name        = "guest"
	bootTimeout = 8 * time.Minute
)

var kernelOptions = []string{
	"root=/dev/vda rw init=/boot/start console=ttyS0 quiet panic=-1 net.ifnames=0",
	// QEMU translates a program again whenever that is loaded at another address, and runc runs all the time.
	"norandmaps",
	// Any other clock, and each fine timer, costs a call to an emulated device. Go programs use both a lot.
	"tsc=reliable highres=off",
	// The rest is work that a guest for tests can do without.
	"ipv6.disable=1 mitigations=off init_on_alloc=0 audit=0 apparmor=0",
}

//go:embed files
var files embed.FS

// Boot starts a fresh guest, and returns once it is a ready node of the cluster. It needs
// [Isolate] and [ServeRegistry] first. The guest's console goes to guest.log in dir.
func Boot(ctx context.Context, image Image, dir string, kubernetes *cluster.Cluster) (*process.Process, error) {
	credentials, err := kubernetes.NodeCredentials(name, address)
	if err != nil {
		return nil, err
	}
	settings := filepath.Join(dir, "guest.tar")
	if err := writeSettings(settings, credentials); err != nil {
		return nil, fmt.Errorf("write the guest's settings: %w", err)
	}
	machine, err := process.Start(process.Spec{Name: name, Dir: dir, Path: qemu, Args: []string{
		"-accel", "tcg,thread=multi,tb-size=2048", "-smp", "2", "-m", "3072", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", image.file("kernel"), "-initrd", image.file("initrd"),
		"-append", strings.Join(kernelOptions, " "),
		// A snapshot leaves the cached disk as it is.
		"-drive", "if=virtio,format=raw,snapshot=on,cache=unsafe,file=" + image.file("disk"),
		"-drive", "if=virtio,format=raw,readonly=on,file=" + settings,
		"-netdev", "tap,id=link,script=no,downscript=no,ifname=" + tap, "-device", "virtio-net-pci,netdev=link,romfile=",
		"-device", "virtio-rng-pci",
	}})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	if err := machine.Await(ctx, func() bool { return kubernetes.CheckNode(ctx, name) == nil }); err != nil {
		return nil, errors.Join(err, machine.Stop())
	}
	return machine, nil
}

// writeSettings writes the tar file that the guest unpacks in /node.
func writeSettings(path string, credentials cluster.NodeCredentials) error {
	content := fstest.MapFS{
		"kubelet.kubeconfig": {Data: credentials.Kubelet},
		"proxy.kubeconfig":   {Data: credentials.Proxy},
		"serving.pem":        {Data: credentials.Serving},
		"ca.crt":             {Data: credentials.Authority},
	}
	facts := map[string]string{
		"Name": name, "Address": address, "Host": Host, "PodNetwork": podNetwork, "Registry": Registry, "SandboxImage": sandboxImage,
	}
	for _, file := range template.Must(template.ParseFS(files, "files/*")).Templates() {
		var filled bytes.Buffer
		if err := file.Execute(&filled, facts); err != nil {
			return err
		}
		content[file.Name()] = &fstest.MapFile{Data: filled.Bytes()}
	}
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	if err := errors.Join(writer.AddFS(content), writer.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, archive.Bytes(), 0o600)
}
