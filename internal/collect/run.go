package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"osr/catalogue"
	"osr/internal/engine"
	"osr/internal/judge"
	"osr/ledger"
)

// A Run is the means to carry out a plan.
type Run struct {
	Engine *engine.Engine
	// Ledger is the engine's.
	Ledger *ledger.Ledger
	// Journal comes from OpenJournal.
	Journal *Journal
	// Budget bounds what this run and the journal's earlier ones cost together.
	Budget   catalogue.Money
	Parallel int
	// Report is told of each step, never twice at once.
	Report func(Progress)
}

// Progress is how far a run has come.
type Progress struct {
	Wanted int `json:"wanted"`
	Graded int `json:"graded"`
	// Spent includes earlier runs. Held is the worst case of the calls under way.
	Spent catalogue.Money `json:"spent_usd"`
	Held  catalogue.Money `json:"-"`
}

// A Result is what a run has collected. It is complete if all that was wanted is graded.
type Result struct {
	Progress
	// Stopped says why the run ended early, or is "".
	Stopped string `json:"stopped,omitempty"`
	Failed  []Gap  `json:"failed"`
	// Rows counts the lines of Data: each row that has an outcome.
	Rows int    `json:"rows"`
	Data []byte `json:"-"`
}

// Collect runs the jobs in the order of the rows, so that a budget that runs out
// leaves whole rows. Once ctx ends it starts no calls, and waits for those under way.
func (p *Plan) Collect(ctx context.Context, run Run) (result *Result, err error) {
	if err := run.Journal.begin(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, run.Journal.file.Close()) }()
	pay := &payer{engine: run.Engine, ledger: run.Ledger, journal: run.Journal, terms: p.terms, budget: run.Budget, failures: map[string]int{}}
	pay.ended = sync.NewCond(&pay.mu)

	result = &Result{Progress: Progress{Wanted: len(p.jobs)}, Failed: []Gap{}}
	var mu sync.Mutex
	group, calling := errgroup.WithContext(ctx)
	group.SetLimit(run.Parallel)
	// After a stop the remaining jobs still run, to take what the journal has for them.
	for _, j := range p.jobs {
		group.Go(func() error {
			got, err := p.do(calling, pay, j)
			mu.Lock()
			defer mu.Unlock()
			if _, failed := errors.AsType[*failure](err); failed {
				result.Failed = append(result.Failed, Gap{j.row.line, j.candidate.Entry.ID, err.Error()})
			} else if err != nil {
				return err
			} else {
				j.row.outcomes[j.candidate.Entry.ID] = got
				result.Graded++
			}
			result.Spent, result.Held = pay.spending()
			run.Report(result.Progress)
			return nil
		})
	}
	switch err := group.Wait(); {
	case errors.Is(err, errBudget):
		result.Stopped = errBudget.Error()
	case errors.Is(err, context.Canceled):
		result.Stopped = "the run was interrupted"
	case err != nil:
		return nil, err
	}
	result.Spent, result.Held = pay.spending()
	slices.SortFunc(result.Failed, func(a, b Gap) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Entry, b.Entry)) })
	return result, p.write(result)
}

// do gets one answer and grades it.
func (p *Plan) do(ctx context.Context, pay *payer, j job) (outcome, error) {
	question, err := j.question()
	if err != nil {
		return outcome{}, err
	}
	answer, err := pay.ask(ctx, question)
	if err != nil {
		return outcome{}, err
	}
	got := outcome{Usage: answer.Usage}
	if j.row.needsJudge() {
		if got.Score, err = p.judge(ctx, pay, j.row, answer); err != nil {
			return got, fmt.Errorf("the judge gave no grade: %w", err)
		}
	} else if j.row.matches(answer.Text) {
		got.Score = 1
	}
	return got, nil
}

func (p *Plan) judge(ctx context.Context, pay *payer, r *row, answer reply) (float64, error) {
	grading, err := p.grading(r, answer.Text)
	if err != nil {
		return 0, &failure{err.Error()}
	}
	grading.parent = answer.request
	verdict, err := pay.ask(ctx, grading)
	if err != nil {
		return 0, err
	}
	score, err := judge.Score(verdict.Text)
	if err != nil {
		return 0, &failure{"its reply has no score from 0 to 10; name another with --judge"}
	}
	return score, nil
}

func (p *Plan) write(result *Result) error {
	for _, r := range p.rows {
		if len(r.outcomes) == 0 {
			continue
		}
		line, err := r.result()
		if err != nil {
			return err
		}
		result.Rows, result.Data = result.Rows+1, append(result.Data, line...)
	}
	return nil
}
