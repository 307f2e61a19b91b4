package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"berth.dev/berth/cmd/berth/internal/cli/config"
)

// callbackPorts are tried in turn. They are fixed for issuers such as Dex and Okta, which need each redirect URI listed.
var callbackPorts = []uint16{8250, 18250, 28250}

// InBrowser signs in with an authorization code and PKCE. visit is to bring the
// user to a URL; the answer comes to a port on loopback, which for 0 is chosen here.
func (i *Issuer) InBrowser(ctx context.Context, port uint16, visit func(url string)) (*config.Login, error) {
	if err := checkSecure(i.oauth.Endpoint.AuthURL); err != nil {
		return nil, err
	}
	listener, err := listen(ctx, port)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --callback-port, or use --device", err)
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	answers := make(chan url.Values, 1)
	server := &http.Server{Handler: callback(state, answers), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	oauth := i.oauth
	oauth.RedirectURL = "http://" + listener.Addr().String() + "/callback"
	options := []oauth2.AuthCodeOption{oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)}
	// Google has no scope for a refresh token. It gives one for these parameters.
	if i.url == "https://accounts.google.com" {
		options = append(options, oauth2.AccessTypeOffline, oauth2.ApprovalForce)
	}
	visit(oauth.AuthCodeURL(state, options...))
	var answer url.Values
	select {
	case answer = <-answers:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if answer.Has("error") {
		return nil, fmt.Errorf("the issuer refused the sign-in: %s", cmp.Or(answer.Get("error_description"), answer.Get("error")))
	}
	tokens, err := oauth.Exchange(i.context(ctx), answer.Get("code"), oauth2.VerifierOption(verifier))
	if err != nil {
		return nil, fmt.Errorf("the issuer refused the sign-in: %w", err)
	}
	return i.accept(ctx, tokens, nonce, config.Login{})
}

// listen takes the given port, or for 0 the first free one of callbackPorts, or else any.
func listen(ctx context.Context, given uint16) (listener net.Listener, err error) {
	ports := []uint16{given}
	if given == 0 {
		ports = slices.Concat(callbackPorts, ports)
	}
	for _, port := range ports {
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			break
		}
	}
	return listener, err
}

// callback passes on the first answer with the right state. Any page can send the browser here with a wrong one.
func callback(state string, answers chan<- url.Values) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /callback", func(w http.ResponseWriter, r *http.Request) {
		answer := r.URL.Query()
		if answer.Get("state") != state {
			http.Error(w, "This is not the sign-in that berth is waiting for.", http.StatusBadRequest)
			return
		}
		// The page is sent whole before the answer, after which the server closes.
		const page = "You can close this tab, and go back to your terminal.\n"
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Content-Length", fmt.Sprint(len(page)))
		fmt.Fprint(w, page)
		_ = http.NewResponseController(w).Flush()
		select {
		case answers <- answer:
		default:
		}
	})
	return mux
}
