// Package traffic sends steady requests, and counts what became of them.
package traffic

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	// Interval is the time between two requests. One does not wait for the other,
	// so a shorter one can swamp an emulated node and measure only that.
	Interval = 500 * time.Millisecond
	// Timeout is how long a request may take before it counts as failed.
	Timeout = 10 * time.Second
)

// A kept connection would stay with one pod, and so hide how new ones are routed.
// It would also let the client repeat a request that failed.
var client = &http.Client{Timeout: Timeout, Transport: &http.Transport{DisableKeepAlives: true}}

// Target is where requests go.
type Target struct {
	// Address is HOST:PORT.
	Address string
	// Host, unless empty, is the name to ask for there.
	Host string
}

// Tally counts requests.
type Tally struct {
	Sent, Failed int
	// Answers counts the good ones by their body, and Causes the others by what went wrong.
	Answers, Causes map[string]int
}

// Send sends requests until ctx ends, and then waits for those under way.
func Send(ctx context.Context, target Target) Tally {
	tally := Tally{Answers: map[string]int{}, Causes: map[string]int{}}
	var (
		mu       sync.Mutex
		underWay sync.WaitGroup
	)
	for tick := time.Tick(Interval); ; {
		underWay.Go(func() {
			answer, err := Get(context.WithoutCancel(ctx), target)
			mu.Lock()
			defer mu.Unlock()
			tally.add(answer, err)
		})
		select {
		case <-tick:
		case <-ctx.Done():
			underWay.Wait()
			return tally
		}
	}
}

// Burst sends a number of requests, each once the one before has been answered, so that no node is too slow for it.
func Burst(ctx context.Context, target Target, count int) Tally {
	tally := Tally{Answers: map[string]int{}, Causes: map[string]int{}}
	for range count {
		tally.add(Get(ctx, target))
	}
	return tally
}

func (t *Tally) add(answer string, err error) {
	t.Sent++
	if err == nil {
		t.Answers[answer]++
		return
	}
	t.Failed++
	// What comes before the last colon has ports in it, which differ each time.
	text := err.Error()
	t.Causes[strings.TrimSpace(text[strings.LastIndex(text, ":")+1:])]++
}

// Get sends one request on a new connection, and returns the body of a good answer.
func Get(ctx context.Context, target Target) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+target.Address, nil)
	if err != nil {
		return "", err
	}
	request.Host = target.Host
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("answered: %s", response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
