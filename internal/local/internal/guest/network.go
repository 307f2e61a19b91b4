package guest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"berth.dev/berth/internal/local/cluster"
)

const (
	// Host is this machine's address on its link to the guest.
	Host = "10.77.0.1"

	address    = "10.77.0.2"
	podNetwork = "10.244.0.0/24"
	tap        = "guest"

	isolatedVariable = "BERTH_GUEST_ISOLATED"
)

// Isolate starts this program again in an empty network namespace, where Isolate then
// returns. The namespace has no name, so it ends with its last process however that ends.
func Isolate(ctx context.Context) error {
	if os.Getenv(isolatedVariable) != "" {
		return connect(ctx)
	}
	self, selfErr := os.Executable()
	unshare, unshareErr := exec.LookPath("unshare")
	if err := errors.Join(selfErr, unshareErr); err != nil {
		return err
	}
	// No proxy can be reached from there.
	if err := errors.Join(os.Setenv(isolatedVariable, "true"), os.Setenv("NO_PROXY", "*"), os.Setenv("no_proxy", "*")); err != nil {
		return err
	}
	return syscall.Exec(unshare, slices.Concat([]string{unshare, "--net", self}, os.Args[1:]), os.Environ())
}

// connect lays the link to the guest, which is the only one that the namespace will have.
func connect(ctx context.Context) error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }); i >= 0 {
		return fmt.Errorf("the guest needs an empty network namespace, and %s is up in this one", interfaces[i].Name)
	}
	ip := exec.CommandContext(ctx, "ip", "-batch", "-")
	ip.Stdin = strings.NewReader(strings.Join([]string{
		"link set lo up",
		"tuntap add " + tap + " mode tap",
		"address add " + Host + "/24 dev " + tap,
		"link set " + tap + " up",
		"route add " + podNetwork + " via " + address,
		"route add " + cluster.ServiceNetwork + " via " + address,
	}, "\n") + "\n")
	if output, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("set up the guest's network: %w: %s", err, output)
	}
	return nil
}
