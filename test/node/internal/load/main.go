// Command load sends requests from inside a cluster, where Services can be reached.
// It takes orders over HTTP, each with a target in the parameters address and host:
//
//	GET /once     sends one request, and passes on the answer
//	POST /load    starts steady requests
//	DELETE /load  ends them, and answers with their tally
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"

	"berth.dev/berth/test/node/internal/traffic"
)

// longest ends a load whose test was killed.
const longest = 30 * time.Minute

// loads has a function for each target, which ends its load.
type loads struct {
	mu      sync.Mutex
	running map[traffic.Target]func() traffic.Tally
}

func main() {
	l := &loads{running: map[traffic.Target]func() traffic.Tally{}}
	http.HandleFunc("GET /once", once)
	http.HandleFunc("POST /load", l.start)
	http.HandleFunc("DELETE /load", l.stop)
	log.Fatal(http.ListenAndServe(":8080", nil))
}

func targetOf(r *http.Request) traffic.Target {
	return traffic.Target{Address: r.FormValue("address"), Host: r.FormValue("host")}
}

func once(w http.ResponseWriter, r *http.Request) {
	answer, err := traffic.Get(r.Context(), targetOf(r))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, answer)
}

func (l *loads) start(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	target := targetOf(r)
	if l.running[target] != nil {
		http.Error(w, "that target is under load already", http.StatusConflict)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), longest)
	tally := make(chan traffic.Tally, 1)
	go func() { tally <- traffic.Send(ctx, target) }()
	l.running[target] = func() traffic.Tally {
		cancel()
		return <-tally
	}
}

func (l *loads) stop(w http.ResponseWriter, r *http.Request) {
	l.mu.Lock()
	end := l.running[targetOf(r)]
	delete(l.running, targetOf(r))
	l.mu.Unlock()
	if end == nil {
		http.Error(w, "that target is not under load", http.StatusNotFound)
		return
	}
	if err := json.NewEncoder(w).Encode(end()); err != nil {
		log.Print(err)
	}
}
