package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/corpus"
	"osr/internal/corpus/document"
	"osr/internal/search"
	"osr/internal/tokens"
	"osr/internal/toolbox"
	"osr/internal/verify"
	"osr/internal/wire"
	"osr/router"
	"osr/router/learn"
)

const (
	mostReaders = 10
	withheld    = "withheld by the guard"
	// longestReading is the most bytes that one reader is given, and that claims are checked against for each source.
	longestReading = 32 << 10
)

// A reading is a document on its way through research.
type reading struct {
	toolbox.Passage
	findings []toolbox.Finding
	// dropped says why it has no findings, and err is set if that is because nobody could read it.
	dropped string
	err     error
}

// research has cheap models read the best documents, and returns what they found and could prove.
func (t *toolCall) research(ctx context.Context, args toolbox.ResearchArgs) (toolbox.Result, error) {
	if args.Files < 0 || args.Files > mostReaders {
		return toolbox.Result{}, wire.Invalid("files", "must be a whole number from 1 to %d", mostReaders)
	}
	if err := t.admitAlone(); err != nil {
		return toolbox.Result{}, err
	}
	t.notable = true
	if c, err := search.Find(t.setup.Config, args.Corpus); err == nil && c.OnPrem {
		t.stayOnPrem() // Already, since the guard may ask another entry about the question.
	}
	if err := t.screenArgument(ctx, "question", args.Question); err != nil {
		return toolbox.Result{}, err
	}
	call := t.call
	call.parent = t.exchange
	found, err := t.runSearch(ctx, call, search.Request{
		Query: args.Question, Corpus: args.Corpus, Path: args.Path, Since: args.Since, Until: args.Until,
		Top: cmp.Or(args.Files, toolTop), Delivery: search.Inline, Excerpts: 8, Context: 3,
	})
	if err != nil {
		return toolbox.Result{}, err
	}
	if len(found.Hits) == 0 {
		return resultOf(found), nil
	}
	if found.OnPrem {
		t.stayOnPrem()
	}
	readings := t.gather(ctx, found)
	t.delegate(ctx, args.Question, readings)
	if !slices.ContainsFunc(readings, func(r *reading) bool { return r.err == nil }) {
		return toolbox.Result{}, readings[0].err
	}
	return t.report(ctx, found, readings, t.prove(ctx, readings)), nil
}

// gather returns each hit's document, or its excerpts if that is long, once it has passed the guard.
func (t *toolCall) gather(ctx context.Context, found *search.Answer) []*reading {
	passages := make([]toolbox.Passage, len(found.Hits))
	for i, hit := range found.Hits {
		text, whole := t.wholeText(t.setup.Config.Corpus(found.Corpus), hit.Path)
		if !whole {
			excerpts := toolbox.OfHits([]corpus.Hit{hit})
			text = document.Clip(excerpts.Plain(), longestReading)
		}
		passages[i] = toolbox.Passage{Source: hit.Path, Date: hit.Date, Text: text}
	}
	var readings []*reading
	for i, ruling := range t.screenPassages(ctx, passages) {
		r := &reading{Passage: passages[i]}
		if ruling.WithheldFor != nil {
			r.dropped = withheld
		}
		readings = append(readings, r)
	}
	return readings
}

func (t *toolCall) wholeText(c *configs.Corpus, path string) (text string, ok bool) {
	if c == nil {
		return "", false
	}
	opened, err := t.searching.library.Open(t.setup.Config, c)
	if err != nil {
		return "", false
	}
	page, err := opened.Read(path, 1, longestReading+1)
	return page.Text, err == nil && len(page.Text) <= longestReading
}

// delegate has the documents read, all at once.
func (t *toolCall) delegate(ctx context.Context, question string, readings []*reading) {
	readings = slices.DeleteFunc(slices.Clone(readings), func(r *reading) bool { return r.dropped != "" })
	var newest document.Day
	for _, r := range readings {
		newest = max(newest, r.Date)
	}
	before, rules := t.spent, t.shareCap(len(readings))
	var readers []*exchange
	var work sync.WaitGroup
	for _, r := range readings {
		own := *t.plan
		own.query.Rules = rules
		reader := &exchange{Engine: t.Engine, plan: &own, call: t.call, receipt: t.receipt, spent: before}
		readers = append(readers, reader)
		work.Go(func() {
			reply, err := reader.ask(ctx, t.setup.Config.Toolbox.Reader, toolbox.ReaderInstructions,
				toolbox.ReaderPrompt(question, r.String(), document.DayOf(t.began), newest))
			if err != nil {
				r.dropped, r.err = "not read ("+causeOf(err)+")", err
				return
			}
			read, err := toolbox.ParseReading(reply)
			if err != nil {
				r.dropped = "not read (" + err.Error() + ")"
				return
			}
			r.findings = read.Findings
			if r.findings == nil {
				r.dropped = strings.ReplaceAll(read.Verdict, "_", " ")
			}
		})
	}
	work.Wait()
	for _, reader := range readers {
		t.spent += reader.spent - before
	}
}

// shareCap returns the rules for each of n model calls that run at once, so that together they keep to the cost cap.
func (t *toolCall) shareCap(n int) []router.Rule {
	probe := t.query
	probe.Kind = catalogue.Model
	probe.Weights = t.policy.Weights
	probe.Features = learn.Read(nil, false)
	applied := t.setup.router.Route(&probe, t.learner.State()).Rules
	rules := slices.Clone(t.query.Rules)
	for _, rule := range slices.Concat(t.setup.Config.Rules, t.query.Rules) {
		if limit := rule.Require.MaxCost; limit != nil && n > 1 && slices.Contains(applied, rule.Name) {
			share := t.spent + (*limit-t.spent)/catalogue.Money(n)
			rules = append(rules, router.Rule{Name: "a reader's share of " + rule.Name, Require: router.Requirement{MaxCost: &share}})
		}
	}
	return rules
}

// prove drops the findings that fail verification, and says which checks ran.
func (t *toolCall) prove(ctx context.Context, readings []*reading) string {
	var sources, claims []string
	total := 0
	for _, r := range readings {
		evidence := verify.NewEvidence(string(r.Date) + "\n" + r.Text)
		total += len(r.findings)
		r.findings = slices.DeleteFunc(r.findings, func(f toolbox.Finding) bool { return !f.Stands(evidence) })
		for _, f := range r.findings {
			sources = append(sources, toolbox.Passage{Source: r.Source, Date: r.Date, Text: f.Quote}.String())
			claims = append(claims, f.Claim)
		}
	}
	checks := fmt.Sprintf("Quotations and figures: %d findings checked, %d dropped.", total, total-len(claims))
	if claims == nil {
		return checks
	}
	supported, err := t.checkClaims(ctx, sources, claims)
	if err != nil {
		return checks + " Claims: not checked (" + causeOf(err) + ")."
	}
	checked, dropped := 0, 0
	for _, r := range readings {
		var kept []toolbox.Finding
		for _, f := range r.findings {
			checked++
			if supported[checked-1] {
				kept = append(kept, f)
			}
		}
		r.findings, dropped = kept, dropped+len(r.findings)-len(kept)
	}
	return checks + fmt.Sprintf(" Claims: %d checked by a model, %d dropped.", checked, dropped)
}

func (t *toolCall) report(ctx context.Context, found *search.Answer, readings []*reading, checks string) toolbox.Result {
	result := toolbox.Result{Notes: found.Notes, OnPrem: found.OnPrem}
	var dropped []string
	for _, r := range readings {
		if r.err == nil && r.dropped != withheld {
			t.keptOut += tokens.Estimate(r.Text)
		}
		var findings []string
		for _, f := range r.findings {
			findings = append(findings, f.String())
		}
		if findings == nil {
			dropped = append(dropped, r.Source+": "+cmp.Or(r.dropped, "its findings failed the checks"))
			continue
		}
		result.Passages = append(result.Passages, toolbox.Passage{Source: r.Source, Date: r.Date, Text: strings.Join(findings, "\n")})
		if err := t.noteRead(ctx, t.call.Key, t.session.client, found.Corpus, r.Source); err != nil {
			t.log.Warn("a finding teaches nothing, since the ledger cannot be written", "error", err)
		}
	}
	result.Note("%d of %d documents gave findings. %s", len(result.Passages), len(readings), checks)
	if dropped != nil {
		result.Passages = append(result.Passages, toolbox.Passage{Text: "Dropped:\n" + strings.Join(dropped, "\n")})
	}
	t.keptOut -= tokens.Estimate(result.Plain())
	return result
}
