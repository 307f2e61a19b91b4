// Package ports decides which of an app's ports a route means. The server and the
// operator both ask it, so that a route goes where validation said it would.
package ports

import "errors"

// Port is a port of an app's main container.
type Port struct {
	Name   string
	Number int32
	// Protocol is TCP if it is empty.
	Protocol string
	// Exposed says that the app has a Service, and that the port is on it.
	Exposed bool
}

// Reference is a route's port: a name, a containerPort, or neither for the default.
type Reference struct {
	Name   string
	Number int32
}

// Why a route has no port. Each reads as a sentence about the route's field.
var (
	ErrUnknown    = errors.New("must be the name or the containerPort of one of ports; add that port")
	ErrNotTCP     = errors.New("must be a TCP port")
	ErrNotExposed = errors.New("is not on the app's Service; expose it, and enable the Service")
)

// ForRoute returns the index of the first exposed TCP port that fits a reference.
// Routes carry HTTP, so TCP wins over another protocol with the same number.
func ForRoute(ports []Port, wanted Reference) (int, error) {
	nearest := ErrUnknown
	for i, port := range ports {
		switch {
		case wanted.Name != "" && wanted.Name != port.Name, wanted.Number != 0 && wanted.Number != port.Number:
		case port.Protocol != "" && port.Protocol != "TCP":
			if errors.Is(nearest, ErrUnknown) {
				nearest = ErrNotTCP
			}
		case !port.Exposed:
			nearest = ErrNotExposed
		default:
			return i, nil
		}
	}
	return -1, nearest
}
