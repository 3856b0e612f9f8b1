// Package guard finds personal data, secrets and prompt injection in the texts
// of a request, and masks and restores what it found. It uses neither the
// network nor the disk, and its time is linear in the input.
//
// [Guard.Screen] reports what it finds. [NewMask] swaps those values for placeholders,
// and the same [Mask] swaps them back in the answer, whole or as a stream.
package guard

import (
	"crypto/cipher"
	"errors"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"osr/guard/internal/injection"
)

// A Role says who wrote a text.
type Role string

// The roles. Only User and Tool texts are scanned for injection.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// A Text is one piece of a request.
type Text struct {
	Role    Role
	Content string
	// JSON says that Content is a JSON value or fragment, such as the
	// arguments of a tool call, which masking must leave valid.
	JSON bool
}

// A Span is a piece of personal data or a secret.
type Span struct {
	Text       int // index among the screened texts
	Start, End int // UTF-8 byte offsets into that text's Content
	Type       Type
	// Quiet spans are reported, but trigger nothing and are not masked.
	Quiet bool
	// Reason explains the finding without quoting the value.
	Reason string
}

// An Injection is a passage that tries to give the model orders.
type Injection struct {
	Text       int // index among the screened texts
	Start, End int // UTF-8 byte offsets into that text's Content
	Score      float64
	Reason     string
}

// A Report holds what Screen found.
type Report struct {
	// Spans are sorted by text and offset, and do not overlap.
	Spans []Span
	// Injections are those at or over the threshold, at most one a text.
	Injections []Injection
	// InjectionScore is the highest score of any text, from 0 to 1.
	InjectionScore float64
}

// Options configure a Guard. The zero value looks for everything.
type Options struct {
	SkipPII, SkipInjection bool
	// Types are the built-in types to look for; empty means all.
	// Patterns apply whether or not their types are listed.
	Types []Type
	// Profile is "default" (or empty) or "coding", under which author lines,
	// licence headers, example domains and the like are Quiet.
	Profile string
	// AllowValues are never reported, whatever their case and punctuation.
	// A network such as 10.0.0.0/8 allows the IP addresses in it.
	AllowValues []string
	// AllowDomains allows e-mail addresses at these domains and below them.
	AllowDomains []string
	Patterns     []Pattern
	// InjectionThreshold is the lowest score reported; 0 means the default.
	InjectionThreshold float64
}

// A Guard screens texts. It is safe for concurrent use.
type Guard struct {
	finder    *finder // nil if personal data is skipped
	injection bool
	threshold float64
	verdicts  *lru.Cache[digest, verdict]
	digester  cipher.AEAD
}

// sharedDetector is built on first use and never changes, so that a Guard for
// each of many keys costs next to nothing.
var sharedDetector = sync.OnceValue(injection.New)

// New returns a Guard, or an error that lists every mistake in opts.
func New(opts Options) (*Guard, error) {
	finder, err := newFinder(opts)
	if t := opts.InjectionThreshold; !(t >= 0 && t <= 1) {
		err = errors.Join(err, fmt.Errorf("the injection threshold is %v; use a number from 0 to 1", t))
	}
	if err != nil {
		return nil, err
	}
	g := &Guard{injection: !opts.SkipInjection, threshold: opts.InjectionThreshold}
	if g.threshold == 0 {
		g.threshold = injection.Threshold
	}
	if !opts.SkipPII {
		g.finder = finder
	}
	if g.digester, err = newDigester(); err != nil {
		return nil, fmt.Errorf("create the verdict cache: %w", err)
	}
	if g.verdicts, err = lru.New[digest, verdict](cachedTexts); err != nil {
		return nil, fmt.Errorf("create the verdict cache: %w", err)
	}
	return g, nil
}

// Screen reads every text to its end and reports what it found.
func (g *Guard) Screen(texts []Text) Report {
	var report Report
	if g.finder == nil && !g.injection {
		return report
	}
	for i, text := range texts {
		v := g.recall(text)
		for _, span := range v.spans {
			span.Text = i
			report.Spans = append(report.Spans, span)
		}
		report.InjectionScore = max(report.InjectionScore, v.injection.Score)
		if in := v.injection; in.Score >= g.threshold {
			report.Injections = append(report.Injections, Injection{i, in.Start, in.End, in.Score, in.Reason})
		}
	}
	return report
}

// A verdict is all that is known about one text. It holds none of the text.
type verdict struct {
	spans     []Span
	injection injection.Verdict
}

func (g *Guard) judge(text Text) (v verdict) {
	if g.finder != nil {
		v.spans = g.finder.find(text.Content)
	}
	// A role that osr has never heard of is not a trusted one.
	if g.injection && text.Role != System && text.Role != Assistant {
		v.injection = sharedDetector().Scan(text.Content, text.Role == Tool)
	}
	return v
}
