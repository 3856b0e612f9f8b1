package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Grade is the type of an outcome that scores a request's answer. The latest grade of a request stands.
const Grade = "grade"

// An Outcome is an item of the log from which the router learns.
type Outcome struct {
	// Position is its place in the log, which the ledger assigns.
	Position int64
	Time     time.Time
	// Type is Grade or one of the gateway's own. A gateway refuses a log with a type that it does not know.
	Type      string
	RequestID string
	// Source and Score are set for a Grade.
	Source string
	Score  *float64
	// Data is what the gateway's learner needs to replay it. Its form is not public.
	Data []byte
	// Features are those of the request. They are filled in on reading.
	Features []byte
}

const insertOutcome = "INSERT INTO outcomes (time, type, request_id, source, score, data) SELECT ?, ?, ?, ?, ?, ?"

func (o *Outcome) values() []any {
	return []any{o.Time.UnixMicro(), o.Type, o.RequestID, o.Source, o.Score, o.Data}
}

// Append adds an outcome to the log.
func (l *Ledger) Append(ctx context.Context, o Outcome) error {
	_, err := l.writer.await(ctx, &pending{statements: []statement{bind(insertOutcome, o.values()...)}})
	return err
}

// Outcomes returns the next part of the log after a position. It is empty at the end.
func (l *Ledger) Outcomes(ctx context.Context, after int64) ([]Outcome, error) {
	return l.outcomes(ctx, "o.seq > ? ORDER BY o.seq LIMIT 1000", after)
}

// Grades returns the grades of a request, oldest first.
func (l *Ledger) Grades(ctx context.Context, requestID string) ([]Outcome, error) {
	return l.outcomes(ctx, "o.type = 'grade' AND o.request_id = ? ORDER BY o.seq", requestID)
}

func (l *Ledger) outcomes(ctx context.Context, where string, args ...any) ([]Outcome, error) {
	var outcomes []Outcome
	err := l.query(ctx, func(rows *sql.Rows) error {
		var o Outcome
		err := rows.Scan(&o.Position, microTime{&o.Time}, &o.Type, &o.RequestID, &o.Source, &o.Score, &o.Data, &o.Features)
		outcomes = append(outcomes, o)
		return err
	}, `SELECT o.seq, o.time, o.type, o.request_id, o.source, o.score, o.data, r.features
		FROM outcomes o LEFT JOIN requests r ON r.id = o.request_id WHERE `+where, args...)
	return outcomes, err
}

// Checkpoint returns the learned state that was last saved, and the position in
// the log that it covers. Both are zero if none was.
func (l *Ledger) Checkpoint(ctx context.Context) (position int64, data []byte, err error) {
	err = l.db.QueryRowContext(ctx, "SELECT position, data FROM checkpoint").Scan(&position, &data)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return position, data, l.diagnose(err)
}

// SaveCheckpoint saves the learned state as of a position, unless a later one is saved already.
func (l *Ledger) SaveCheckpoint(ctx context.Context, position int64, data []byte) error {
	if err := l.watchFormat(ctx); err != nil {
		return err
	}
	_, err := l.change(ctx, `INSERT INTO checkpoint (id, position, data) VALUES (1, ?, ?)
		ON CONFLICT (id) DO UPDATE SET position = excluded.position, data = excluded.data WHERE excluded.position > checkpoint.position`,
		position, data)
	return err
}
