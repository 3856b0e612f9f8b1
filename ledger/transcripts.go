package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// Transcript returns the data that a key holds under an id, or "" if that was last used before since.
func (l *Ledger) Transcript(ctx context.Context, key, id string, since time.Time) (string, error) {
	var data string
	var used time.Time
	err := l.db.QueryRowContext(ctx, "SELECT data, used FROM transcripts WHERE key_name = ? AND id = ? AND used >= ?",
		key, id, since.UnixMicro()).Scan(&data, microTime{&used})
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	// Each request reads all the turns before it, so a use is noted only now and then.
	if err == nil && time.Since(used) > time.Since(since)/10 {
		_, err = l.change(ctx, "UPDATE transcripts SET used = ? WHERE key_name = ? AND id = ?", time.Now().UnixMicro(), key, id)
	}
	return data, err
}

// HoldTranscripts holds data by id for a key, but for any that is larger than limit bytes.
func (l *Ledger) HoldTranscripts(ctx context.Context, key string, records map[string]string, limit int64) error {
	return l.writer.transact(ctx, func(tx *sql.Tx) error {
		for id, data := range records {
			if int64(len(data)) > limit {
				continue
			}
			if _, err := tx.ExecContext(ctx, `INSERT INTO transcripts (key_name, id, used, size, data) VALUES (?, ?, ?, ?, ?)
				ON CONFLICT (key_name, id) DO UPDATE SET used = excluded.used, size = excluded.size, data = excluded.data`,
				key, id, time.Now().UnixMicro(), len(data), data); err != nil {
				return err
			}
		}
		return nil
	})
}

// DropTranscripts drops what was last used before since, and then the oldest until limit bytes are left.
func (l *Ledger) DropTranscripts(ctx context.Context, since time.Time, limit int64) error {
	_, err := l.change(ctx, `DELETE FROM transcripts WHERE used < ? OR used <= (
		SELECT MAX(used) FROM (SELECT used, SUM(size) OVER (ORDER BY used DESC) AS total FROM transcripts) AS newest WHERE total > ?)`,
		since.UnixMicro(), limit)
	return err
}
