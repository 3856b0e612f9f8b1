package ledger

import (
	"context"
	"time"
)

// Rows go in small transactions, and only so many a call, so that the gateway's writes get their turns.
const (
	prunedAtOnce = 250
	prunesACall  = 40
)

// prune removes requests from before the hour of cutoff, and the outcomes that nobody will read again.
// Totals and what budgets have spent are in tables of their own, and stay.
func (l *Ledger) prune(ctx context.Context, cutoff time.Time) error {
	before := floor(cutoff.UnixMicro(), hour)
	var due bool
	err := l.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM requests WHERE time < ?)
		OR EXISTS (SELECT 1 FROM outcomes WHERE seq = (SELECT MIN(seq) FROM outcomes) AND time < ?)`, before, before).Scan(&due)
	if err != nil || !due {
		return err
	}
	if err := l.rollUp(ctx, 1); err != nil {
		return err
	}
	if _, err := l.change(ctx, "UPDATE progress SET pruned = ? WHERE pruned < ?", before, before); err != nil {
		return err
	}
	var rolled progress
	var learned int64
	if rolled, err = readProgress(ctx, l.db); err == nil {
		err = l.db.QueryRowContext(ctx, "SELECT COALESCE(MAX(position), 0) FROM checkpoint").Scan(&learned)
	}
	// An outcome beyond this has yet to be learned or added up, and both need its request.
	settled := min(rolled.outcome, learned)

	remove := func(statement string, args ...any) {
		for i, more := 0, true; err == nil && more && i < prunesACall; i++ {
			more, err = l.change(ctx, statement, args...)
		}
	}
	remove(`DELETE FROM requests WHERE seq IN (SELECT seq FROM requests WHERE time < ? AND seq <= ?
		AND id NOT IN (SELECT request_id FROM outcomes WHERE seq > ?) ORDER BY time LIMIT ?)`, before, rolled.request, settled, prunedAtOnce)
	remove(`DELETE FROM outcomes WHERE seq IN (SELECT seq FROM outcomes ORDER BY seq LIMIT ?) AND time < ? AND seq <= ?
		AND NOT EXISTS (SELECT 1 FROM requests WHERE id = outcomes.request_id)`, prunedAtOnce, before, settled)
	return err
}
