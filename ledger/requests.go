package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
)

// requestColumns lists the columns in the order of requestFields.
const requestColumns = `id, time, parent, kind, key_name, tag, model, route, moved_by, task, entry, provider, region, on_prem,
	status, error, stream, completion_id, input_tokens, cached_tokens, cache_write_tokens, long_cache_tokens, output_tokens,
	cost, baseline, baseline_entry, baseline_known, ceiling, ceiling_entry, alternative, alternative_entry, estimated, latency_ms,
	detail, features, messages, kept_out`

// latestGrade is the score that stands for a request called r.
const latestGrade = "(SELECT score FROM outcomes WHERE type = 'grade' AND request_id = r.id ORDER BY seq DESC LIMIT 1)"

// requestFields points at the fields of r, to be written from or scanned into.
func requestFields(r *Request, time, detail any) []any {
	return []any{
		&r.ID, time, &r.Parent, &r.Kind, &r.Key, &r.Tag, &r.Model, &r.Route, &r.MovedBy, &r.Task, &r.Entry, &r.Provider, &r.Region, &r.OnPrem,
		&r.Status, &r.Error, &r.Stream, &r.CompletionID, &r.Input, &r.Cached, &r.CacheWrite, &r.LongCacheWrite,
		&r.Output, &r.Cost, &r.Baseline, &r.BaselineEntry, &r.BaselineKnown, &r.Ceiling, &r.CeilingEntry, &r.Alternative, &r.AlternativeEntry,
		&r.Estimated, &r.LatencyMS, detail, &r.Features, &r.Messages, &r.KeptOut,
	}
}

const (
	insertRequest = "INSERT INTO requests (" + requestColumns + `, marks)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING`
	// A commit that was reported as failed may be there all the same when it is retried.
	unlessRecorded = " WHERE NOT EXISTS (SELECT 1 FROM requests WHERE id = ?)"
)

// recording returns the statements that record a request, and that change nothing if it is there.
func recording(r *Request, outcomes []Outcome) ([]statement, error) {
	detail, err := json.Marshal(&r.Detail)
	statements := settling(r)
	for _, o := range outcomes {
		statements = append(statements, bind(insertOutcome+unlessRecorded, append(o.values(), r.ID)...))
	}
	return append(statements, bind(insertRequest, append(requestFields(r, r.Time.UnixMicro(), string(detail)), r.marks())...)), err
}

// Record writes a request, and any outcomes of it, and returns once they would
// survive the death of the process. If it fails, the caller must withhold the
// answer: the ledger keeps the row, as a loss, until it can be written.
//
// The request's money is spent, so it is written even if ctx ends first. Only the wait ends.
func (l *Ledger) Record(ctx context.Context, r *Request, outcomes ...Outcome) error {
	if r.ID == "" || len(r.ID) > longestID || math.IsNaN(r.LatencyMS) {
		// The database would refuse it, and it would hold up every later row.
		return fmt.Errorf("request %.40q cannot be recorded; give it an id from NewRequestID, and a latency that is a number", r.ID)
	}
	row := *r // The writer may outlive this call.
	if len(row.CompletionID) > longestID {
		row.CompletionID = ""
	}
	statements, err := recording(&row, outcomes)
	if err != nil {
		return fmt.Errorf("write the ledger: %w", err)
	}
	_, err = l.writer.await(ctx, &pending{statements: statements, request: &row, outcomes: outcomes})
	return err
}

// Err says why no request should be started, or returns nil. It is the error of the last write,
// until a write succeeds again, or Tend's on finding that a newer osr has migrated the ledger.
func (l *Ledger) Err() error {
	if err := l.outdated.Load(); err != nil {
		return *err
	}
	return l.writer.err()
}

// Requests hands each selected request to visit, oldest first, until visit fails.
// It reads them in pieces, so a slow visit holds nothing up.
func (l *Ledger) Requests(ctx context.Context, f Filter, visit func(*Request) error) error {
	const piece = 200
	since, until := f.bounds()
	for after := (Cursor{time: since}); ; {
		where, args, err := f.where(after.time, until)
		if err != nil {
			return err
		}
		var rows []*Request
		rows, after, err = readRequests(ctx, l.db, where+" AND (time > ? OR seq > ?) ORDER BY time, seq LIMIT ?",
			append(args, after.time, after.seq, piece)...)
		err = l.diagnose(err)
		for i := 0; err == nil && i < len(rows); i++ {
			err = visit(rows[i])
		}
		if err != nil || len(rows) < piece {
			return err
		}
	}
}

// Request returns the request with that id or, failing that, the latest whose
// completion has that id. If key is not nil, it looks only among that key's requests.
func (l *Ledger) Request(ctx context.Context, id string, key *string) (*Request, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	for _, match := range []string{"id = ?", "completion_id = ? AND completion_id <> ''"} {
		found, _, err := readRequests(ctx, l.db, match+" AND key_name = COALESCE(?, key_name) ORDER BY seq DESC LIMIT 1", id, key)
		if err != nil {
			return nil, l.diagnose(err)
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return nil, fmt.Errorf("request %q: %w", id, ErrNotFound)
}

// readRequests returns whole requests, and the place of the last.
func readRequests(ctx context.Context, db querier, where string, args ...any) (found []*Request, last Cursor, err error) {
	err = query(ctx, db, func(rows *sql.Rows) error {
		var r Request
		var detail []byte
		if err := rows.Scan(append(requestFields(&r, microTime{&r.Time}, &detail), &r.Grade, &last.seq)...); err != nil {
			return err
		}
		if err := json.Unmarshal(detail, &r.Detail); err != nil {
			return fmt.Errorf("request %s: %w", r.ID, err)
		}
		found, last.time = append(found, &r), r.Time.UnixMicro()
		return nil
	}, "SELECT "+requestColumns+", "+latestGrade+", seq FROM requests r WHERE "+where, args...)
	return found, last, err
}
