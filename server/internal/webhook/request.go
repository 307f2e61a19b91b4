package webhook

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"google.golang.org/protobuf/encoding/protojson"

	pb "berth.dev/berth/gen/berth/v1"
	"berth.dev/berth/internal/version"
	"berth.dev/berth/store"
)

// NewSecret returns a key to sign with, in the form of Standard Webhooks.
func NewSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// newRequest returns one signed attempt. Its id is the event's, on every attempt.
func newRequest(ctx context.Context, due store.Dispatch, now time.Time) (*http.Request, error) {
	event := due.Delivery.GetEvent()
	body, err := payload(event)
	if err != nil {
		return nil, err
	}
	signatures := make([]string, len(due.Secrets))
	for i, secret := range due.Secrets {
		signer, err := standard.NewWebhook(secret)
		if err != nil {
			return nil, err
		}
		if signatures[i], err = signer.Sign(event.GetId(), now, body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, due.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "berth/"+version.String())
	request.Header.Set(standard.HeaderWebhookID, event.GetId())
	request.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standard.HeaderWebhookSignature, strings.Join(signatures, " "))
	return request, nil
}

func payload(event *pb.Event) ([]byte, error) {
	data, err := protojson.Marshal(event)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		Type      string          `json:"type"`
		Timestamp time.Time       `json:"timestamp"`
		Data      json.RawMessage `json:"data"`
	}{event.GetType().String(), event.GetTime().AsTime(), data})
}
