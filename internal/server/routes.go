package server

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/tidwall/gjson"

	"osr/internal/engine"
	"osr/internal/wire"
	"osr/internal/wire/messages"
	"osr/ledger"
)

// describeModel returns an item of /v1/models, in the shape of the client's API.
func describeModel(c *gin.Context, id string) gin.H {
	if apiOf(c.Request) == wire.Messages {
		return gin.H{"id": id, "type": "model", "display_name": id, "created_at": "1970-01-01T00:00:00Z"}
	}
	return gin.H{"id": id, "object": "model", "created": 0, "owned_by": "osr"}
}

func (s *Server) models(c *gin.Context, _ ledger.Key) error {
	var list []gin.H
	for _, id := range s.engine.Models() {
		list = append(list, describeModel(c, id))
	}
	c.JSON(http.StatusOK, gin.H{"object": "list", "data": list, "has_more": false})
	return nil
}

func (s *Server) model(c *gin.Context, key ledger.Key) error {
	id := strings.TrimPrefix(c.Param("id"), "/")
	if id == "" {
		return s.models(c, key)
	}
	if !slices.Contains(s.engine.Models(), id) {
		return wire.Errorf(wire.ModelNotFound, "the model %.100q is not in the catalogue; /v1/models lists those that are", id)
	}
	c.JSON(http.StatusOK, describeModel(c, id))
	return nil
}

// countTokens counts here, since a provider's count would send the prompt out past the rules and the ledger.
func (s *Server) countTokens(c *gin.Context, _ ledger.Key) error {
	return s.answerJSON(c, func(body []byte) (any, error) {
		count, err := messages.CountTokens(body)
		return gin.H{"input_tokens": count}, err
	})
}

func (s *Server) route(c *gin.Context, key ledger.Key) error {
	return s.answerJSON(c, func(body []byte) (any, error) {
		return s.engine.Route(engine.Question{Row: body, Header: c.Request.Header, Key: key.Name, Terms: key.Terms})
	})
}

func (s *Server) guard(c *gin.Context, key ledger.Key) error {
	return s.answerJSON(c, func(body []byte) (any, error) { return s.engine.Guard(body, key.Name) })
}

func (s *Server) feedback(c *gin.Context, key ledger.Key) error {
	return s.answerJSON(c, func(body []byte) (any, error) {
		if err := wire.CheckObject(body); err != nil {
			return nil, err
		}
		id, score := gjson.GetBytes(body, "request_id").Str, gjson.GetBytes(body, "score")
		if id == "" {
			return nil, wire.Invalid("request_id", "is required: the answer's X-OSR-Request-Id, or the completion's id")
		}
		if score.Type != gjson.Number {
			return nil, wire.Invalid("score", "is required, as a number from 0 to 1")
		}
		id, err := s.engine.Feedback(c.Request.Context(), scope(key), id, score.Num)
		return gin.H{"request_id": id, "score": score.Num}, err
	})
}

func (s *Server) request(c *gin.Context, key ledger.Key) error {
	row, err := s.engine.Request(c.Request.Context(), scope(key), c.Param("id"))
	if err == nil {
		c.JSON(http.StatusOK, row)
	}
	return err
}

// scope returns the key whose requests a client may see and grade, or nil for all.
func scope(key ledger.Key) *string {
	if key.Admin {
		return nil
	}
	return &key.Name
}

// answerJSON replies with what answer makes of the request's body.
func (s *Server) answerJSON(c *gin.Context, answer func(body []byte) (any, error)) error {
	body, err := s.readBody(c)
	if err != nil {
		return err
	}
	result, err := answer(body)
	if err == nil {
		c.JSON(http.StatusOK, result)
	}
	return err
}
