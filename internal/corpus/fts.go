package corpus

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"osr/internal/corpus/document"
)

const (
	// titleWeight is how many words of the text a word of the title counts for.
	titleWeight = 3
	// pairWeight is the share of its own BM25 that a pair of keywords adds for standing together as in the query.
	pairWeight = 0.4
	// mostPostings bounds the sections that SQLite scores for one query, at some microseconds each.
	mostPostings = 5000
)

// A scored is a section with its score.
type scored struct {
	section int64
	score   float64
}

func sortBest(ranked []scored) {
	slices.SortFunc(ranked, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.section, b.section)) })
}

// depth is how many sections a ranking holds: enough that a few long documents do not crowd out the others.
func (q *Query) depth() int { return 200 + 10*q.top()*max(q.Excerpts, 1) }

// byWords ranks the sections that hold any of the query's keywords.
func (c *Corpus) byWords(ctx context.Context, q *Query) ([]scored, error) {
	terms := keywords(q.Text)
	if len(terms) == 0 {
		return nil, nil
	}
	kept, err := c.affordable(ctx, terms)
	if err != nil {
		return nil, err
	}
	ranked, err := c.bm25(ctx, q, kept)
	if err == nil && len(kept) < len(terms) && len(ranked) < q.top() {
		kept = terms // The rare words alone found too little.
		ranked, err = c.bm25(ctx, q, kept)
	}
	if err != nil {
		return nil, err
	}
	together, err := c.bm25(ctx, q, pairs(q.Text, kept))
	if err != nil {
		return nil, err
	}
	bonus := make(map[int64]float64, len(together))
	for _, s := range together {
		bonus[s.section] = pairWeight * s.score
	}
	for i := range ranked {
		ranked[i].score += bonus[ranked[i].section]
	}
	sortBest(ranked)
	return ranked, nil
}

// pairs returns the terms that follow one another in the text, two by two.
func pairs(text string, terms []string) []string {
	var found []string
	all := words(text)
	for i := 1; i < len(all) && len(found) < mostKeywords; i++ {
		if pair := all[i-1] + " " + all[i]; slices.Contains(terms, all[i-1]) && slices.Contains(terms, all[i]) && !slices.Contains(found, pair) {
			found = append(found, pair)
		}
	}
	return found
}

// phrase quotes words for FTS5. They hold only letters and digits, so no query is a syntax error.
func phrase(words string) string { return `"` + spaced(words) + `"` }

// bm25 returns the best sections that hold any of the phrases and pass the query's filters.
func (c *Corpus) bm25(ctx context.Context, q *Query, phrases []string) ([]scored, error) {
	if len(phrases) == 0 {
		return nil, nil
	}
	quoted := make([]string, len(phrases))
	for i, p := range phrases {
		quoted[i] = phrase(p)
	}
	filter, args := "", []any{sql.Named("match", strings.Join(quoted, " OR ")), sql.Named("depth", q.depth())}
	if q.filters() {
		among, err := json.Marshal(q.Among)
		if err != nil {
			return nil, err
		}
		filter = `AND rowid >> 32 IN (SELECT id FROM files
			WHERE day >= :since AND (:until = '' OR day <= :until) AND (:under = '' OR instr(path || '/', :under || '/') = 1)
			AND (:among = 'null' OR path IN (SELECT value FROM json_each(:among))))`
		args = append(args, sql.Named("since", string(q.Since)), sql.Named("until", string(q.Until)),
			sql.Named("under", q.under()), sql.Named("among", string(among)))
	}
	query := fmt.Sprintf("SELECT rowid, -bm25(words, %d, 1) AS score FROM words WHERE words MATCH :match %s ORDER BY score DESC LIMIT :depth", titleWeight, filter)
	var ranked []scored
	var s scored
	err := eachRow(ctx, c.db, query, args, []any{&s.section, &s.score}, func() { ranked = append(ranked, s) })
	return ranked, err
}

// termCounts remembers how many sections hold a term, up to mostPostings, in one generation of the index.
type termCounts struct {
	sync.Mutex
	generation int64
	counts     map[string]int
}

// affordable returns the rarest terms whose sections number mostPostings in all,
// and at least one that occurs. Those dropped are the ones that BM25 weighs least.
func (c *Corpus) affordable(ctx context.Context, terms []string) ([]string, error) {
	const mostRemembered = 50_000
	state, err := c.state(ctx)
	if err != nil {
		return nil, err
	}
	t := &c.terms
	t.Lock()
	defer t.Unlock()
	if t.generation != state.generation || len(t.counts) > mostRemembered {
		t.generation, t.counts = state.generation, map[string]int{}
	}
	for _, term := range terms {
		if count, ok := t.counts[term]; !ok {
			err := c.db.QueryRowContext(ctx, "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)", phrase(term), mostPostings).Scan(&count)
			if err != nil {
				return nil, err
			}
			t.counts[term] = count
		}
	}
	rarest := slices.SortedStableFunc(slices.Values(terms), func(a, b string) int { return t.counts[a] - t.counts[b] })
	total := 0
	for i, term := range rarest {
		if total > 0 && total+t.counts[term] > mostPostings {
			return rarest[:i], nil
		}
		total += t.counts[term]
	}
	return rarest, nil
}

// hits turns ranked sections into documents, each in the place of its best section.
func (c *Corpus) hits(ctx context.Context, q *Query, ranked []scored) ([]Hit, error) {
	hits, places, patterns := []Hit{}, map[int64]int{}, keywordPatterns(q.Text)
	for _, r := range ranked {
		place, seen := places[r.section>>fileShift]
		if seen && len(hits[place].More)+1 >= q.Excerpts || !seen && len(hits) == q.top() {
			continue
		}
		hit, s := Hit{Score: r.score}, document.Section{}
		err := c.db.QueryRowContext(ctx, "SELECT path, day, title, line, end_line, text FROM sections s JOIN files f ON f.id = s.id >> 32 WHERE s.id = ?",
			r.section).Scan(&hit.Path, &hit.Date, &s.Title, &s.Line, &s.EndLine, &s.Text)
		switch {
		case errors.Is(err, sql.ErrNoRows): // Its file has changed since the ranking.
		case err != nil:
			return nil, err
		case seen:
			hits[place].More = append(hits[place].More, sectionExcerpt(s, patterns))
		default:
			hit.Excerpt = sectionExcerpt(s, patterns)
			places[r.section>>fileShift], hits = len(hits), append(hits, hit)
		}
	}
	return hits, nil
}
