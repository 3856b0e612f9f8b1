package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"osr/eval/internal/report"
	"osr/internal/suggest"
)

// A Searcher is the gateway's search, as an evaluation sees it.
type Searcher interface {
	// Corpus prepares the corpus that a row asks about.
	Corpus(ctx context.Context, q Query) (Corpus, error)
	// Search returns the first 10 documents for a row, by a method or by "auto".
	// If among is not nil, it holds the only documents that may be found.
	Search(ctx context.Context, q Query, method string, among []string) (Found, error)
}

// A Corpus is what a search looks through.
type Corpus struct {
	Documents []string
	// Embedder names its embedding model, and is "" if it has none.
	Embedder string
}

// Found is what a search returned. It is empty for one that was refused.
type Found struct {
	Entry  string
	Paths  []string
	Tokens int
}

const (
	routed = "auto"
	// Recall is judged on the first few hits, and nDCG on more.
	recallDepth, ndcgDepth = 5, 10
)

// ForSearch reports whether the rows are queries with relevant documents, for EvaluateSearch.
func (d *Dataset) ForSearch() bool { return d.rows[0].relevant != nil }

func (d *Dataset) onlySearches() error {
	return fmt.Errorf(`%s holds searches, which can only be evaluated; run "osr eval" on it`, d.name)
}

func (d *Dataset) checkSearchLabels(r *row) error {
	switch {
	case d.ForSearch() != (r.relevant != nil):
		return errors.New("some rows have relevant documents and some do not; keep searches in a file of their own")
	case len(r.relevant) == 0:
		return errors.New("relevant is empty; list at least one document")
	case gjson.GetBytes(r.raw, "query").Str == "":
		return errors.New("a row with relevant documents needs a query, as a string")
	}
	slices.Sort(r.relevant)
	r.relevant = slices.Compact(r.relevant)
	return nil
}

// EvaluateSearch is Evaluate for searches. It runs each row by every method and by
// the routed choice, one at a time, among all documents and again among fewer.
func (d *Dataset) EvaluateSearch(ctx context.Context, searcher Searcher, gate Gate) (*Result, error) {
	if err := gate.validate(d); err != nil {
		return nil, err
	}
	distractors, embedder, err := d.prepareSearch(ctx, searcher)
	if err != nil {
		return nil, err
	}
	if b := gate.Baseline; b != nil && b.file.Embedder != embedder {
		return nil, fmt.Errorf("the baseline %s was made with the embedding model %s, and this run has %s; use the same, or save a new one with --save-baseline",
			b.name, cmp.Or(b.file.Embedder, "(none)"), cmp.Or(embedder, "none"))
	}
	methods := []string{routed, "grep", "fts"}
	if embedder != "" {
		methods = append(methods, "vector", "hybrid")
	}

	s := &report.Search{Embedder: embedder, Distracted: []report.Method{}}
	most := len(slices.MaxFunc(distractors, func(a, b []string) int { return len(a) - len(b) }))
	var trials []*trial
	for _, count := range []int{0, 5, 10, 20, 30} { // 0 stands for all.
		if count > 0 && count >= most {
			break
		}
		for _, method := range methods {
			figures, found, err := d.measure(ctx, searcher, method, count, distractors)
			switch {
			case err != nil:
				return nil, err
			case count > 0:
				s.Distracted = append(s.Distracted, figures)
				continue
			case method == routed:
				s.Recall, s.NDCG, trials = figures.Recall, figures.NDCG, d.searchTrials(found)
			}
			s.Methods = append(s.Methods, figures)
		}
	}
	result := &Result{report: d.tally(trials)}
	result.report.Search, result.report.Notes = s, []string{}
	if embedder == "" {
		result.report.Notes = []string{`There is no embedding model, so vector and hybrid are left out; "osr index" fetches it.`}
	}
	return result.conclude(d, trials, gate)
}

// prepareSearch checks that the relevant documents exist. It returns each row's
// other documents, in an order that depends on the query alone, and the embedding models.
func (d *Dataset) prepareSearch(ctx context.Context, searcher Searcher) (distractors [][]string, embedder string, err error) {
	var embedders []string
	for _, r := range d.rows {
		corpus, err := searcher.Corpus(ctx, r.query())
		if err != nil {
			return nil, "", d.at(r, err)
		}
		for _, path := range r.relevant {
			if !slices.Contains(corpus.Documents, path) {
				return nil, "", d.at(r, fmt.Errorf("the corpus has no document %q; %s", path, suggest.Fix(path, corpus.Documents)))
			}
		}
		distractors, embedders = append(distractors, r.distractors(corpus.Documents)), append(embedders, corpus.Embedder)
	}
	if slices.Sort(embedders); embedders[0] == "" {
		return distractors, "", nil
	}
	return distractors, strings.Join(slices.Compact(embedders), ", "), nil
}

// distractors draws the first of the documents that are not relevant, one more than is ever asked for.
func (r *row) distractors(documents []string) []string {
	const most = 31
	query := gjson.GetBytes(r.raw, "query").Str
	var drawn []string
	for _, path := range documents {
		if !slices.Contains(r.relevant, path) {
			lot := sha256.Sum256([]byte(query + "\x00" + path))
			drawn = append(drawn, string(lot[:])+path)
		}
	}
	slices.Sort(drawn)
	drawn = slices.Clone(drawn[:min(len(drawn), most)])
	for i := range drawn {
		drawn[i] = drawn[i][sha256.Size:]
	}
	return drawn
}

// measure runs every row by one method, among its relevant documents and count others.
func (d *Dataset) measure(ctx context.Context, searcher Searcher, method string, count int, distractors [][]string) (report.Method, []Found, error) {
	m, share := report.Method{Method: method, Distractors: count}, 1/float64(len(d.rows))
	all, times := make([]Found, len(d.rows)), make([]time.Duration, len(d.rows))
	for i, r := range d.rows {
		var among []string
		if count > 0 {
			among = slices.Concat(r.relevant, distractors[i][:min(count, len(distractors[i]))])
		}
		began := time.Now()
		found, err := searcher.Search(ctx, r.query(), method, among)
		if err != nil {
			return m, nil, d.at(r, err)
		}
		all[i], times[i] = found, time.Since(began)
		m.Recall += report.Number(share * recall(found.Paths, r.relevant))
		m.NDCG += report.Number(share * ndcg(found.Paths, r.relevant))
		m.Tokens += report.Number(share * float64(found.Tokens))
	}
	slices.Sort(times)
	m.MS = report.Number(times[len(times)/2].Seconds() * 1000)
	return m, all, nil
}

// searchTrials counts a row as right if a relevant document is among the first few.
func (d *Dataset) searchTrials(found []Found) []*trial {
	trials := make([]*trial, len(d.rows))
	for i, r := range d.rows {
		t := &trial{row: r, Row: report.Row{Line: r.line, ID: gjson.GetBytes(r.raw, "id").String(), Entry: found[i].Entry, Verdict: report.Right}}
		if recall(found[i].Paths, r.relevant) == 0 {
			t.Verdict, t.Why = report.Wrong, fmt.Sprintf("%s is not among the first %d", r.relevant[0], recallDepth)
		}
		trials[i] = t
	}
	return trials
}

func recall(paths, relevant []string) float64 {
	hits := 0
	for _, path := range paths[:min(len(paths), recallDepth)] {
		if slices.Contains(relevant, path) {
			hits++
		}
	}
	return float64(hits) / float64(len(relevant))
}

func ndcg(paths, relevant []string) float64 {
	var gain, ideal float64
	for rank := range ndcgDepth {
		worth := 1 / math.Log2(float64(rank+2))
		if rank < len(paths) && slices.Contains(relevant, paths[rank]) {
			gain += worth
		}
		if rank < len(relevant) {
			ideal += worth
		}
	}
	return gain / ideal
}
