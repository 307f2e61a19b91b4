// Package prometheus asks the one Prometheus that a reconciler is configured with.
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"berth.dev/berth/reconciler/internal/refusal"
	"berth.dev/berth/reconciler/internal/snapshot"
)

const (
	// timeout is short, since one of the operator's workers waits for the answer.
	timeout = 5 * time.Second
	// maxAnswerBytes keeps a query that matches everything from filling the reconciler's memory.
	maxAnswerBytes = 1 << 20
)

// Client runs instant queries.
type Client struct{ api promv1.API }

// New returns a client of the Prometheus at an address, which may hold a user and a password. For "" it returns nil.
func New(address string) (*Client, error) {
	if address == "" {
		return nil, nil
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--prometheus-url must be a URL such as http://prometheus.monitoring:9090")
	}
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{
		Transport:     limited{api.DefaultRoundTripper},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	return &Client{promv1.NewAPI(client)}, err
}

type limited struct{ http.RoundTripper }

func (l limited) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

// Query returns a query's present values.
func (c *Client) Query(ctx context.Context, query string) (answer snapshot.Answer) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// With no time, Prometheus uses its own clock, which is the one that its samples have.
	result, _, err := c.api.Query(ctx, query, time.Time{}, promv1.WithTimeout(timeout))
	if err != nil {
		return explain(err)
	}
	switch result := result.(type) {
	case *model.Scalar:
		answer.Values = []float64{float64(result.Value)}
	case model.Vector:
		for _, sample := range result {
			if sample.Histogram != nil {
				return snapshot.Answer{Rejected: true, Error: "it gives histograms, and a check needs numbers; use histogram_quantile"}
			}
			answer.Values = append(answer.Values, float64(sample.Value))
		}
	default:
		return snapshot.Answer{Rejected: true, Error: "it gives a range of time, and a check needs one number for each series; use a function such as rate"}
	}
	return answer
}

func explain(err error) snapshot.Answer {
	if refused, ok := errors.AsType[*promv1.Error](err); ok {
		return snapshot.Answer{Rejected: refused.Type == promv1.ErrBadData, Error: refusal.Shorten("Prometheus says: " + refused.Msg)}
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return snapshot.Answer{Rejected: true, Error: "its answer is over 1 MiB; add up its series with sum"}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // The address is not for an app's viewers.
	}
	return snapshot.Answer{Error: refusal.Shorten(fmt.Sprintf("Prometheus cannot be asked: %v", err))}
}
