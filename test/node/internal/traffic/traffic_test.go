package traffic_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/test/node/internal/traffic"
)

func TestEveryKindOfFailureIsCountedAndNoConnectionIsReused(t *testing.T) {
	ctx, enough := context.WithCancel(t.Context())
	defer enough()
	var mu sync.Mutex
	var clients []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch clients = append(clients, r.RemoteAddr); len(clients) {
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		case 3:
			panic(http.ErrAbortHandler)
		case 4:
			// This request is under way when the load ends, and must still count.
			enough()
			fallthrough
		default:
			fmt.Fprint(w, r.Host)
		}
	}))
	tally := traffic.Send(ctx, traffic.Target{Address: server.Listener.Addr().String(), Host: "shop.test"})
	server.Close()

	require.Equal(t, traffic.Tally{
		Sent: len(clients), Failed: 2,
		Answers: map[string]int{"shop.test": len(clients) - 2},
		Causes:  map[string]int{"502 Bad Gateway": 1, "EOF": 1},
	}, tally)
	require.NotEqual(t, clients[0], clients[1])
}
