// Package provider calls OpenAI-compatible servers: it knows their dialects,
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

	"osr/catalogue"
	"osr/configs"
	"osr/internal/wire/chat"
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

// An Endpoint is where and how one entry is called.
type Endpoint struct {
	entry    *catalogue.Entry
	provider configs.Provider
	dialect  dialect
	url      string
	key      string
	maxBody  int64
	// A bare transport follows no redirect, which could lead past a rule.
	transport http.RoundTripper
}

// Endpoint prepares to call an entry at its provider. Answers may be up to maxBody bytes.
func (p *Pool) Endpoint(e *catalogue.Entry, provider configs.Provider, maxBody int64) (*Endpoint, error) {
	base, err := url.Parse(provider.BaseURL)
	if err != nil {
		return nil, fmt.Errorf("provider %q: %w", provider.ID, err)
	}
	if provider.Type == "azure" && !strings.Contains(base.Path, "/openai/") {
		base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/openai") + "/openai/v1"
	}
	endpoint := &Endpoint{
		entry: e, provider: provider, dialect: dialects[provider.Type], maxBody: maxBody, transport: p.proxied,
		url: base.JoinPath("chat/completions").String(),
		key: strings.TrimSpace(os.Getenv(provider.APIKeyEnv)),
	}
	if e.OnPrem {
		endpoint.transport = p.direct // A proxy in the environment may well be off the premises.
	}
	if provider.Type == "openai" && (base.Host == "api.openai.com" || refusesMaxTokens(e)) {
		endpoint.dialect.limitField = "max_completion_tokens"
	}
	endpoint.dialect.limitField = cmp.Or(provider.LimitField, endpoint.dialect.limitField)
	return endpoint, nil
}

// Same reports whether other calls the same model at the same address with the same key.
func (e *Endpoint) Same(other *Endpoint) bool {
	return e.url == other.url && e.key == other.key && e.entry.Model == other.entry.Model
}

// Timeouts returns the deadlines of a call.
func (e *Endpoint) Timeouts() configs.Timeouts { return e.provider.Timeouts }

// ReportsCost says whether the provider's own figure for a call is to be believed.
func (e *Endpoint) ReportsCost() bool { return e.dialect.reportsCost }

// Target returns how a request is to be encoded for this endpoint. binding
// says that a cost cap rests on the provider honouring the output limit.
func (e *Endpoint) Target(binding bool) chat.Target {
	t := chat.Target{Model: e.entry.Model, LimitField: e.dialect.limitField, Accepts: e.dialect.accepts}
	if binding && t.LimitField == "" {
		// A server may ignore the newer name. One that dislikes the older says so.
		t.LimitField = "max_tokens"
	}
	return t
}
