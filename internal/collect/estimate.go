package collect

import (
	"slices"

	"osr/catalogue"
)

// A judge reads about this many tokens beside the conversation and the answer, and writes about this many.
const judgeFraming, judgeReply, judgeReasoning = 150, 60, 600

// An Estimate is what is left to pay for, by the router's prediction of each answer's length.
type Estimate struct {
	Rows int `json:"rows"`
	// Answers has a line for each entry that still has prompts to answer.
	Answers []Share         `json:"answers"`
	Judging Share           `json:"judging,omitzero"`
	Cost    catalogue.Money `json:"cost_usd"`
	// Spent is what earlier runs have used of the budget.
	Spent   catalogue.Money `json:"spent_usd"`
	Skipped []Gap           `json:"skipped"`
}

// A Share is one entry's part of an estimate.
type Share struct {
	Entry string          `json:"entry"`
	Calls int             `json:"calls"`
	Cost  catalogue.Money `json:"cost_usd"`
}

// Estimate prices the calls that the journal has no reply to.
func (p *Plan) Estimate(journal *Journal) (*Estimate, error) {
	e := &Estimate{Rows: len(p.rows), Answers: []Share{}, Spent: journal.Spent(), Skipped: append([]Gap{}, p.skipped...)}
	shares, counted := map[string]*Share{}, map[string]bool{}
	for _, id := range p.setup.Config.EntryIDs() {
		shares[id] = &Share{Entry: id}
	}
	add := func(to *Share, cost catalogue.Money) {
		to.Calls, to.Cost, e.Cost = to.Calls+1, to.Cost+cost, e.Cost+cost
	}
	for _, j := range p.jobs {
		question, err := j.question()
		if err != nil {
			return nil, err
		}
		answer, answered := journal.whole(question.id)
		if !answered && !counted[question.id] {
			counted[question.id] = true
			add(shares[question.entry.ID], j.candidate.Cost)
		}
		if j.row.needsJudge() && (!answered || !p.graded(journal, j.row, answer.Text)) {
			e.Judging.Entry = p.options.Judge
			add(&e.Judging, p.judgeCost(j))
		}
	}
	for _, id := range p.setup.Config.EntryIDs() {
		e.Answers = append(e.Answers, *shares[id])
	}
	e.Answers = slices.DeleteFunc(e.Answers, func(s Share) bool { return s.Calls == 0 })
	return e, nil
}

func (p *Plan) graded(journal *Journal, r *row, answer string) bool {
	grading, err := p.grading(r, answer)
	if err != nil {
		return false
	}
	_, graded := journal.whole(grading.id)
	return graded
}

func (p *Plan) judgeCost(j job) catalogue.Money {
	entry := p.setup.Config.Entry(p.options.Judge)
	usage := catalogue.Usage{Input: judgeFraming + j.row.request.Size.Input + int(j.candidate.Prediction.OutputTokens), Output: judgeReply}
	if entry.Can(catalogue.Reasoning) {
		usage.Output += judgeReasoning
	}
	return entry.Price.Cost(usage)
}
