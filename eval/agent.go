package eval

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/eval/internal/report"
)

// An Agent is a model that answers a row's query by searching, as an evaluation sees it.
type Agent interface {
	// Answer lets the model search by one method, or by "auto", with hits delivered "inline" or as "pointers".
	Answer(ctx context.Context, q Query, method, delivery string) (Answer, error)
	// Judge scores an answer against a reference, from 0 to 1.
	Judge(ctx context.Context, q Query, answer, reference string) (float64, error)
}

// An Answer is what an agent said, and what that took. Text is empty if the request was refused.
type Answer struct {
	Text          string
	Steps, Tokens int
	Cost          catalogue.Money
}

// A grader scores a row's answers.
type grader func(ctx context.Context, answer string) (float64, error)

// EvaluateAgent adds to the result of EvaluateSearch how an agent does with each method and delivery.
// If the agent fails midway, the rows that it finished in every way are reported, since they have been paid for.
func (d *Dataset) EvaluateAgent(ctx context.Context, agent Agent, result *Result) error {
	s := result.report.Search
	if s == nil {
		return fmt.Errorf("%s holds no searches for an agent to make", d.name)
	}
	graders := make([]grader, len(d.rows))
	for i, r := range d.rows {
		var err error
		if graders[i], err = r.grader(agent); err != nil {
			return d.at(r, err)
		}
	}
	var ways []report.Way
	for _, m := range s.Methods {
		ways = append(ways, report.Way{Method: m.Method, Delivery: "inline"}, report.Way{Method: m.Method, Delivery: "pointers"})
	}
	s.Agent = &report.Agent{}
	for i, r := range d.rows {
		sums, err := r.ask(ctx, agent, graders[i], slices.Clone(ways))
		if err != nil && i == 0 {
			return d.at(r, err)
		} else if err != nil {
			s.Agent.Stopped = d.at(r, err).Error()
			break
		}
		ways, s.Agent.Rows = sums, i+1
	}
	n := report.Number(s.Agent.Rows)
	for _, w := range ways {
		w.Score, w.Cited, w.Steps, w.Tokens, w.Cost = w.Score/n, w.Cited/n, w.Steps/n, w.Tokens/n, w.Cost/n
		s.Agent.Ways = append(s.Agent.Ways, w)
	}
	return nil
}

// ask adds the row's figures to the sums of each way.
func (r *row) ask(ctx context.Context, agent Agent, grade grader, sums []report.Way) ([]report.Way, error) {
	for i := range sums {
		w, score := &sums[i], 0.0
		answer, err := agent.Answer(ctx, r.query(), w.Method, w.Delivery)
		if err == nil && answer.Text != "" {
			score, err = grade(ctx, answer.Text)
		}
		if err != nil {
			return nil, err
		}
		w.Score += report.Number(score)
		w.Cited += report.Number(point(r.isCitedBy(answer.Text)))
		w.Steps += report.Number(answer.Steps)
		w.Tokens += report.Number(answer.Tokens)
		w.Cost += report.Number(answer.Cost.Dollars())
	}
	return sums, nil
}

func point(earned bool) float64 {
	if earned {
		return 1
	}
	return 0
}

// anyOf matches any of the texts as whole words, in any case and spacing.
func anyOf(texts []string) string {
	var quoted []string
	for _, text := range texts {
		quoted = append(quoted, strings.Join(strings.Fields(regexp.QuoteMeta(text)), `\s+`))
	}
	const edge = `[^0-9A-Za-zÀ-ɏ]`
	return `(?i)(^|` + edge + `)(` + strings.Join(quoted, "|") + `)($|` + edge + `)`
}

func (r *row) isCitedBy(answer string) bool {
	cited, _ := regexp.MatchString(anyOf(r.relevant), answer) // Quoted text always compiles.
	return cited
}

// grader goes by the row's answer, pattern or reference. With none, an answer is right if it cites a relevant document.
func (r *row) grader(agent Agent) (grader, error) {
	labels := gjson.GetManyBytes(r.raw, "answer", "pattern", "reference")
	answers, pattern, reference := labels[0], labels[1].String(), labels[2].String()
	switch {
	case len(slices.DeleteFunc(labels, func(l gjson.Result) bool { return l.String() == "" })) > 1:
		return nil, errors.New("the row has more than one of answer, pattern and reference; keep one")
	case reference != "":
		return func(ctx context.Context, answer string) (float64, error) {
			return agent.Judge(ctx, r.query(), answer, reference)
		}, nil
	case answers.String() != "":
		var texts []string
		for _, answer := range answers.Array() {
			texts = append(texts, strings.TrimSpace(answer.String()))
		}
		if texts == nil || answers.IsObject() || slices.Contains(texts, "") {
			return nil, errors.New("answer must be a text, or a list of texts of which any is right")
		}
		pattern = anyOf(texts)
	case pattern == "":
		pattern = anyOf(r.relevant)
	}
	right, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("pattern is not valid: %w", err)
	}
	return func(_ context.Context, answer string) (float64, error) { return point(right.MatchString(answer)), nil }, nil
}
