package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// mostSearched bounds the requests that one page looks through, however rarely they match.
const mostSearched = 100_000

// A Cursor is a place among the requests. The zero value is after the newest.
type Cursor struct{ time, seq int64 }

// ParseCursor reads what String wrote.
func ParseCursor(text string) (c Cursor, err error) {
	if _, err := fmt.Sscanf(text, "%d_%d", &c.time, &c.seq); err != nil {
		return Cursor{}, fmt.Errorf("%.40q is no place in the ledger; start again from the first page", text)
	}
	return c, nil
}

// String returns the place in a form for an address.
func (c Cursor) String() string { return fmt.Sprintf("%d_%d", c.time, c.seq) }

// Time returns the time of the place.
func (c Cursor) Time() time.Time { return time.UnixMicro(c.time).UTC() }

// A Page is some of the selected requests, newest first.
type Page struct {
	Requests []*Request
	// Next is where older ones may be, or nil. A page can be short, or empty, and still have a Next.
	Next *Cursor
}

// Page returns up to size of the selected requests that come before a place. A size below 1 counts as 1.
func (l *Ledger) Page(ctx context.Context, f Filter, before Cursor, size int) (page Page, err error) {
	err = l.report(ctx, func(tx *sql.Tx) error {
		page, err = readPage(ctx, tx, f, before, max(size, 1), mostSearched)
		return err
	})
	return page, err
}

func readPage(ctx context.Context, tx *sql.Tx, f Filter, before Cursor, size, searched int) (Page, error) {
	since, until := f.bounds()
	if before != (Cursor{}) {
		until = min(until, before.time+1)
	} else {
		before.time = endOfTime
	}
	since, until, err := narrow(ctx, tx, f, since, until)
	if err != nil {
		return Page{}, err
	}
	const earlier = " AND (time < ? OR seq < ?)"
	var page Page
	bottom := Cursor{time: since}
	if len(f.Match) > 0 || f.Audit {
		err := tx.QueryRowContext(ctx, "SELECT time, seq FROM requests WHERE time >= ? AND time < ?"+earlier+" ORDER BY time DESC, seq DESC LIMIT 1 OFFSET ?",
			since, until, before.time, before.seq, searched).Scan(&bottom.time, &bottom.seq)
		if err == nil {
			page.Next = &bottom
		} else if !errors.Is(err, sql.ErrNoRows) {
			return Page{}, fmt.Errorf("read the ledger: %w", err)
		}
	}

	where, args, err := f.where(bottom.time, until)
	if err != nil {
		return Page{}, err
	}
	found, last, err := readRequests(ctx, tx, where+earlier+" AND (time > ? OR seq >= ?) ORDER BY time DESC, seq DESC LIMIT ?",
		append(args, before.time, before.seq, bottom.time, bottom.seq, size+1)...)
	page.Requests = found
	if len(found) > size {
		// The one too many shows that there is more, and will open the next page.
		page.Requests, page.Next = found[:size], &Cursor{last.time, last.seq + 1}
	}
	return page, err
}

// narrow uses the totals as an index: it cuts a stretch of time down to the hours from the first to the last that hold each group.
func narrow(ctx context.Context, tx *sql.Tx, f Filter, since, until int64) (int64, int64, error) {
	for d, name := range f.Match {
		if d == ByMove && name == "" {
			continue // What no rule moved is in no group.
		}
		for _, span := range []int64{day, hour} {
			const start = "SELECT start FROM totals WHERE dimension = ? AND span = ? AND start >= ? AND start < ? AND name = ? ORDER BY start"
			args := []any{string(d), span, floor(since, span), until, indexable(name)}
			var first, last sql.NullInt64
			err := tx.QueryRowContext(ctx, "SELECT ("+start+" LIMIT 1), ("+start+" DESC LIMIT 1)", append(args, args...)...).Scan(&first, &last)
			if err != nil || !first.Valid {
				return 0, 0, err
			}
			since, until = max(since, first.Int64), min(until, last.Int64+span)
		}
	}
	return since, until, nil
}
