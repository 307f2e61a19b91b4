package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"berth.dev/berth/test/bench/internal/report"
	"berth.dev/berth/test/harness"
)

// process is a server or a reconciler.
type process struct {
	*harness.Process
	role    string
	metrics string
}

// prepareProcess sets the variables that the next berthd inherits, and returns its metrics address.
func (b *bench) prepareProcess() string {
	listener, err := new(net.ListenConfig).Listen(b.ctx, "tcp", "127.0.0.1:0")
	b.check(err)
	defer listener.Close()
	b.Setenv("BERTH_METRICS_LISTEN", listener.Addr().String())
	b.Setenv("BERTH_PPROF", fmt.Sprint(*profileDir != ""))
	return listener.Addr().String()
}

// fetch returns a page from the metrics port.
func (p process) fetch(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.metrics+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the %s answers %s with %s", p.role, path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// notePeak adds the process's peak memory so far to a row, where the system tells.
func (p process) notePeak(row *report.Row) {
	if peak, known := report.PeakMemory(p.PID()); known {
		row.Observe(peak)
	}
}

// profile samples processes until stop is called, if profiles were asked for. A
// CPU profile's length must be known at its start, so it takes one each second,
// for pprof to merge.
func (b *bench) profile(name string, processes ...process) (stop func()) {
	if *profileDir == "" {
		return func() {}
	}
	var stopped atomic.Bool
	outcomes := make(chan error, len(processes))
	for _, p := range processes {
		dir := filepath.Join(*profileDir, strings.ReplaceAll(name, "/", "-"), p.role)
		b.check(os.MkdirAll(dir, 0o755))
		go func() {
			var err error
			for err == nil && !stopped.Load() {
				err = p.save(b.ctx, "profile?seconds=1", dir, "cpu")
			}
			outcomes <- cmp.Or(err, p.save(b.ctx, "heap", dir, "heap"))
		}()
	}
	return func() {
		stopped.Store(true)
		for range processes {
			b.check(<-outcomes)
		}
	}
}

func (p process) save(ctx context.Context, profile, dir, kind string) error {
	data, err := p.fetch(ctx, "/debug/pprof/"+profile)
	earlier, globErr := filepath.Glob(filepath.Join(dir, kind+"-*"))
	if err := errors.Join(err, globErr); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%03d.pprof", kind, len(earlier))), data, 0o644)
}
