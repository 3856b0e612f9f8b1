package server

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"

	"osr/internal/wire"
	"osr/ledger"
)

// api admits a client and hands the handler the name of its key.
func (s *Server) api(handler func(c *gin.Context, key string) error) gin.HandlerFunc {
	return s.handle(func(c *gin.Context) error {
		_, secret, _ := strings.Cut(c.GetHeader("Authorization"), " ")
		key, err := s.keys.Authenticate(c.Request.Context(), strings.TrimSpace(secret))
		switch {
		case errors.Is(err, ledger.ErrBadKey):
			return wire.Errorf(http.StatusUnauthorized, "invalid_api_key",
				`this gateway needs a key made with "osr keys create", sent as the client's API key`)
		case err != nil:
			return err
		case key == "" && fromWebPage(c.Request):
			return wire.Errorf(http.StatusForbidden, "foreign_origin",
				`without keys, osr answers no other site's pages; make a key with "osr keys create"`)
		}
		return handler(c, key)
	})
}

// fromWebPage reports whether a browser may have sent the request for a page that is
// not osr's own, which could otherwise spend the money of whoever opens it.
func fromWebPage(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return false
	}
	page, err := url.Parse(origin)
	// A name other than localhost may have been pointed at this machine by the page's owner.
	return err != nil || page.Host != r.Host || page.Hostname() != "localhost" && net.ParseIP(page.Hostname()) == nil
}
