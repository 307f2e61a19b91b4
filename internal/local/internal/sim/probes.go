package sim

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// span is the part of a run from one age until another.
type span struct{ from, until time.Duration }

func (s span) empty() bool { return s.from >= s.until }

func (s span) has(age time.Duration) bool { return s.from <= age && age < s.until }

// probe is how one of a container's probes fares during a run. It passes the moment
// that it could, which keeps healthy pods fast, but takes its real time to give up.
type probe struct {
	// spec is nil if the container has no such probe, which then always passes.
	spec *corev1.Probe
	kind string
	// port is 0 for a command.
	port    int
	passing span
}

// probes are the three of one container.
type probes struct{ startup, liveness, readiness probe }

func (c container) probes(p program) probes {
	all := probes{
		startup:   c.probe("Startup", c.spec.StartupProbe, p),
		liveness:  c.probe("Liveness", c.spec.LivenessProbe, p),
		readiness: c.probe("Readiness", c.spec.ReadinessProbe, p),
	}
	if p.neverReady && all.readiness.spec != nil {
		all.readiness.passing.until = 0
	}
	return all
}

func (c container) probe(kind string, spec *corev1.Probe, p program) probe {
	found := probe{spec: spec, kind: kind, passing: span{0, never}}
	if spec == nil {
		return found
	}
	if found.port = c.portOf(spec); found.port != 0 {
		found.passing.from = p.listensFrom(found.port)
	}
	// A sick program still accepts connections, so a TCP probe lets it start and take traffic.
	if spec.TCPSocket == nil || kind == "Liveness" {
		found.passing.until = p.sickAfter
	}
	return found
}

func (c container) portOf(spec *corev1.Probe) int {
	var port intstr.IntOrString
	switch {
	case spec.TCPSocket != nil:
		port = spec.TCPSocket.Port
	case spec.HTTPGet != nil:
		port = spec.HTTPGet.Port
	case spec.GRPC != nil:
		return int(spec.GRPC.Port)
	}
	named := func(p corev1.ContainerPort) bool { return port.Type == intstr.String && p.Name == port.StrVal }
	if i := slices.IndexFunc(c.spec.Ports, named); i >= 0 {
		return int(c.spec.Ports[i].ContainerPort)
	}
	return port.IntValue()
}

// givesUp is the age at which the probe has failed often enough, if it fails from the given age on.
func (p probe) givesUp(failingFrom time.Duration) time.Duration {
	if p.spec == nil {
		return never
	}
	allowance := min(float64(p.spec.FailureThreshold)*float64(seconds(p.spec.PeriodSeconds)), float64(never))
	return min(max(failingFrom, seconds(p.spec.InitialDelaySeconds))+time.Duration(allowance), never)
}

// passesInTime tells whether a probe that begins at an age passes before it gives up.
func (p probe) passesInTime(begins time.Duration) bool {
	return !p.passing.empty() && p.passing.from < p.givesUp(begins)
}

// started is the age at which the other two probes take over from the startup probe.
func (p probes) started() time.Duration {
	if !p.startup.passesInTime(0) {
		return never
	}
	return p.startup.passing.from
}

// kill returns the age at which a probe has the container killed, and that probe's kind.
func (p probes) kill() (age time.Duration, kind string) {
	switch started := p.started(); {
	case started == never:
		return p.startup.givesUp(0), p.startup.kind
	case !p.liveness.passesInTime(started):
		return p.liveness.givesUp(started), p.liveness.kind
	default:
		return p.liveness.givesUp(max(started, p.liveness.passing.until)), p.liveness.kind
	}
}

func (p probes) ready() span {
	if p.readiness.passing.empty() {
		return span{never, never}
	}
	return span{max(p.started(), p.readiness.passing.from), p.readiness.givesUp(p.readiness.passing.until)}
}

// reportFailures records the latest failure of each probe, of which a pod's status says nothing.
func (c container) reportFailures(all probes, began time.Time, stopsAfter time.Duration) {
	started := all.started()
	c.reportFailure(all.startup, began, span{0, min(started, stopsAfter+moment)})
	c.reportFailure(all.liveness, began, span{started, stopsAfter + moment})
	c.reportFailure(all.readiness, began, span{started, stopsAfter + moment})
}

func (c container) reportFailure(p probe, began time.Time, active span) {
	if p.spec == nil || active.empty() {
		return
	}
	delay, period := seconds(p.spec.InitialDelaySeconds), seconds(p.spec.PeriodSeconds)
	age := min(c.now.Sub(began), active.until-moment)
	latest := delay + max(age-delay, 0).Truncate(period)
	if latest > delay && active.has(latest) && !p.passing.has(latest) {
		c.warn(began.Add(latest), "Unhealthy", p.kind+" probe failed: "+c.failure(p, latest))
	}
	if next := latest + period; next < active.until && (!p.passing.has(next) || p.passing.until != never) {
		c.lookAgainAt(began.Add(next))
	}
}

// failure is what a kubelet says of a probe that fails at an age.
func (c container) failure(p probe, age time.Duration) string {
	address := net.JoinHostPort(c.pod.Status.PodIP, strconv.Itoa(p.port))
	refused := fmt.Sprintf("dial tcp %s: connect: connection refused", address)
	switch get := p.spec.HTTPGet; {
	case age < p.passing.from && get != nil:
		return fmt.Sprintf("Get %q: %s", "http://"+address+get.Path, refused)
	case age < p.passing.from:
		return refused
	case get != nil && !c.program().neverReady:
		return "HTTP probe failed with statuscode: 500"
	default:
		return "simulated failure of image " + c.spec.Image
	}
}
