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

	"osr/eval/internal/report"
	"osr/internal/search"
	"osr/internal/suggest"
)

// Recall is judged on the first few hits, and nDCG on more.
const recallDepth, ndcgDepth = 5, 10

// forSearch reports whether the rows are queries with relevant documents.
func (d *Dataset) forSearch() bool { return d.rows[0].relevant != nil }

func (d *Dataset) checkSearchLabels(r *row) error {
	switch {
	case d.forSearch() != (r.relevant != nil):
		return errors.New("some rows have relevant documents and some do not; keep searches in a file of their own")
	case len(r.relevant) == 0:
		return errors.New("relevant is empty; list at least one document")
	case r.text("query") == "":
		return errors.New("a row with relevant documents needs a query, as a string")
	}
	for i, path := range r.relevant {
		r.relevant[i] = strings.TrimPrefix(strings.ReplaceAll(path, `\`, "/"), "./") // As a corpus names them, on any system.
	}
	r.relevant = distinct(r.relevant)
	return nil
}

func (d *Dataset) evaluateSearches(ctx context.Context, options Options) (result *Result, err error) {
	if options.Agent != nil {
		if err := d.checkGrading(); err != nil {
			return nil, err
		}
	}
	err = withSearcher(ctx, d.config, options.Corpus, searchesCost(d.config), func(s *searcher) error {
		result, err = d.compareMethods(ctx, s, options.Gate, options.Progress)
		return err
	})
	if err == nil && options.Agent != nil {
		err = withSearcher(ctx, d.config, options.Corpus, true, func(s *searcher) error {
			result.report.Search.Agent, err = d.askAgent(ctx, s, options, result.report.Search.Methods)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// compareMethods runs each row by every method and by the routed choice, one at a time, among all documents and again among fewer.
func (d *Dataset) compareMethods(ctx context.Context, searcher *searcher, gate Gate, progress Progress) (*Result, error) {
	distractors, embedder, err := d.prepareSearch(ctx, searcher, progress)
	if err != nil {
		return nil, err
	}
	if b := gate.Baseline; b != nil && b.file.Embedder != embedder {
		return nil, fmt.Errorf("the baseline %s was made with the embedding model %s, and this run has %s; use the same, or save a new one with --save-baseline",
			b.name, cmp.Or(b.file.Embedder, "(none)"), cmp.Or(embedder, "none"))
	}
	methods := []string{search.Auto, "grep", "fts"}
	if embedder != "" {
		methods = append(methods, "vector", "hybrid")
	}

	s := &report.Search{Embedder: embedder, Distracted: []report.Method{}}
	most := len(slices.MaxFunc(distractors, func(a, b []string) int { return len(a) - len(b) }))
	// Each count is a number of distractors, and 0 stands for all documents.
	counts := slices.DeleteFunc([]int{0, 5, 10, 20, 30}, func(count int) bool { return count > 0 && count >= most })
	searched, tell := 0, progress.of("Searching for "+d.name)
	step := func() {
		searched++
		tell(searched, len(counts)*len(methods)*len(d.rows))
	}
	var trials []*trial
	for _, count := range counts {
		for _, method := range methods {
			figures, found, err := d.measure(ctx, searcher, method, count, distractors, step)
			switch {
			case err != nil:
				return nil, err
			case count > 0:
				s.Distracted = append(s.Distracted, figures)
				continue
			case method == search.Auto:
				s.Recall = figures.Recall
				s.NDCG = figures.NDCG
				trials = d.searchTrials(found)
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
func (d *Dataset) prepareSearch(ctx context.Context, searcher *searcher, progress Progress) (distractors [][]string, embedder string, err error) {
	var embedders []string
	corpora := map[string]*indexed{}
	for _, r := range d.rows {
		c, err := searcher.corpusOf(r)
		if err == nil && corpora[c.ID] == nil {
			corpora[c.ID], err = searcher.index(ctx, c, r, progress)
		}
		if err != nil {
			return nil, "", d.at(r, err)
		}
		corpus := corpora[c.ID]
		for _, path := range r.relevant {
			if !slices.Contains(corpus.documents, path) {
				return nil, "", d.at(r, fmt.Errorf("the corpus has no document %q; %s", path, suggest.Fix(path, corpus.documents)))
			}
		}
		distractors = append(distractors, r.distractors(corpus.documents))
		embedders = append(embedders, corpus.embedder)
	}
	slices.Sort(embedders)
	if embedders[0] == "" {
		return distractors, "", nil
	}
	return distractors, strings.Join(slices.Compact(embedders), ", "), nil
}

// distractors draws the first of the documents that are not relevant, one more than is ever asked for.
func (r *row) distractors(documents []string) []string {
	const most = 31
	query := r.text("query")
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
func (d *Dataset) measure(ctx context.Context, searcher *searcher, method string, count int, distractors [][]string, step func()) (report.Method, []hits, error) {
	m, share := report.Method{Method: method, Distractors: count}, 1/float64(len(d.rows))
	all, times := make([]hits, len(d.rows)), make([]time.Duration, len(d.rows))
	for i, r := range d.rows {
		var among []string
		if count > 0 {
			among = slices.Concat(r.relevant, distractors[i][:min(count, len(distractors[i]))])
		}
		began := time.Now()
		found, err := searcher.search(ctx, r, method, among)
		if err != nil {
			return m, nil, d.at(r, err)
		}
		all[i], times[i] = found, time.Since(began)
		m.Recall += report.Number(share * recall(found.paths, r.relevant))
		m.NDCG += report.Number(share * ndcg(found.paths, r.relevant))
		m.Tokens += report.Number(share * float64(found.tokens))
		step()
	}
	slices.Sort(times)
	m.MS = report.Number(times[len(times)/2].Seconds() * 1000)
	return m, all, nil
}

// searchTrials counts a row as right if a relevant document is among the first few.
func (d *Dataset) searchTrials(found []hits) []*trial {
	trials := make([]*trial, len(d.rows))
	for i, r := range d.rows {
		t := newTrial(r)
		t.Entry = found[i].entry
		if recall(found[i].paths, r.relevant) == 0 {
			t.Verdict = report.Wrong
			t.Why = fmt.Sprintf("%s is not among the first %d", r.relevant[0], recallDepth)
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
