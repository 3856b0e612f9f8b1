package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/eval/internal/report"
	"osr/internal/engine"
	"osr/internal/judge"
	"osr/internal/search"
	"osr/internal/wire"
)

const agentInstructions = "Answer the question from the documents, which you can search and read with your tools. " +
	"Be brief, and cite the documents that you used as [path]."

// An Agent is a model that answers each query with osr's tools, once for each method of search and
// each delivery of hits. Its calls cost money, and are in the ledger.
type Agent struct {
	// Model is the id of the entry that answers.
	Model string
	// Judge is the id of the entry that grades answers against a reference. The default is the configuration's.
	Judge string
	// Budget bounds what the two spend together.
	Budget catalogue.Money
}

// An agentRun is an agent at work. Its Budget is what is left.
type agentRun struct {
	*searcher
	Agent
}

// askAgent measures the agent with each method and delivery. If it fails midway,
// the rows that it finished in every way are reported, since they have been paid for.
func (d *Dataset) askAgent(ctx context.Context, s *searcher, options Options, methods []report.Method) (*report.Agent, error) {
	agent := &agentRun{s, *options.Agent}
	agent.Judge = cmp.Or(agent.Judge, d.config.Judge.Entry)
	if i := slices.IndexFunc(d.rows, func(r *row) bool { return r.text("reference") != "" }); i >= 0 && agent.Judge == "" {
		return nil, d.at(d.rows[i], errors.New("a row with a reference needs a judge; add --judge with a model's id"))
	}
	var ways []report.Way
	for _, m := range methods {
		ways = append(ways, report.Way{Method: m.Method, Delivery: "inline"}, report.Way{Method: m.Method, Delivery: "pointers"})
	}
	figures, progress := &report.Agent{}, options.Progress.of("Asking "+agent.Model)
	for i, r := range d.rows {
		sums, err := agent.ask(ctx, r, slices.Clone(ways))
		if err != nil && i == 0 {
			return nil, d.at(r, err)
		} else if err != nil {
			figures.Stopped = d.at(r, err).Error()
			break
		}
		ways, figures.Rows = sums, i+1
		progress(i+1, len(d.rows))
	}
	n := report.Number(figures.Rows)
	for _, w := range ways {
		w.Score /= n
		w.Cited /= n
		w.Steps /= n
		w.Tokens /= n
		w.Cost /= n
		figures.Ways = append(figures.Ways, w)
	}
	return figures, nil
}

// ask adds the row's figures to the sums of each way.
func (a *agentRun) ask(ctx context.Context, r *row, sums []report.Way) ([]report.Way, error) {
	c, err := a.corpusOf(r)
	if err != nil {
		return nil, err
	}
	for i := range sums {
		w := &sums[i]
		call := engine.Call{Only: &engine.Only{Corpus: c.ID, Method: w.Method, Delivery: search.Delivery(w.Delivery)}}
		receipt, err := a.chat(ctx, r, call, a.Model, agentInstructions, r.text("query"))
		if refusal, ok := errors.AsType[*wire.Error](err); err != nil && (!ok || refusal.Code != wire.GuardBlocked) {
			return nil, err
		}
		w.Steps += report.Number(receipt.Steps)
		w.Cost += report.Number(receipt.Cost.Dollars())
		if err != nil {
			continue // A query that the guard blocks scores nothing.
		}
		score, err := a.grade(ctx, r, receipt)
		if err != nil {
			return nil, err
		}
		w.Score += report.Number(score)
		w.Tokens += report.Number(receipt.Answer.Usage.Input + receipt.Answer.Usage.Output)
		if r.isCitedBy(receipt.Answer.Text) {
			w.Cited++
		}
	}
	return sums, nil
}

// grade scores an answer from 0 to 1.
func (a *agentRun) grade(ctx context.Context, r *row, answered *engine.Receipt) (float64, error) {
	answer := answered.Answer.Text
	switch right, err := r.rightAnswers(); {
	case err != nil || answer == "" || right != nil && !right.MatchString(answer):
		return 0, err
	case right != nil:
		return 1, nil
	}
	question := judge.Prompt("user: "+r.text("query"), answer, r.text("reference"))
	verdict, err := a.chat(ctx, r, engine.Call{Own: true, ParentID: answered.RequestID}, a.Judge, judge.Instructions, question)
	if err != nil {
		return 0, err
	}
	return judge.Score(verdict.Answer.Text)
}

// chat makes a call under the row's key and rules, and within what is left of the budget.
func (a *agentRun) chat(ctx context.Context, r *row, call engine.Call, model, instructions, text string) (*engine.Receipt, error) {
	options := wire.Object{}
	for _, key := range wire.OptionKeys() {
		options.Set(key, gjson.GetBytes(r.raw, key)).Set(key, gjson.GetBytes(r.raw, "osr."+key))
	}
	options["tag"], options["toolbox"] = "eval", call.Only != nil
	call.Key = r.key
	call.Terms = a.terms[r.key]
	call.Header = r.header.Clone()
	call.Header.Add("X-OSR-Max-Cost", max(a.Budget, 0).String())
	// An answer drawn from an on-premises corpus may quote it.
	if c, _ := a.corpusOf(r); c == nil || c.OnPrem {
		call.Header.Add("X-OSR-On-Prem", "true")
	}
	call.Body = wire.Object{
		"model": model, "osr": options, "messages": []wire.Object{{"role": "system", "content": instructions}, {"role": "user", "content": text}},
	}.JSON()

	receipt, err := a.engine.Serve(ctx, call)
	a.Budget -= receipt.Cost
	switch {
	case err != nil:
		return receipt, fmt.Errorf("%w ($%s of --budget-usd is left)", err, a.Budget)
	case receipt.MovedBy != "":
		return receipt, fmt.Errorf("the rule %q forbids %q ($%s of --budget-usd is left)", receipt.MovedBy, model, a.Budget)
	case receipt.OutputLimit > 0 && receipt.Answer.Finish == wire.Cut && receipt.Steps < a.engine.Config().Toolbox.MaxSteps:
		return receipt, errors.New("a cost cap cut an answer short; raise --budget-usd")
	}
	return receipt, nil
}
