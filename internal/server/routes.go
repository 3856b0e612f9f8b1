package server

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/tidwall/gjson"

	"osr/internal/engine"
	"osr/internal/mcpserver"
	"osr/internal/search"
	"osr/internal/wire"
	"osr/internal/wire/messages"
	"osr/ledger"
)

// routes returns every route. docs/openapi.yaml describes all but the dashboard's pages.
func (s *Server) routes() *gin.Engine {
	gin.SetMode(gin.ReleaseMode)
	r := gin.New()
	r.HandleMethodNotAllowed, r.RedirectTrailingSlash = true, false
	r.Use(limitWrites, s.watch)

	r.POST("/v1/chat/completions", s.posted(s.relay(wire.Chat)))
	r.POST("/v1/responses", s.posted(s.relay(wire.Responses)))
	r.POST("/v1/messages", s.posted(s.relay(wire.Messages)))
	r.POST("/v1/embeddings", s.posted(s.relay(wire.Embeddings)))
	r.POST("/v1/messages/count_tokens", s.posted(countTokens))
	r.GET("/v1/models", s.admitted(s.models))
	r.GET("/v1/models/*id", s.admitted(s.model))

	r.POST("/v1/route", s.posted(s.route))
	r.POST("/v1/guard", s.posted(s.guard))
	r.POST("/v1/search", s.posted(s.search))
	r.POST("/v1/search/read", s.posted(s.readDocument))
	r.POST("/v1/search/list", s.posted(s.listDocuments))
	r.POST("/v1/feedback", s.posted(s.feedback))
	r.GET("/v1/requests/:id", s.admitted(s.request))
	r.GET("/v1/rankings", s.rankings)
	// osr keeps no sessions and sends nothing unasked, for which MCP's answer to GET and DELETE is 405.
	r.POST("/mcp", s.posted(serveTools(mcpserver.New(s.engine))))

	probe := []string{http.MethodGet, http.MethodHead}
	r.Match(probe, "/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	r.Match(probe, "/readyz", s.handle(s.ready))
	r.GET("/metrics", s.handle(s.metrics))
	s.addPages(r)

	r.NoRoute(s.handle(func(c *gin.Context) error { return unknownURL(c.Request.URL.Path, r.Routes()) }))
	r.NoMethod(s.handle(func(c *gin.Context) error {
		return wire.Errorf(wire.MethodNotAllowed, "this route does not take %.20s; use %s", c.Request.Method, c.Writer.Header().Get("Allow"))
	}))
	return r
}

// countTokens counts here, since a provider's count would send the prompt out past the rules and the ledger.
func countTokens(c *gin.Context, call engine.Call) error {
	count, err := messages.CountTokens(call.Body)
	return sendJSON(c, gin.H{"input_tokens": count}, err)
}

func (s *Server) models(c *gin.Context, _ ledger.Key) error {
	ids := s.engine.Models()
	models := make([]gin.H, len(ids))
	for i, id := range ids {
		models[i] = describeModel(c, id)
	}
	list := gin.H{"object": "list", "data": models, "has_more": false}
	if apiOf(c.Request) == wire.Messages {
		list["first_id"], list["last_id"] = ids[0], ids[len(ids)-1] // The presets are always there.
	}
	return sendJSON(c, list, nil)
}

func (s *Server) model(c *gin.Context, key ledger.Key) error {
	id := strings.TrimPrefix(c.Param("id"), "/")
	if id == "" {
		return s.models(c, key)
	}
	if !slices.Contains(s.engine.Models(), id) {
		return wire.Errorf(wire.ModelNotFound, "the model %.100q is not in the catalogue; /v1/models lists those that are", id).At("model")
	}
	return sendJSON(c, describeModel(c, id), nil)
}

// describeModel returns an item of /v1/models, in the shape of the client's API.
func describeModel(c *gin.Context, id string) gin.H {
	if apiOf(c.Request) == wire.Messages {
		return gin.H{"id": id, "type": "model", "display_name": id, "created_at": "1970-01-01T00:00:00Z"}
	}
	return gin.H{"id": id, "object": "model", "created": 0, "owned_by": "osr"}
}

func (s *Server) route(c *gin.Context, call engine.Call) error {
	explanation, err := s.engine.Route(engine.Question{Row: call.Body, Header: call.Header, Key: call.Key, Terms: call.Terms})
	return sendJSON(c, explanation, err)
}

func (s *Server) guard(c *gin.Context, call engine.Call) error {
	screening, err := s.engine.Guard(call.Body, call.Key)
	return sendJSON(c, screening, err)
}

func (s *Server) search(c *gin.Context, call engine.Call) error {
	answer, receipt, err := s.engine.Search(c.Request.Context(), call, search.Request{})
	if err == nil {
		receipt.Body, err = json.Marshal(answer)
	}
	return reply(c, receipt, err)
}

func (s *Server) readDocument(c *gin.Context, call engine.Call) error {
	page, err := s.engine.ReadDocument(c.Request.Context(), call, engine.Lookup{})
	return sendJSON(c, page, err)
}

func (s *Server) listDocuments(c *gin.Context, call engine.Call) error {
	listing, err := s.engine.ListDocuments(call, engine.Lookup{})
	return sendJSON(c, listing, err)
}

func (s *Server) feedback(c *gin.Context, call engine.Call) error {
	if err := wire.CheckObject(call.Body); err != nil {
		return err
	}
	id, score := gjson.GetBytes(call.Body, "request_id").Str, gjson.GetBytes(call.Body, "score")
	if id == "" {
		return wire.Invalid("request_id", "is required: the answer's X-OSR-Request-Id, or the completion's id")
	}
	if score.Type != gjson.Number {
		return wire.Invalid("score", "is required, as a number from 0 to 1")
	}
	id, err := s.engine.Feedback(c.Request.Context(), scope(call.Key, call.Terms), id, score.Num)
	return sendJSON(c, gin.H{"request_id": id, "score": score.Num}, err)
}

func (s *Server) request(c *gin.Context, key ledger.Key) error {
	row, err := s.engine.Request(c.Request.Context(), scope(key.Name, key.Terms), c.Param("id"))
	return sendJSON(c, row, err)
}

// scope returns the key whose requests a client may see and grade, or nil for all.
func scope(key string, terms ledger.Terms) *string {
	if terms.Admin {
		return nil
	}
	return &key
}

func serveTools(tools *mcpserver.Server) func(*gin.Context, engine.Call) error {
	return func(c *gin.Context, call engine.Call) error {
		tools.Answer(c.Writer, c.Request, call)
		return nil
	}
}

func (s *Server) ready(c *gin.Context) error {
	err := s.engine.Ready()
	if err == nil {
		c.String(http.StatusOK, "ready\n")
	}
	return err
}

// unknownURL knows the two usual slips in a base URL: OpenAI's SDKs need /v1 in it, and Anthropic's add it themselves.
func unknownURL(path string, routes gin.RoutesInfo) error {
	fix := "it forwards no other paths than /v1/chat/completions, /v1/responses, /v1/messages and /v1/embeddings"
	for _, route := range routes {
		switch {
		case route.Path == "/v1"+path:
			fix = "add /v1 to the client's base URL"
		case path == "/v1"+route.Path && strings.HasPrefix(route.Path, "/v1/"):
			fix = "this client adds /v1 itself, so take that off its base URL"
		}
	}
	return wire.Errorf(wire.UnknownURL, "osr does not serve %.100q; %s", path, fix)
}
