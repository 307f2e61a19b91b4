package traffic

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"sync"
	"time"
)

// longest ends a load whose test was killed.
const longest = 30 * time.Minute

// loads has a function for each target, which ends its load.
type loads struct {
	mu      sync.Mutex
	running map[Target]func() Tally
}

// Handler takes orders over HTTP, each with a target in the parameters address and host:
//
//	GET /once     sends one request, and passes on the answer
//	POST /load    starts steady requests
//	DELETE /load  ends them, and answers with their tally
//	POST /burst   sends 2,000 requests as fast as they are answered, and answers with their tally
func Handler() http.Handler {
	l, orders := &loads{running: map[Target]func() Tally{}}, http.NewServeMux()
	orders.HandleFunc("GET /once", once)
	orders.HandleFunc("POST /load", l.start)
	orders.HandleFunc("DELETE /load", l.stop)
	orders.HandleFunc("POST /burst", burst)
	return orders
}

func targetOf(r *http.Request) Target {
	return Target{Address: r.FormValue("address"), Host: r.FormValue("host")}
}

func once(w http.ResponseWriter, r *http.Request) {
	answer, err := Get(r.Context(), targetOf(r))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, answer)
}

func burst(w http.ResponseWriter, r *http.Request) {
	if err := json.NewEncoder(w).Encode(Burst(r.Context(), targetOf(r), 2000)); err != nil {
		log.Print(err)
	}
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
	tally := make(chan Tally, 1)
	go func() { tally <- Send(ctx, target) }()
	l.running[target] = func() Tally {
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
