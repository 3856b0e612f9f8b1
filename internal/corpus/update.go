package corpus

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"osr/internal/corpus/document"
	"osr/internal/corpus/folder"
)

// An indexedFile is a file as it was when it was indexed.
type indexedFile struct{ size, changed int64 }

func stampOf(f folder.File) indexedFile { return indexedFile{f.Size, f.Changed.UnixNano()} }

// follow updates the index unless it has just been updated, and returns the notes on it.
func (c *Corpus) follow(ctx context.Context) ([]string, error) {
	c.updating.Lock()
	defer c.updating.Unlock()
	if time.Now().Before(c.freshTo) {
		return c.notes, nil
	}
	err := c.update(ctx)
	return c.notes, err
}

// update indexes the files whose size or time has changed. The caller holds c.updating.
func (c *Corpus) update(ctx context.Context) (err error) {
	// Looking for changes takes at most a twentieth of the time. In a small
	// folder that is before nearly every query, in a huge one every few seconds.
	const rest, longestRest = 20, 10 * time.Second
	if c.db == nil {
		if c.db, err = openIndex(ctx, c.indexPath); err != nil {
			return err
		}
		if info, err := os.Stat(c.indexPath); err == nil {
			c.indexFile.Store(&info)
		}
	}
	began := time.Now()
	files, err := c.Files("")
	if err != nil {
		return err
	}
	pause := min(rest*time.Since(began), longestRest)
	stale, gone, err := c.compare(ctx, files)
	if err == nil {
		err = c.apply(ctx, stale, gone)
	}
	if err != nil {
		return fmt.Errorf("update the index: %w", err)
	}
	c.freshTo = time.Now().Add(pause)
	return nil
}

// compare returns the files that are new or changed, and the paths that are gone.
func (c *Corpus) compare(ctx context.Context, files []folder.File) (stale []folder.File, gone []string, err error) {
	state, err := c.state(ctx)
	if err != nil {
		return nil, nil, err
	}
	if state.generation != c.filesOf {
		var path string
		var f indexedFile
		c.files = make(map[string]indexedFile, len(files))
		err := eachRow(ctx, c.db, "SELECT path, size, changed FROM files", nil, []any{&path, &f.size, &f.changed}, func() { c.files[path] = f })
		if err != nil {
			return nil, nil, err
		}
		c.filesOf = state.generation
	}
	present := make(map[string]bool, len(files))
	for _, file := range files {
		present[file.Path] = true
		if known, ok := c.files[file.Path]; !ok || known != stampOf(file) {
			stale = append(stale, file)
		}
	}
	for path := range c.files {
		if !present[path] {
			gone = append(gone, path)
		}
	}
	return stale, gone, nil
}

// apply works in batches, so that an interrupted run keeps its progress and other processes get their turn.
func (c *Corpus) apply(ctx context.Context, stale []folder.File, gone []string) error {
	const batchSize = 500
	var failures []error
	var readable []folder.File
	reader := c.Reader()
	defer reader.Close()
	for _, file := range stale {
		// A file that cannot be read stays out of the index, and so is tried again next time.
		if head, err := reader.Head(file); isLoss(err) {
			failures = append(failures, err)
			if _, ok := c.files[file.Path]; ok {
				gone = append(gone, file.Path)
			}
		} else {
			readable = append(readable, file)
			delete(c.unclearDates, file.Path)
			if err := document.CheckDate(file.Path, head); err != nil {
				c.unclearDates[file.Path] = err
			}
		}
	}
	for _, path := range gone {
		delete(c.unclearDates, path)
	}
	c.notes = noteOn(failures)
	for batch := range slices.Chunk(readable, batchSize) {
		err := c.change(ctx, func(tx *sql.Tx) error {
			for _, file := range batch {
				text, err := reader.Text(file)
				if isLoss(err) {
					return err
				}
				if err := addFile(ctx, tx, file, text); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if len(readable)+len(gone) == 0 {
		return nil
	}
	return c.change(ctx, func(tx *sql.Tx) error {
		for _, path := range gone {
			if err := removeFile(ctx, tx, path); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, "DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM sections)")
		return err
	})
}

// dateNotes names the first few files whose dates were passed over, and counts the rest.
func (c *Corpus) dateNotes() (notes []string) {
	const named = 3
	for i, path := range slices.Sorted(maps.Keys(c.unclearDates)) {
		if i == named {
			return append(notes, fmt.Sprintf("%d documents in all have a date that is unclear", len(c.unclearDates)))
		}
		notes = append(notes, c.unclearDates[path].Error())
	}
	return notes
}

// addFile replaces what the index has of a file. A binary one has no text, and is listed so as not to be read again.
func addFile(ctx context.Context, tx *sql.Tx, file folder.File, text []byte) error {
	if err := removeFile(ctx, tx, file.Path); err != nil {
		return err
	}
	var id int64
	stamp := stampOf(file)
	err := tx.QueryRowContext(ctx, "INSERT INTO files (path, size, changed, day) VALUES (?, ?, ?, ?) RETURNING id",
		file.Path, stamp.size, stamp.changed, string(document.Date(file.Path, text, file.Changed))).Scan(&id)
	if err != nil {
		return err
	}
	for i, s := range document.Sections(file.Path, text) {
		sum := sha256.Sum256([]byte(s.Title + "\x00" + s.Text))
		_, err := tx.ExecContext(ctx, "INSERT INTO sections (id, digest, line, end_line, title, text) VALUES (?, ?, ?, ?, ?, ?)",
			id<<fileShift+int64(i), int64(binary.LittleEndian.Uint64(sum[:])), s.Line, s.EndLine, s.Title, s.Text)
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT INTO words (rowid, title, text) VALUES (last_insert_rowid(), ?, ?)", spaced(s.Title), spaced(s.Text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func removeFile(ctx context.Context, tx *sql.Tx, path string) error {
	var file, id int64
	if err := tx.QueryRowContext(ctx, "DELETE FROM files WHERE path = ? RETURNING id", path).Scan(&file); errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	var title, text string
	var removed [][]any
	err := eachRow(ctx, tx, "DELETE FROM sections WHERE id >= ? AND id < ? RETURNING id, title, text", []any{file << fileShift, (file + 1) << fileShift},
		[]any{&id, &title, &text}, func() { removed = append(removed, []any{id, spaced(title), spaced(text)}) })
	for i := 0; i < len(removed) && err == nil; i++ {
		_, err = tx.ExecContext(ctx, "INSERT INTO words (words, rowid, title, text) VALUES ('delete', ?, ?, ?)", removed[i]...)
	}
	return err
}
