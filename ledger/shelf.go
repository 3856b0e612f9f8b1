package ledger

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"
)

// longestID is far below what PostgreSQL can index.
const longestID = 500

// A Shelf holds records for a while, for every process that shares the ledger.
// A record has an id of at most 500 bytes, and belongs to the key with some name.
type Shelf struct {
	ledger *Ledger
	name   string
}

// Shelf returns the shelf with that name. A gateway uses "conversations", "results", "retrieved" and "transcripts".
func (l *Ledger) Shelf(name string) Shelf { return Shelf{l, name} }

// Get returns those of a key's records, among ids, that were last used at or after since.
func (s Shelf) Get(ctx context.Context, key string, since time.Time, ids ...string) (map[string]string, error) {
	found := map[string]string{}
	if len(ids) == 0 {
		return found, nil
	}
	args := []any{s.name, key, since.UnixMicro()}
	for _, id := range ids {
		args = append(args, id)
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	var renewals []statement
	err := s.ledger.query(ctx, func(rows *sql.Rows) error {
		var id, data string
		var used time.Time
		err := rows.Scan(&id, &data, microTime{&used})
		found[id] = data
		// Each request reads all the turns before it, so a use is noted only now and then.
		if time.Since(used) > time.Since(since)/10 {
			renewals = append(renewals, bind("UPDATE shelves SET used = ? WHERE shelf = ? AND key_name = ? AND id = ?", time.Now().UnixMicro(), s.name, key, id))
		}
		return err
	}, "SELECT id, data, used FROM shelves WHERE shelf = ? AND key_name = ? AND used >= ? AND id IN (?"+strings.Repeat(", ?", len(ids)-1)+")", args...)
	if err == nil && renewals != nil {
		_, err = s.ledger.writer.await(ctx, &pending{statements: renewals})
	}
	return found, err
}

// Put holds records by id for a key, but for any that is larger than limit bytes.
func (s Shelf) Put(ctx context.Context, key string, records map[string]string, limit int64) error {
	records = maps.Clone(records)
	maps.DeleteFunc(records, func(_, data string) bool { return int64(len(data)) > limit })
	_, err := s.ledger.writer.await(ctx, &pending{statements: s.putting(key, records)})
	return err
}

// Note is Put for small records, without the wait. They are there once any request that is recorded later is.
func (s Shelf) Note(key string, records map[string]string) {
	s.ledger.writer.queue(&pending{statements: s.putting(key, records)})
}

func (s Shelf) putting(key string, records map[string]string) (statements []statement) {
	for _, id := range slices.Sorted(maps.Keys(records)) {
		if data := records[id]; len(id) <= longestID {
			statements = append(statements, bind(`INSERT INTO shelves (shelf, key_name, id, used, size, data) VALUES (?, ?, ?, ?, ?, ?)
				ON CONFLICT (shelf, key_name, id) DO UPDATE SET used = excluded.used, size = excluded.size, data = excluded.data`,
				s.name, key, id, time.Now().UnixMicro(), len(data), []byte(data)))
		}
	}
	return statements
}

// Drop drops what was last used before since, and then the oldest until limit bytes are left.
func (s Shelf) Drop(ctx context.Context, since time.Time, limit int64) error {
	var newestOver int64
	err := s.ledger.db.QueryRowContext(ctx, `SELECT COALESCE(MAX(used), 0) FROM
		(SELECT used, SUM(size) OVER (ORDER BY used DESC) AS total FROM shelves WHERE shelf = ?) AS newest WHERE total > ?`, s.name, limit).Scan(&newestOver)
	for more := true; more && err == nil && ctx.Err() == nil; {
		more, err = s.ledger.change(ctx, `DELETE FROM shelves WHERE (shelf, key_name, id) IN
			(SELECT shelf, key_name, id FROM shelves WHERE shelf = ? AND used < ? ORDER BY used LIMIT ?)`, s.name, max(since.UnixMicro(), newestOver+1), prunedAtOnce)
	}
	return err
}
