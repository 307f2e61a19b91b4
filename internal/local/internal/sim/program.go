package sim

import (
	"math"
	"strings"
	"time"
)

const (
	// never is an age that no container reaches. It leaves room to add to it.
	never time.Duration = math.MaxInt64 / 4
	// moment is the shortest run. A pod's status cannot hold a finer time.
	moment = time.Second
	// relapse is the longest that a fault takes to return after a restart, so
	// that one which was slow to appear does not take minutes to repeat.
	relapse = 5 * time.Second

	wrongPort = 9999
)

// exit is a way for a container to end.
type exit struct {
	code   int32
	reason string
	// output is the end of the container's log.
	output string
}

var completed = exit{reason: "Completed"}

// program is what an image does. Its times count from the container's start.
type program struct {
	// These keep it from starting.
	missing, unreachable, needsRoot, noCommand bool

	listensAfter time.Duration
	// onlyPort, unless 0, is the one port that it listens on.
	onlyPort   int
	neverReady bool
	sickAfter  time.Duration
	diesAfter  time.Duration
	death      exit
}

// programFor reads a tag, and reports whether it is one of those that name a fault.
func programFor(tag string) (p program, faulty bool) {
	p = program{sickAfter: never, diesAfter: never}
	fault, delay := cutDelay(tag)
	switch fault {
	case "sim-pull-error":
		p.missing = true
	case "sim-registry-down":
		p.unreachable = true
	case "sim-root":
		p.needsRoot = true
	case "sim-no-command":
		p.noCommand = true
	case "sim-listen":
		p.listensAfter = delay
	case "sim-wrong-port":
		p.onlyPort = wrongPort
	case "sim-never-ready":
		p.neverReady = true
	case "sim-unhealthy":
		p.sickAfter = delay
	case "sim-crash":
		p.die(delay, exit{1, "Error", "starting up\nsimulated crash: the image tag is " + tag + "\n"})
	case "sim-oom":
		p.die(delay, exit{137, "OOMKilled", "starting up\nsimulated memory leak: the image tag is " + tag + "\n"})
	default:
		return p, false
	}
	return p, true
}

// cutDelay splits a tag such as sim-crash-after-5s.
func cutDelay(tag string) (fault string, delay time.Duration) {
	fault, suffix, _ := strings.Cut(tag, "-after-")
	delay, err := time.ParseDuration(suffix)
	if err != nil {
		return tag, 0
	}
	return fault, min(delay.Truncate(moment), never)
}

func (p *program) die(after time.Duration, how exit) {
	p.diesAfter, p.death = after, how
	if after <= 0 {
		p.diesAfter, p.listensAfter = moment, never
	}
}

// restarted is what the program does on any run but its first.
func (p program) restarted() program {
	if p.sickAfter != never {
		p.sickAfter = min(p.sickAfter, relapse)
	}
	if p.diesAfter != never {
		p.diesAfter = min(p.diesAfter, relapse)
	}
	return p
}

// listensFrom is the age at which the program accepts connections on a port.
func (p program) listensFrom(port int) time.Duration {
	if p.onlyPort != 0 && p.onlyPort != port {
		return never
	}
	return p.listensAfter
}

// finishes tells whether the program gets its work done, if it is run as an init container.
func (p program) finishes() bool { return p.diesAfter == never && !p.neverReady }
