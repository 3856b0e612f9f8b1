// Package defect finds the faults of an answer that show without grading it.
package defect

import (
	"crypto/sha256"
	"encoding/json"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"osr/internal/wire"
)

const (
	cachedSchemas = 512
	// Larger schemas are not worth the time and memory; the answer need then only be JSON.
	largestSchema = 64 << 10
)

// A Checker checks answers against the schemas of their requests. It is safe for concurrent use.
type Checker struct {
	// schemas holds nil for one that does not compile, which is no fault of the model's.
	schemas *lru.Cache[[sha256.Size]byte, *schema]
}

// NewChecker returns a checker.
func NewChecker() *Checker {
	schemas, _ := lru.New[[sha256.Size]byte, *schema](cachedSchemas) // It only refuses a size below 1.
	return &Checker{schemas}
}

// A request gives the schemas of its tools, by name, and of its text, or "" for prose.
type request interface {
	Schemas() (tools map[string]string, text string)
}

// Find names the answer's defect, or returns "". limited says that a limit on
// the output was sent, so that a cut answer is no fault of the model's.
func (c *Checker) Find(req request, answer *wire.Answer, limited bool) string {
	switch {
	case answer.Finish == wire.Cut && limited, answer.Finish == wire.Filtered, answer.Other:
		return ""
	case answer.Finish == wire.Cut:
		return "the answer was cut short"
	case len(answer.ToolCalls) == 0 && strings.TrimSpace(answer.Text) == "":
		return "the answer is empty"
	}
	tools, text := req.Schemas()
	for _, call := range answer.ToolCalls {
		schema, offered := tools[call.Name]
		if !offered {
			return "it called a tool that was not offered"
		}
		if call.Arguments == "" {
			call.Arguments = "{}"
		}
		if !c.meets(call.Arguments, schema) {
			return "a tool call's arguments break their schema"
		}
	}
	if len(answer.ToolCalls) == 0 && text != "" && !c.meets(answer.Text, text) {
		return "the answer breaks its schema"
	}
	return ""
}

func (c *Checker) meets(document, schemaText string) bool {
	if s := c.compile(schemaText); s != nil {
		return s.admits(document)
	}
	return json.Valid([]byte(document))
}

func (c *Checker) compile(text string) *schema {
	if len(text) > largestSchema {
		return nil
	}
	key := sha256.Sum256([]byte(text))
	s, ok := c.schemas.Get(key)
	if !ok {
		s = newSchema(text)
		c.schemas.Add(key, s)
	}
	return s
}
