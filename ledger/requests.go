package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"
)

// requestColumns lists the columns in the order of requestFields.
const requestColumns = `id, time, parent, kind, key_name, tag, model, route, moved_by, task, entry, provider, region, on_prem,
	status, error, stream, completion_id, input_tokens, cached_tokens, cache_write_tokens, output_tokens,
	cost, baseline, baseline_entry, ceiling, ceiling_entry, alternative, alternative_entry, estimated, latency_ms,
	detail, features, messages`

// requestFields points at the fields of r, to be written from or scanned into.
func requestFields(r *Request, time, detail any) []any {
	return []any{
		&r.ID, time, &r.Parent, &r.Kind, &r.Key, &r.Tag, &r.Model, &r.Route, &r.MovedBy, &r.Task, &r.Entry, &r.Provider, &r.Region, &r.OnPrem,
		&r.Status, &r.Error, &r.Stream, &r.CompletionID, &r.Input, &r.Cached, &r.CacheWrite, &r.Output,
		&r.Cost, &r.Baseline, &r.BaselineEntry, &r.Ceiling, &r.CeilingEntry, &r.Alternative, &r.AlternativeEntry, &r.Estimated, &r.LatencyMS,
		detail, &r.Features, &r.Messages,
	}
}

func insertRequestStatement() string {
	// A batch whose commit was reported as failed may be there all the same when it is retried.
	return "INSERT INTO requests (" + requestColumns + ") VALUES (?" + strings.Repeat(", ?", strings.Count(requestColumns, ",")) +
		") ON CONFLICT (id) DO NOTHING"
}

func requestValues(r *Request) ([]any, error) {
	detail, err := json.Marshal(&r.Detail)
	return requestFields(r, r.Time.UnixMicro(), string(detail)), err
}

// Record writes a request, and any outcomes of it, and returns once they would
// survive the death of the process. If it fails, the caller must withhold the
// answer: the ledger keeps the row, as a loss, until it can be written.
func (l *Ledger) Record(r *Request, outcomes ...Outcome) error { return l.writer.write(r, outcomes) }

// Err returns the error of the last write, until a write succeeds again.
func (l *Ledger) Err() error { return l.writer.err() }

// A Filter selects requests. Its zero value selects all.
type Filter struct {
	Since, Until time.Time
}

func (f Filter) where() (string, []any) {
	since, until := int64(0), int64(math.MaxInt64)
	if !f.Since.IsZero() {
		since = f.Since.UnixMicro()
	}
	if !f.Until.IsZero() {
		until = f.Until.UnixMicro()
	}
	return "time >= ? AND time < ?", []any{since, until}
}

// Requests hands each selected request to visit, oldest first, until visit fails.
func (l *Ledger) Requests(ctx context.Context, f Filter, visit func(*Request) error) error {
	where, args := f.where()
	return l.requests(ctx, visit, where+" ORDER BY time, seq", args...)
}

// Request returns the request with that id or, failing that, the latest whose
// completion has that id. If key is not nil, it looks only among that key's requests.
func (l *Ledger) Request(ctx context.Context, id string, key *string) (*Request, error) {
	var found *Request
	keep := func(r *Request) error {
		found = r
		return nil
	}
	for _, match := range []string{"id = ?", "completion_id = ? AND completion_id <> ''"} {
		err := l.requests(ctx, keep, match+" AND key_name = COALESCE(?, key_name) ORDER BY seq DESC LIMIT 1", id, key)
		if err != nil || found != nil {
			return found, err
		}
	}
	return nil, fmt.Errorf("request %q: %w", id, ErrNotFound)
}

func (l *Ledger) requests(ctx context.Context, visit func(*Request) error, where string, args ...any) error {
	return l.query(ctx, func(rows *sql.Rows) error {
		var r Request
		var detail []byte
		if err := rows.Scan(requestFields(&r, microTime{&r.Time}, &detail)...); err != nil {
			return err
		}
		if err := json.Unmarshal(detail, &r.Detail); err != nil {
			return fmt.Errorf("request %s: %w", r.ID, err)
		}
		return visit(&r)
	}, "SELECT "+requestColumns+" FROM requests WHERE "+where, args...)
}
