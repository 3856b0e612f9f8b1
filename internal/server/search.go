package server

import (
	"encoding/json"

	"github.com/gin-gonic/gin"

	"osr/internal/engine"
	"osr/internal/search"
	"osr/ledger"
)

func (s *Server) addSearch(routes *gin.Engine) {
	routes.POST("/v1/search", s.api(s.search))
	routes.POST("/v1/search/read", s.api(s.readDocument))
	routes.POST("/v1/search/list", s.api(s.listDocuments))
}

func (s *Server) search(c *gin.Context, key ledger.Key) error {
	body, err := s.readBody(c)
	if err != nil {
		return err
	}
	answer, receipt, err := s.engine.Search(c.Request.Context(), searchCall(c, key, body), search.Request{})
	if err == nil {
		receipt.Body, err = json.Marshal(answer)
	}
	return reply(c, receipt, err)
}

func (s *Server) readDocument(c *gin.Context, key ledger.Key) error {
	return s.answerJSON(c, func(body []byte) (any, error) {
		return s.engine.ReadDocument(c.Request.Context(), searchCall(c, key, body), engine.Lookup{})
	})
}

func (s *Server) listDocuments(c *gin.Context, key ledger.Key) error {
	return s.answerJSON(c, func(body []byte) (any, error) {
		return s.engine.ListDocuments(searchCall(c, key, body), engine.Lookup{})
	})
}

func searchCall(c *gin.Context, key ledger.Key, body []byte) engine.Call {
	return engine.Call{Body: body, Header: c.Request.Header, Key: key.Name, Terms: key.Terms}
}
