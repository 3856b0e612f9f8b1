package ledger

import (
	"context"
	"database/sql"
	"fmt"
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

func readProgress(ctx context.Context, db rowQuerier) (p progress, err error) {
	err = db.QueryRowContext(ctx, "SELECT request_seq, outcome_seq, pruned FROM progress").Scan(&p.request, &p.outcome, &p.pruned)
	return p, err
}

// A cell is a row of the totals, but for its span.
type cell struct {
	start int64
	label
}

// Tend keeps the totals up with the requests, and removes requests older than
// retention, unless that is 0. A process that records should call it every second or so.
func (l *Ledger) Tend(ctx context.Context, retention time.Duration) error {
	if err := l.rollUp(ctx, tendFrom); err != nil || retention <= 0 {
		return err
	}
	return l.prune(ctx, time.Now().Add(-retention))
}

// rollUp adds new requests and grades to the totals, if at least that many rows are waiting.
func (l *Ledger) rollUp(ctx context.Context, least int64) error {
	l.rolling.Lock()
	defer l.rolling.Unlock()
	var end progress
	err := l.db.QueryRowContext(ctx, "SELECT (SELECT COALESCE(MAX(seq), 0) FROM requests), (SELECT COALESCE(MAX(seq), 0) FROM outcomes)").
		Scan(&end.request, &end.outcome)
	for err == nil {
		var from progress
		if from, err = readProgress(ctx, l.db); err != nil {
			break
		}
		if max(end.request-from.request, end.outcome-from.outcome) < least {
			return nil
		}
		step := func(from, end int64) int64 { return max(from, min(end, from+mostRolled)) }
		err = l.roll(ctx, from, progress{request: step(from.request, end.request), outcome: step(from.outcome, end.outcome)})
	}
	return fmt.Errorf("add up the ledger: %w", err)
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

	return l.writer.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, "UPDATE progress SET request_seq = ?, outcome_seq = ? WHERE request_seq = ? AND outcome_seq = ?",
			to.request, to.outcome, from.request, from.outcome)
		if err != nil {
			return err
		}
		if moved, err := result.RowsAffected(); err != nil || moved == 0 {
			return err // Another process got there first.
		}
		return addToTotals(ctx, tx, map[int64]tally[cell]{hour: hours, day: days})
	})
}

func addToTotals(ctx context.Context, tx *sql.Tx, spans map[int64]tally[cell]) error {
	upsert, err := tx.PrepareContext(ctx, "INSERT INTO totals (dimension, span, start, name, part, "+sumColumns+") "+
		"VALUES (?, ?, ?, ?, ?, "+eachSum("?")+") "+
		"ON CONFLICT (dimension, span, start, name, part) DO UPDATE SET "+eachSum("@ = totals.@ + excluded.@"))
	if err != nil {
		return err
	}
	for span, cells := range spans {
		for c, s := range cells {
			if _, err := upsert.ExecContext(ctx, s.fields(string(c.dimension), span, c.start, c.name, c.part)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// readFacts reads as much of each request as totals need, and hands it to visit, which must not keep it.
// rest continues the SELECT: with the columns that go into more, and from a table called r.
func readFacts(ctx context.Context, db querier, more []any, visit func(*Request, []label), rest string, args ...any) error {
	var r Request
	var marks string
	var labels []label
	var micros int64
	fields := append([]any{
		&micros, &r.Kind, &r.Key, &r.Tag, &r.Route, &r.MovedBy, &r.Task, &r.Entry, &r.Status, &r.Input, &r.Cached, &r.CacheWrite, &r.Output,
		&r.Cost, &r.Baseline, &r.BaselineEntry, &r.BaselineKnown, &r.Ceiling, &r.Alternative, &r.AlternativeEntry, &r.Estimated, &r.LatencyMS, &marks,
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
	}, `SELECT r.time, kind, key_name, tag, route, moved_by, task, entry, status, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
		cost, baseline, baseline_entry, baseline_known, ceiling, alternative, alternative_entry, estimated, latency_ms, marks, kept_out `+rest, args...)
}

func floor(micros, span int64) int64 { return micros - (micros%span+span)%span }
