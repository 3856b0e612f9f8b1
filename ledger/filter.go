package ledger

import (
	"fmt"
	"math"
	"time"
)

// endOfTime is a whole number of days, far from overflowing.
const endOfTime = math.MaxInt64 / 2 / day * day

// A Filter selects requests. Its zero value selects all.
type Filter struct {
	// Since is the first instant, and Until the first that is left out. A zero one is no bound.
	Since, Until time.Time
	// Match selects the requests that are in all of these groups.
	Match map[Dimension]string
	// Audit selects those that a rule applied to, or in which the guard found something.
	Audit bool
}

func (f Filter) bounds() (since, until int64) {
	since, until = -endOfTime, endOfTime
	if !f.Since.IsZero() {
		since = f.Since.UnixMicro()
	}
	if !f.Until.IsZero() {
		until = f.Until.UnixMicro()
	}
	return since, until
}

// where returns the filter's condition, with these bounds in place of its own. It needs only the index on time.
func (f Filter) where(since, until int64) (string, []any, error) {
	// LIKE would ignore case in SQLite, and functions that find a text differ between databases.
	const marked = "(marks <> '' AND REPLACE(marks, ?, '') <> marks)"
	where, args := "time >= ? AND time < ?", []any{since, until}
	for d, name := range f.Match {
		switch d {
		case ByEntry, ByTag, ByKind, ByRoute, ByTask, ByMove:
			where += " AND " + string(d) + " = ?"
		case ByKey:
			where += " AND key_name = ?"
		case ByStatus:
			where += " AND CASE WHEN status = 200 THEN 'answered' ELSE 'failed' END = ?"
		case ByRule, ByFinding, ByExposure, ByFailure:
			where, name = where+" AND "+marked, markPrefix(d, name)
		default:
			return "", nil, fmt.Errorf("requests cannot be selected by %q; use one of %v", d, Dimensions())
		}
		args = append(args, name)
	}
	if f.Audit {
		where += " AND (" + marked + " OR " + marked + ")"
		args = append(args, "\n"+string(ByRule)+"=", "\n"+string(ByFinding)+"=")
	}
	return where, args, nil
}
