// Package webhook posts events to receivers, after the Standard Webhooks spec.
package webhook

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/store"
)

const (
	// longestRetry is the most that one event waits between its attempts.
	longestRetry = time.Hour
	// longestRest is the most that a failing receiver is left alone. It is tried
	// with one event at a time, so that a long queue does not make a flood.
	longestRest = time.Minute
)

var (
	attempts = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "berth_webhook_deliveries_total", Help: "Attempts to deliver an event to a webhook.",
	}, []string{"result"})
	delivered, failed = attempts.WithLabelValues("delivered"), attempts.WithLabelValues("failed")
)

// Deliver sends due events through a guard, until ctx ends.
func Deliver(ctx context.Context, db *store.Store, guard Guard, log *slog.Logger) {
	// No proxy from the environment: it would dial in the guard's place.
	transport := &http.Transport{
		DialContext: guard.DialContext, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
	}
	defer transport.CloseIdleConnections()
	s := sender{db: db, log: log, client: &http.Client{
		Transport: transport, Timeout: store.SendTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	db.DeliverEvents(ctx, s.send)
}

type sender struct {
	db     *store.Store
	client *http.Client
	log    *slog.Logger
}

func (s sender) send(ctx context.Context, due store.Dispatch) store.Verdict {
	status, asked, err := s.post(ctx, due)
	verdict := store.Verdict{Attempt: &pb.Attempt{Time: timestamppb.Now(), HttpStatus: int32(status), Error: describe(err)}}
	if verdict.Delivered = status >= 200 && status < 300; verdict.Delivered {
		delivered.Inc()
		return verdict
	}
	failed.Inc()
	if status == http.StatusGone {
		s.disable(ctx, due)
	}
	verdict.Retry = delayAfter(due.Delivery.GetAttemptCount(), longestRetry)
	verdict.Rest = max(delayAfter(due.Failures, longestRest), min(asked, longestRetry))
	return verdict
}

// post returns the receiver's status, and how long it asked to be left alone.
func (s sender) post(ctx context.Context, due store.Dispatch) (status int, asked time.Duration, err error) {
	request, err := newRequest(ctx, due, time.Now())
	if err != nil {
		return 0, 0, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	// Read only so that the connection can be used again. It is never shown.
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	return response.StatusCode, retryAfter(response.Header.Get("Retry-After")), nil
}

func (s sender) disable(ctx context.Context, due store.Dispatch) {
	w := store.Write{Origin: store.Itself}
	w.Message = "The receiver answered 410 Gone."
	_, err := s.db.WriteWebhook(ctx, w, due.Webhook, func(stored *pb.Webhook) (*pb.Webhook, error) {
		next := proto.CloneOf(stored)
		if next.GetUrl() == due.URL {
			next.Disabled = true
		}
		return next, nil
	})
	if err != nil {
		s.log.Warn("could not disable a webhook whose receiver is gone", "webhook", due.Webhook.String(), "error", err)
	}
}

// delayAfter doubles from a second with each failure. Jitter takes off up to a quarter.
func delayAfter(failures int32, longest time.Duration) (delay time.Duration) {
	delays := backoff.ExponentialBackOff{InitialInterval: time.Second * 7 / 8, Multiplier: 2, RandomizationFactor: 1.0 / 7, MaxInterval: longest * 7 / 8}
	for range min(failures, 20) + 1 {
		delay = delays.NextBackOff()
	}
	return delay
}

func retryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	seconds, _ := strconv.ParseInt(header, 10, 32) // Anything else asks for nothing.
	return time.Duration(seconds) * time.Second
}

// describe leaves out the URL, which is often a secret.
func describe(err error) string {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if err == nil {
		return ""
	}
	return strings.ToValidUTF8(err.Error()[:min(len(err.Error()), 300)], "")
}
