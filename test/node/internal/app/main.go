// Command app is what the test images run on a real node. Its last argument is an image tag,
// and it really does what a simulated node only reports of that tag. It answers with the tag.
package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

func main() {
	if os.Args[1] == "sh" || os.Args[1] == "hostname" {
		os.Exit(runCommand(os.Args[1:]))
	}
	log.SetFlags(0)
	log.Print("starting up")
	go exitWhenAsked()

	tag := os.Args[len(os.Args)-1]
	if os.Getenv("DATABASE_URL") != "" {
		useDatabase(tag, os.Args[2]) // The image's entrypoint has its repository and its own tag.
	}
	fault, delay := parse(tag)
	address := ":8080"
	var sick atomic.Bool
	switch fault {
	case "sim-crash":
		after(delay, func() { log.Fatal("real crash: the image tag is ", tag) })
	case "sim-oom":
		after(delay, leak)
	case "sim-unhealthy":
		after(delay, func() { sick.Store(true) })
	case "sim-listen":
		time.Sleep(delay)
	case "counting", "sim-noisy":
		go count(fault == "sim-noisy")
	case "sim-wrong-port":
		address = ":9999"
	}

	code := http.StatusOK
	if tag == "answers-500" {
		code = http.StatusInternalServerError
	}
	var requests atomic.Int64
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(code)
		fmt.Fprint(w, tag)
	})
	http.HandleFunc("/metrics", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "http_requests_total{code=\"%d\"} %d\n", code, requests.Load())
	})
	http.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) {
		if sick.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	log.Fatal(http.ListenAndServe(address, nil))
}

// exitWhenAsked finishes no request first. Most apps do not, and an update must lose none even so.
func exitWhenAsked() {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTERM)
	<-asked
	os.Exit(0)
}

// parse splits a tag such as sim-crash-after-5s.
func parse(tag string) (fault string, delay time.Duration) {
	fault, suffix, _ := strings.Cut(tag, "-after-")
	delay, _ = time.ParseDuration(suffix) // Without a suffix there is no delay.
	return fault, delay
}

// after has a fault strike at once, or after a delay that is at most 5 seconds once the container has restarted.
func after(delay time.Duration, strike func()) {
	if delay == 0 {
		strike()
		return
	}
	// This folder belongs to the pod, so it outlives the container.
	if err := os.Mkdir("/dev/shm/started", 0o700); os.IsExist(err) {
		delay = min(delay, 5*time.Second)
	}
	time.AfterFunc(delay, strike)
}

// leak stops short of harming a node on which the container has no limit.
func leak() {
	const megabytes = 256
	kept := make([][]byte, megabytes)
	for i := range kept {
		kept[i] = bytes.Repeat([]byte{1}, 1<<20)
	}
	// Without this the compiler drops the slice, and the memory is collected.
	runtime.KeepAlive(kept)
	log.Fatalf("still alive with %d MiB", megabytes)
}
