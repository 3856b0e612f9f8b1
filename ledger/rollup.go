package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// The spans of the totals, in microseconds.
const (
	hour = int64(time.Hour / time.Microsecond)
	day  = 24 * hour
)

// Requests are rolled up many at a time, beside the writer, so that recording one never pays for the totals.
// A reader first rolls up what is left, which Tend keeps under tendFrom.
const (
	tendFrom   = 2000
	mostRolled = 20000
)

// progress is the one row of the table of that name.
type progress struct{ request, outcome, pruned int64 }

func readProgress(ctx context.Context, db querier) (p progress, err error) {
	err = db.QueryRowContext(ctx, "SELECT request_seq, outcome_seq, pruned FROM progress").Scan(&p.request, &p.outcome, &p.pruned)
	return p, err
}

// readEnd returns the last request and outcome that there are.
func readEnd(ctx context.Context, db querier) (end progress, err error) {
	err = db.QueryRowContext(ctx, "SELECT (SELECT COALESCE(MAX(seq), 0) FROM requests), (SELECT COALESCE(MAX(seq), 0) FROM outcomes)").
		Scan(&end.request, &end.outcome)
	return end, err
}

// A cell is a row of the totals, but for its span.
type cell struct {
	start int64
	label
}

// Tend keeps the totals up with the requests, and removes requests older than
// retention, unless that is 0. A process that records should call it every second or so,
// which also lets Err tell of a fault before any request has met it.
func (l *Ledger) Tend(ctx context.Context, retention time.Duration) error {
	if _, err := l.writer.await(ctx, &pending{}); err != nil {
		return err
	}
	if err := l.watchFormat(ctx); err != nil {
		return err
	}
	if file, ok := l.writer.store.(*sqliteFile); ok {
		if err := file.flush(ctx, &l.writer.turn); err != nil {
			return l.diagnose(fmt.Errorf("flush the ledger: %w", err))
		}
	}
	if err := l.rollUp(ctx, tendFrom); err != nil || retention <= 0 {
		return err
	}
	return l.prune(ctx, time.Now().Add(-retention))
}

// rollUp adds new requests and grades to the totals, if at least that many rows are waiting.
func (l *Ledger) rollUp(ctx context.Context, least int64) error {
	l.rolling.Lock()
	defer l.rolling.Unlock()
	end, err := readEnd(ctx, l.db)
	for err == nil {
		var from progress
		if from, err = readProgress(ctx, l.db); err != nil {
			break
		}
		if max(end.request-from.request, end.outcome-from.outcome) < least {
			return nil
		}
		if err := l.watchFormat(ctx); err != nil {
			return err
		}
		step := func(from, end int64) int64 { return max(from, min(end, from+mostRolled)) }
		err = l.roll(ctx, from, progress{request: step(from.request, end.request), outcome: step(from.outcome, end.outcome)})
	}
	return l.diagnose(fmt.Errorf("add up the ledger: %w", err))
}

// roll does its reading and adding before it takes the writer's turn.
func (l *Ledger) roll(ctx context.Context, from, to progress) error {
	hours := tally[cell]{}
	add := func(r *Request, labels []label, s *sums) {
		start := floor(r.Time.UnixMicro(), hour)
		for _, label := range labels {
			hours.add(cell{start, label}, s)
		}
	}
	err := readFacts(ctx, l.db, nil, func(r *Request, labels []label) { add(r, labels, new(sumsOf(r))) },
		"FROM requests r WHERE seq > ? AND seq <= ?", from.request, to.request)
	if err != nil {
		return err
	}
	var score, replaced *float64
	err = readFacts(ctx, l.db, []any{&score, &replaced}, func(r *Request, labels []label) {
		var s sums
		s.grade(score, 1)
		s.grade(replaced, -1)
		add(r, labels, &s)
	}, `, g.score, (SELECT score FROM outcomes WHERE type = 'grade' AND request_id = g.request_id AND seq < g.seq ORDER BY seq DESC LIMIT 1)
		FROM (SELECT seq, request_id, score FROM outcomes WHERE seq > ? AND seq <= ? AND type || '' = 'grade') g
		JOIN requests r ON r.id = g.request_id`, from.outcome, to.outcome) // The || keeps the search off the index of all grades.
	if err != nil {
		return err
	}
	days := tally[cell]{}
	for c, s := range hours {
		days.add(cell{floor(c.start, day), c.label}, s)
	}

	// Nothing changes if another process got there first.
	const unmoved = " WHERE request_seq = ? AND outcome_seq = ?"
	upsert := "INSERT INTO totals (dimension, span, start, name, part, " + sumColumns + ") SELECT ?, ?, ?, ?, ?, " + eachSum("?") +
		" FROM progress" + unmoved + " ON CONFLICT (dimension, span, start, name, part) DO UPDATE SET " +
		eachSum("@ = totals.@ + CASE WHEN ABS(totals.@) < "+largestStoredSQL+" THEN excluded.@ ELSE 0 END")
	var statements []statement
	for span, cells := range map[int64]tally[cell]{hour: hours, day: days} {
		for c, s := range cells {
			for i := range s {
				s[i] = clamp(s[i], largestStored)
			}
			args := s.fields(string(c.dimension), span, c.start, indexable(c.name), indexable(c.part))
			statements = append(statements, bind(upsert, append(args, from.request, from.outcome)...))
		}
	}
	_, err = l.writer.commit(ctx, append(statements,
		bind("UPDATE progress SET request_seq = ?, outcome_seq = ?"+unmoved, to.request, to.outcome, from.request, from.outcome))...)
	return err
}

// indexable cuts a name that is too long for the key of the totals.
func indexable(name string) string {
	if len(name) <= longestID {
		return name
	}
	return strings.ToValidUTF8(name[:longestID], "")
}

// readFacts reads as much of each request as totals need, and hands it to visit, which must not keep it.
// rest continues the SELECT: with the columns that go into more, and from a table called r.
func readFacts(ctx context.Context, db querier, more []any, visit func(*Request, []label), rest string, args ...any) error {
	var r Request
	var marks string
	var labels []label
	var micros int64
	fields := append([]any{
		&micros, &r.Kind, &r.Key, &r.Tag, &r.Route, &r.MovedBy, &r.Task, &r.Entry, &r.Status, &r.Input, &r.Cached, &r.CacheWrite, &r.LongCacheWrite,
		&r.Output, &r.Cost, &r.Baseline, &r.BaselineEntry, &r.BaselineKnown, &r.Ceiling, &r.Alternative, &r.AlternativeEntry, &r.Estimated, &r.LatencyMS, &marks,
		&r.KeptOut,
	}, more...)
	return query(ctx, db, func(rows *sql.Rows) error {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		r.Time = time.UnixMicro(micros)
		labels = r.labels(labels[:0], marks)
		visit(&r, labels)
		return nil
	}, `SELECT r.time, kind, key_name, tag, route, moved_by, task, entry, status, input_tokens, cached_tokens, cache_write_tokens, long_cache_tokens, output_tokens,
		cost, baseline, baseline_entry, baseline_known, ceiling, alternative, alternative_entry, estimated, latency_ms, marks, kept_out `+rest, args...)
}

func floor(micros, span int64) int64 { return micros - (micros%span+span)%span }
