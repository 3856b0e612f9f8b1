package server

import (
	"github.com/gin-gonic/gin"

	"osr/internal/mcpserver"
	"osr/ledger"
)

// addMCP serves POST alone. osr keeps no sessions and sends nothing unasked, for which the protocol's answer to GET and DELETE is 405.
func (s *Server) addMCP(routes *gin.Engine) {
	tools := mcpserver.New(s.engine)
	routes.POST("/mcp", s.api(func(c *gin.Context, key ledger.Key) error {
		body, err := s.readBody(c)
		if err == nil {
			tools.Answer(c.Writer, c.Request, searchCall(c, key, body))
		}
		return err
	}))
}
