package server

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"osr/internal/engine"
	"osr/internal/wire"
	"osr/ledger"
)

// admitted checks a client's key and hands it to the handler. It is the zero Key if none is needed.
func (s *Server) admitted(handler func(*gin.Context, ledger.Key) error) gin.HandlerFunc {
	return s.handle(func(c *gin.Context) error {
		defer s.load.requests.Add(-1)
		if s.load.requests.Add(1) > int64(s.engine.Config().MaxRequests) {
			return overloaded(c, "limits.max_requests")
		}
		key, err := s.admit(c.Request)
		if err != nil {
			return err
		}
		return handler(c, key)
	})
}

// posted admits a client, reads its body, and hands the handler both as a call of the engine.
func (s *Server) posted(handler func(*gin.Context, engine.Call) error) gin.HandlerFunc {
	return s.admitted(func(c *gin.Context, key ledger.Key) error {
		own := &share{server: s, c: c}
		defer own.release()
		body, err := s.readBody(c, own)
		if err != nil {
			return err
		}
		return handler(c, engine.Call{Body: body, Header: c.Request.Header, Key: key.Name, Terms: key.Terms, Hold: own.hold})
	})
}

func (s *Server) admit(r *http.Request) (ledger.Key, error) {
	secret := secretOf(r)
	key, err := s.keys.Authenticate(r.Context(), secret)
	// SDKs insist on some key, so a team that is moving over sends made-up
	// ones. One of osr's that is wrong or revoked must not pass for none.
	bad := errors.Is(err, ledger.ErrBadKey)
	switch {
	case bad && (!s.engine.Config().AuthOptional || strings.HasPrefix(secret, ledger.KeyPrefix)):
		return key, wire.Errorf(wire.InvalidAPIKey,
			`this gateway needs a valid key, made with "osr keys create" and sent as the client's API key`)
	case err != nil && !bad:
		return key, s.cannotCheck(err)
	case key.Name == "":
		return key, s.refuseForeign(r)
	}
	return key, nil
}

// admitAdmin admits to the dashboard and the metrics. Once a key exists, that takes an admin's.
func (s *Server) admitAdmin(r *http.Request, secret string) error {
	key, err := s.keys.Authenticate(r.Context(), secret)
	switch {
	case errors.Is(err, ledger.ErrBadKey):
		return wire.Errorf(wire.InvalidAPIKey, `this needs a key made with "osr keys create NAME --admin"`)
	case err != nil:
		return s.cannotCheck(err)
	case key.Name == "":
		return s.refuseForeign(r)
	case !key.Admin:
		return wire.Errorf(wire.AdminKeyRequired, `this needs a key made with "osr keys create NAME --admin"`)
	}
	return nil
}

func (s *Server) cannotCheck(err error) error {
	s.log.Error("keys cannot be checked, so no request is admitted", "error", err)
	return wire.Errorf(wire.LedgerUnavailable, "osr cannot read its ledger to check keys; try again shortly, or ask its operator, whose log has the cause")
}

// secretOf returns the key as OpenAI's or Anthropic's clients send it.
func secretOf(r *http.Request) string {
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return cmp.Or(strings.TrimSpace(bearer), r.Header.Get("X-Api-Key"))
}

// refuseForeign keeps a web page from using a gateway that needs no key. The
// page can send requests here from its own origin, or point its own name at this machine.
func (s *Server) refuseForeign(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	isListed := slices.ContainsFunc(s.engine.Config().Hosts, func(h string) bool { return strings.EqualFold(h, host) })
	if !isListed && !strings.EqualFold(host, "localhost") && net.ParseIP(host) == nil {
		return wire.Errorf(wire.ForeignHost,
			"without a key, osr does not answer under the name %.100q; use a key, or list the name under hosts", host)
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		if page, err := url.Parse(origin); err != nil || !strings.EqualFold(page.Host, r.Host) {
			return wire.Errorf(wire.ForeignOrigin, `without a key, osr answers no other site's pages; send one, made with "osr keys create NAME"`)
		}
	}
	return nil
}
