package server

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"osr/internal/dashboard"
	"osr/internal/rankings"
	"osr/internal/wire"
	"osr/ledger"
)

// addPages adds the dashboard.
func (s *Server) addPages(routes gin.IRoutes) {
	admit := func(r *http.Request, secret string) error { return s.admitAdmin(r, cmp.Or(secret, secretOf(r))) }
	pages := gin.WrapH(dashboard.New(s.engine, admit, s.log))
	for _, path := range dashboard.Paths() {
		routes.Match([]string{http.MethodGet, http.MethodHead, http.MethodPost}, strings.Replace(path, "*", "*rest", 1), pages)
	}
}

// rankings gives an admin all that the catalogue's page shows. Other clients get the aggregates, as does anybody if they are public.
func (s *Server) rankings(c *gin.Context) {
	switch {
	case s.admitAdmin(c.Request, secretOf(c.Request)) == nil:
		s.handle(s.wholeRankings)(c)
	case s.engine.Config().PublicRankings:
		s.handle(s.publicRankings)(c)
	default:
		s.admitted(func(c *gin.Context, _ ledger.Key) error { return s.publicRankings(c) })(c)
	}
}

func (s *Server) wholeRankings(c *gin.Context) error {
	days, err := daysAsked(c)
	if err != nil {
		return err
	}
	ranked, err := rankings.Of(c.Request.Context(), s.engine, rankings.LastDays(days))
	return sendJSON(c, ranked, err)
}

func (s *Server) publicRankings(c *gin.Context) error {
	days, err := daysAsked(c)
	if err != nil {
		return err
	}
	if days != rankings.UsualDays {
		return wire.Errorf(wire.AdminKeyRequired,
			`only an admin may choose another period than %d days; leave out days, or use a key made with "osr keys create NAME --admin"`,
			rankings.UsualDays).At("days")
	}
	ranked, err := rankings.Public(c.Request.Context(), s.engine)
	return sendJSON(c, ranked, err)
}

func daysAsked(c *gin.Context) (int, error) {
	days, err := strconv.Atoi(c.DefaultQuery("days", strconv.Itoa(rankings.UsualDays)))
	if err != nil || days < 1 || days > 36500 {
		return 0, wire.Invalid("days", "must be a whole number from 1 to 36500")
	}
	return days, nil
}
