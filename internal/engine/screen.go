package engine

import (
	"cmp"
	"slices"
	"strings"

	"osr/configs"
	"osr/guard"
	"osr/internal/wire"
	"osr/ledger"
	"osr/router"
)

const (
	defaultThreshold = 0.5
	// mostFindings bounds a row of the ledger. The first of each type is always kept.
	mostFindings = 100
)

// findings are what the guard found in a request.
type findings struct {
	report guard.Report
	// attacks are the injections that count. The report may also hold doubtful ones.
	attacks []guard.Injection
	// inherited holds the findings of the request on whose behalf osr makes this one.
	inherited *router.Request
	// carried holds the findings of earlier requests whose text this one has in a form that the guard cannot read.
	carried []ledger.Finding
	// unmaskable says that the provider can read that text, so a mask would hide nothing.
	unmaskable bool
	mask       *guard.Mask
}

// carry takes on the findings of an earlier request, to which a field refers.
func (f *findings) carry(types []string, injection bool, message int, field string) {
	if injection {
		types = append(slices.Clip(types), ledger.Injection)
	}
	for _, kind := range types {
		if !slices.ContainsFunc(f.carried, func(c ledger.Finding) bool { return c.Type == kind }) {
			f.carried = append(f.carried, ledger.Finding{Type: kind, Message: message, Field: field})
		}
	}
}

// screen runs the guard over all the text that would leave, and tells the router what it found.
func (p *plan) screen() {
	f, q := &p.findings, &p.query
	f.report = p.policy.guard.Screen(p.request.Texts)
	for _, span := range f.report.Spans {
		if !span.Quiet && !slices.Contains(q.PII, string(span.Type)) {
			q.PII = append(q.PII, string(span.Type))
		}
	}
	for _, c := range f.carried {
		if c.Type != ledger.Injection && !slices.Contains(q.PII, c.Type) {
			q.PII = append(q.PII, c.Type)
		}
	}
	q.Maskable = f.inherited == nil && !f.unmaskable && !p.mediaCounts()
	if p.mediaCounts() {
		q.PII = append(q.PII, string(configs.MediaType))
	}
	if f.inherited != nil {
		// The parent's text, quoted in osr's own prompt, has been judged in its own place.
		q.PII, q.Injection = append(q.PII, f.inherited.PII...), f.inherited.Injection
		return
	}
	p.countAttacks(func(i guard.Injection) bool { return i.Score >= p.policy.threshold })
}

func (p *plan) countAttacks(counts func(guard.Injection) bool) {
	f := &p.findings
	f.attacks = slices.DeleteFunc(slices.Clone(f.report.Injections), func(i guard.Injection) bool { return !counts(i) })
	p.query.Injection = len(f.attacks) > 0 || slices.ContainsFunc(f.carried, func(c ledger.Finding) bool { return c.Type == ledger.Injection })
}

// mediaCounts reports whether the request has images, audio or files that count as personal data.
func (p *plan) mediaCounts() bool {
	return len(p.request.Media) > 0 && p.policy.Guard.MediaIsPersonal && p.policy.Guard.PII != configs.Off
}

// mask returns what hides the request's personal data from a candidate, or nil if nothing is to be hidden.
func (p *plan) mask(c *router.Candidate) *guard.Mask {
	if len(p.query.PII) == 0 || p.policy.Guard.PII != configs.Mask && !c.Standing.Masked {
		return nil
	}
	return p.maskAll()
}

// maskAll returns the mask over all that was found, or nil if nothing was.
func (p *plan) maskAll() *guard.Mask {
	if p.findings.mask == nil && len(p.findings.report.Spans) > 0 {
		p.findings.mask = guard.NewMask(p.request.Texts, p.findings.report.Spans)
	}
	return p.findings.mask
}

// blocked refuses a request that the guard is set to block. It names types and places, never values.
func (p *plan) blocked() error {
	const mostNamed = 5
	settings := &p.policy.Guard
	if settings.PII != configs.Block && settings.Injection != configs.Block && !p.mediaCounts() {
		return nil
	}
	var named []string
	var param string
	for _, finding := range p.listFindings() {
		blocks := settings.PII == configs.Block && !finding.Quiet
		switch finding.Type {
		case ledger.Injection:
			blocks = settings.Injection == configs.Block
		case string(configs.MediaType):
			// What cannot be read cannot be masked, and may only go where no masking is called for.
			blocks = blocks || settings.PII == configs.Mask
		}
		if blocks && len(named) < mostNamed {
			named = append(named, finding.String())
			param = cmp.Or(param, finding.Place())
		}
	}
	if named == nil {
		return nil
	}
	return wire.Errorf(wire.GuardBlocked, "the guard blocked this request: %s; remove that and send it again", strings.Join(named, ", ")).At(param)
}

// listFindings counts the findings by type and place.
func (p *plan) listFindings() []ledger.Finding {
	var list []ledger.Finding
	name := strings.TrimPrefix(p.request.List, "messages") // A finding leaves the usual name out.
	add := func(kind string, at wire.Place, quiet bool) {
		sameKind := func(f ledger.Finding) bool { return f.Type == kind && f.Quiet == quiet }
		samePlace := func(f ledger.Finding) bool { return sameKind(f) && f.Message == at.Message && f.Field == at.Field }
		if i := slices.IndexFunc(list, samePlace); i >= 0 {
			list[i].Count++
		} else if len(list) < mostFindings || !slices.ContainsFunc(list, sameKind) {
			list = append(list, ledger.Finding{Type: kind, List: name, Message: at.Message, Field: at.Field, Count: 1, Quiet: quiet})
		}
	}
	for _, span := range p.findings.report.Spans {
		add(string(span.Type), p.request.Places[span.Text], span.Quiet)
	}
	for _, attack := range p.findings.attacks {
		add(ledger.Injection, p.request.Places[attack.Text], false)
	}
	if p.mediaCounts() {
		for _, at := range p.request.Media {
			add(string(configs.MediaType), at, false)
		}
	}
	for _, c := range p.findings.carried {
		if !slices.ContainsFunc(list, func(f ledger.Finding) bool { return f.Type == c.Type && !f.Quiet }) {
			add(c.Type, wire.Place{Message: c.Message, Field: c.Field}, false)
		}
	}
	return list
}
