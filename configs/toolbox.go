package configs

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"osr/router"
)

// A Toolbox holds the settings of the tools that osr offers, over MCP and in chat completions.
type Toolbox struct {
	Chat Offer
	// MaxSteps bounds the calls of a model in one chat completion.
	MaxSteps int
	// Reader is the preset or the entry that reads files and checks claims.
	Reader string
	// A result of more than OffloadTokens is stored, for Keep, among at most MaxBytes of others.
	OffloadTokens int
	Keep          time.Duration
	MaxBytes      int64
}

// An Offer says which chat completions get osr's tools.
type Offer string

// The offers. Under Always, a request can still decline.
const (
	OnRequest Offer = "request"
	Always    Offer = "always"
	Never     Offer = "never"
)

// ResultsDir returns the folder of the tools' stored results.
func (c *Config) ResultsDir() string { return filepath.Join(c.DataDir, "results") }

func (r *reader) toolbox(c *Config, spec *toolboxSpec) {
	const leastOffloaded = 200 // Below that, what replaces a result is no shorter.
	c.Toolbox = Toolbox{
		Chat: choice(r, spec.place, "chat", spec.Chat, OnRequest, Always, Never), MaxSteps: int(or(spec.MaxSteps, 8)),
		Reader: cmp.Or(spec.Reader, "auto:cheap"), OffloadTokens: int(or(spec.OffloadTokens, 20_000)),
		Keep: cmp.Or(spec.Keep, 24*time.Hour), MaxBytes: int64(or(spec.MaxMiB, 256) * (1 << 20)),
	}
	if c.Toolbox.MaxSteps < 2 {
		r.problem(spec.at("max_steps"), "allow at least 2", "max_steps leaves no room to call a tool and then answer")
	}
	if c.Toolbox.OffloadTokens < leastOffloaded {
		r.problem(spec.at("offload_tokens"), "use at least 200", "offload_tokens is too low to save anything")
	}
	if !slices.Contains(router.Presets(), c.Toolbox.Reader) {
		r.modelID(c, spec.at("reader"), c.Toolbox.Reader)
	}
}
