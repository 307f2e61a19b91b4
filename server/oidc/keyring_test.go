package oidc

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/internal/testkit"
	"berth.dev/berth/internal/testkit/issuer"
)

func TestANewKeyWorksAtOnceAndEndsTheOld(t *testing.T) {
	t.Parallel()
	corp := issuer.New(t)
	v := newVerifier(t, named("corp", corp)+goodRules)
	require.Zero(t, corp.Requests())
	old := corp.Sign(nil)
	accepted(t, v, old)
	accepted(t, v, old)
	require.Equal(t, 2, corp.Requests(), "discovery and keys, once")

	corp.Rotate()
	accepted(t, v, corp.Sign(nil))
	refused(t, v, old, ErrInvalid)
}

func TestAWithdrawnKeyEndsEvenIfNoNewOneIsUsed(t *testing.T) {
	t.Parallel()
	corp := issuer.New(t)
	v := newVerifier(t, named("corp", corp)+goodRules)
	v.issuers[0].keys.maxAge = 0
	old := corp.Sign(nil)
	accepted(t, v, old)
	corp.Rotate()
	testkit.Eventually(t, func(c *assert.CollectT) {
		_, err := v.Verify(t.Context(), old)
		assert.ErrorIs(c, err, ErrInvalid)
	})
}

func TestAnIssuerThatIsDownIsRetriedAndItsKnownKeysWork(t *testing.T) {
	t.Parallel()
	corp := issuer.New(t)
	v := newVerifier(t, named("corp", corp)+goodRules)
	v.issuers[0].keys.maxAge = 0
	known := corp.Sign(nil)
	corp.SetState(issuer.Down)
	refused(t, v, known, ErrUnavailable)
	corp.SetState(issuer.Up)
	accepted(t, v, known)

	corp.SetState(issuer.Down)
	corp.Rotate()
	refused(t, v, corp.Sign(nil), ErrUnavailable)
	accepted(t, v, known)
	corp.SetState(issuer.Hanging)
	accepted(t, v, known)
}

func TestAnIssuerThatHangsHoldsUpOnlyItsOwnCallers(t *testing.T) {
	t.Parallel()
	stuck, corp := issuer.New(t), issuer.New(t)
	v := newVerifier(t, named("stuck", stuck)+goodRules, named("corp", corp)+goodRules)
	stuck.SetState(issuer.Hanging)
	ctx, leave := context.WithCancel(t.Context())
	token, result := stuck.Sign(nil), make(chan error, 1)
	go func() {
		_, err := v.Verify(ctx, token)
		result <- err
	}()
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Positive(c, stuck.Requests()) })
	accepted(t, v, corp.Sign(nil))
	require.Empty(t, result)
	leave()
	require.ErrorIs(t, <-result, ErrUnavailable)

	// Those who stay are answered at the timeout, and the next need not wait.
	v = newVerifier(t, named("stuck", stuck)+goodRules)
	v.issuers[0].keys.timeout, v.issuers[0].keys.pause = time.Millisecond, time.Hour
	refused(t, v, token, ErrUnavailable)
	refused(t, v, token, ErrUnavailable)
}

func TestUnknownKeysCannotMakeUsHammerAnIssuer(t *testing.T) {
	t.Parallel()
	corp, stranger := issuer.New(t), issuer.New(t)
	v := newVerifier(t, named("corp", corp)+goodRules)
	v.issuers[0].keys.pause = time.Hour
	good, junk := corp.Sign(nil), stranger.Sign(issuer.Claims{"iss": corp.URL})
	refused(t, v, junk, ErrInvalid)

	var callers sync.WaitGroup
	for range 50 {
		callers.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			_, err := v.Verify(ctx, junk)
			assert.Error(t, err)
		})
	}
	accepted(t, v, good)
	callers.Wait()
	require.Equal(t, 2, corp.Requests())
}

func TestANewKeyIsWaitedForDuringAPause(t *testing.T) {
	t.Parallel()
	corp := issuer.New(t)
	v := newVerifier(t, named("corp", corp)+goodRules)
	v.issuers[0].keys.pause = time.Second
	accepted(t, v, corp.Sign(nil))
	corp.Rotate()
	accepted(t, v, corp.Sign(nil))
}

func TestKeysComeOnlyOverATrustedConnection(t *testing.T) {
	t.Parallel()
	corp := issuer.NewTLS(t)
	refused(t, newVerifier(t, named("corp", corp)+goodRules), corp.Sign(nil), ErrUnavailable)
	accepted(t, newVerifier(t, named("corp", corp)+`caFile: "`+corp.CAFile+`", `+goodRules), corp.Sign(nil))

	// With no transport behind it, the guard cannot send this anywhere.
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://keys.invalid", nil)
	require.NoError(t, err)
	_, err = guard{}.RoundTrip(request) //nolint:bodyclose // There is no response.
	require.ErrorContains(t, err, "only over https")
}
