// Package provider calls the servers of models: it knows their dialects,
// holds a call to its deadlines, and says what a failure means.
package provider

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/wire"
)

// A Pool holds connections to providers. It outlives reloads.
type Pool struct{ direct, proxied *http.Transport }

// NewPool returns an empty pool.
func NewPool() *Pool {
	direct := &http.Transport{
		// A call has its own connect deadline. These end a dial that it has given up on.
		DialContext:         (&net.Dialer{Timeout: 2 * time.Minute}).DialContext,
		TLSHandshakeTimeout: 2 * time.Minute,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 256,
		IdleConnTimeout:     90 * time.Second,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
	proxied := direct.Clone()
	proxied.Proxy = http.ProxyFromEnvironment
	return &Pool{direct, proxied}
}

// Close closes the idle connections.
func (p *Pool) Close() {
	p.direct.CloseIdleConnections()
	p.proxied.CloseIdleConnections()
}

// Transport returns the way to an entry.
func (p *Pool) Transport(e *catalogue.Entry) http.RoundTripper {
	if e.OnPrem {
		return p.direct // A proxy in the environment may well be off the premises.
	}
	return p.proxied
}

// An Endpoint is where and how one entry is called.
type Endpoint struct {
	entry    *catalogue.Entry
	provider configs.Provider
	dialect  dialect
	urls     map[wire.API]string
	envKey   string
	maxBody  int64
	// refused holds the settings, with their values, that the model did not take, and when.
	refused *lru.Cache[refusal, time.Time]
	// A bare transport follows no redirect, which could lead past a rule.
	transport http.RoundTripper
}

// Endpoint prepares to call an entry at its provider. Answers may be up to maxBody bytes.
func (p *Pool) Endpoint(e *catalogue.Entry, provider configs.Provider, maxBody int64) (*Endpoint, error) {
	base, err := url.Parse(provider.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("provider %q: %w", provider.ID, err)
	}
	endpoint := &Endpoint{
		entry: e, provider: provider, dialect: dialects[provider.Type], maxBody: maxBody, transport: p.Transport(e),
		urls: map[wire.API]string{}, envKey: strings.TrimSpace(os.Getenv(provider.APIKeyEnv)),
	}
	endpoint.refused, _ = lru.New[refusal, time.Time](rememberedRefusals) // It only refuses a size below 1.
	base.Path = endpoint.dialect.rooted(base.Path)
	for api, path := range paths {
		endpoint.urls[api] = base.JoinPath(path).String()
	}
	if provider.Type == "openai" && (base.Host == "api.openai.com" || refusesMaxTokens(e)) {
		endpoint.dialect.limitField = "max_completion_tokens"
	}
	endpoint.dialect.limitField = cmp.Or(provider.LimitField, endpoint.dialect.limitField)
	return endpoint, nil
}

// Via makes the endpoint send its calls through another transport, whose errors may be a *Failure.
func (e *Endpoint) Via(transport http.RoundTripper) { e.transport = transport }

// Same reports whether other calls the same model at the same address with the same key.
func (e *Endpoint) Same(other *Endpoint) bool {
	return e.urls[wire.Chat] == other.urls[wire.Chat] && e.key() == other.key() && e.entry.Model == other.entry.Model
}

// Timeouts returns the deadlines of a call.
func (e *Endpoint) Timeouts() configs.Timeouts { return e.provider.Timeouts }

// StoresResponses says whether the provider can continue its own responses.
func (e *Endpoint) StoresResponses() bool { return e.provider.StoresResponses }

// ReportsCost says whether the provider's own figure for a call is to be believed.
func (e *Endpoint) ReportsCost() bool { return e.dialect.reportsCost }

// Target returns how a request is to be encoded for this endpoint. binding says that a cost cap rests on
// the provider honouring the output limit.
func (e *Endpoint) Target(api wire.API, binding bool) wire.Target {
	t := wire.Target{API: api, Model: e.entry.Model, LimitField: e.dialect.limitField, SignsCalls: e.dialect.signsCalls}
	t.Accepts = func(field wire.Member) bool {
		return e.dialect.accepts(api, field.Name)
	}
	if binding && t.LimitField == "" {
		// A server may ignore the newer name. One that dislikes the older says so.
		t.LimitField = "max_tokens"
	}
	return t
}
