// Package collect makes outcome rows from a team's own prompts. It puts each
// prompt to each permitted model through the engine, and grades the answers.
// Every call is kept in a journal, so that running it again pays for none twice.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/engine"
	"osr/internal/suggest"
	"osr/internal/table"
	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// Options say what to collect.
type Options struct {
	// Entries are the models to run. The default is all.
	Entries []string
	// Judge grades the rows that have neither answer nor pattern. The default is the configuration's.
	Judge string
	// Learned sharpens the estimate.
	Learned *learn.State
	// Terms looks up the key that a row names.
	Terms func(key string) (ledger.Terms, error)
}

// A Plan is the calls that a file of prompts takes.
type Plan struct {
	setup   *engine.Setup
	options Options
	terms   map[string]ledger.Terms
	rows    []*row
	jobs    []job
	// skipped has what will not be run, and why.
	skipped []Gap
}

// A job is one prompt on one entry.
type job struct {
	row       *row
	candidate router.Candidate
	decision  *router.Decision
}

// A Gap is an outcome that is missing, and why. Entry is "" if all of the row's are.
type Gap struct {
	Line  int    `json:"line"`
	Entry string `json:"entry,omitempty"`
	Why   string `json:"why"`
}

// NewPlan reads the prompts and works out who may answer each. It calls nobody.
func NewPlan(ctx context.Context, name string, file io.Reader, setup *engine.Setup, options Options) (*Plan, error) {
	config := setup.Config
	options.Judge = cmp.Or(options.Judge, config.Judge.Entry)
	for _, id := range append(slices.Clone(options.Entries), options.Judge) {
		if entry := config.Entry(id); id != "" && (entry == nil || entry.Kind != catalogue.Model) {
			return nil, fmt.Errorf("%q is not a model of the catalogue; %s", id, suggest.Fix(id, config.EntryIDs()))
		}
	}
	rows, err := table.Read(name, file, config.EntryIDs())
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf(`%s has no rows; write one a line, such as {"prompt": "What is 17 * 23?", "pattern": "391"}`, name)
	}
	p := &Plan{setup: setup, options: options, terms: map[string]ledger.Terms{}}
	for _, read := range rows {
		r, err := readRow(read, config.EntryIDs())
		if err == nil {
			err = cmp.Or(ctx.Err(), p.add(r))
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, read.Line, err)
		}
	}
	return p, nil
}

func (p *Plan) add(r *row) (err error) {
	p.rows = append(p.rows, r)
	if _, known := p.terms[r.key]; !known {
		if p.terms[r.key], err = p.options.Terms(r.key); err != nil {
			return err
		}
	}
	x, err := p.route(r, r.routed)
	if err != nil {
		return err
	}
	if r.needsJudge() && p.options.Judge == "" {
		return errors.New("the row has no way to be graded; give it an answer or a pattern, or name a model with --judge")
	}
	if why := cmp.Or(x.Refusal, r.lostRule(x.Rules), p.barsJudge(r, x)); why != "" {
		p.skipped = append(p.skipped, Gap{Line: r.line, Why: why})
		return nil
	}

	skip := func(id, why string) { p.skipped = append(p.skipped, Gap{r.line, id, why}) }
	for _, c := range x.Ranked {
		switch id := c.Entry.ID; {
		case !p.wants(r, id):
		case slices.Contains(r.never, id):
			skip(id, "the row's never forbids it")
		case c.Standing.Masked:
			skip(id, "a rule allows it only as a masked fallback")
		default:
			p.jobs = append(p.jobs, job{r, c, x.Decision})
			err = cmp.Or(err, p.checkPrice(id))
			if r.needsJudge() {
				err = cmp.Or(err, p.checkPrice(p.options.Judge))
			}
		}
	}
	for _, excluded := range x.Excluded {
		if p.wants(r, excluded.Entry) {
			skip(excluded.Entry, "excluded by "+excluded.Rule)
		}
	}
	return err
}

func (p *Plan) wants(r *row, id string) bool {
	return r.outcomes[id] == nil && (len(p.options.Entries) == 0 || slices.Contains(p.options.Entries, id))
}

func (p *Plan) checkPrice(id string) error {
	if p.setup.Config.Entry(id).PriceKnown() {
		return nil
	}
	return fmt.Errorf("the price of %q is unknown, so no budget could be kept; give it one in the catalogue, or choose other entries", id)
}

func (p *Plan) route(r *row, request []byte) (*engine.Explanation, error) {
	return p.setup.Route(engine.Question{Row: request, Header: r.header, Key: r.key, Terms: p.terms[r.key]}, p.options.Learned)
}

// barsJudge says why the row's judge may not see it, or "". The guard will read the judge's
// prompt too, but quoted and shortened, so what binds the judge is what it found in the row itself.
func (p *Plan) barsJudge(r *row, x *engine.Explanation) string {
	if !r.needsJudge() {
		return ""
	}
	const fix = "; give the row an answer or a pattern"
	id := p.options.Judge
	policy, own := p.setup.Config.Keys[r.key]
	if !own {
		policy = p.setup.Config.Default
	}
	forbidden := slices.IndexFunc(x.Excluded, func(e router.Exclusion) bool { return e.Entry == id && !e.Unable })
	masked := slices.ContainsFunc(x.Ranked, func(c router.Candidate) bool { return c.Entry.ID == id && c.Standing.Masked })
	found := slices.ContainsFunc(x.Findings, func(f ledger.Finding) bool { return !f.Quiet })
	switch {
	case forbidden >= 0:
		return fmt.Sprintf("the judge %s is excluded by %s%s", id, x.Excluded[forbidden].Rule, fix)
	case slices.Contains(r.never, id):
		return fmt.Sprintf("the row's never forbids the judge %s%s", id, fix)
	case masked, found && policy.Guard.PII == configs.Mask:
		return "the judge may not see what the guard found" + fix
	case len(r.request.Media) > 0:
		return "the judge cannot see images, audio or files" + fix
	}
	return ""
}
