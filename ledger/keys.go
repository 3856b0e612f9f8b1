package ledger

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// ErrBadKey means that keys are in use and the one given is not among them.
var ErrBadKey = errors.New("unknown or revoked key")

// A Key identifies a client. Only the hash of its secret is stored.
type Key struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
}

// A secret is random enough that a fast hash is safe.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// CreateKey makes a key and returns its secret, which cannot be had again.
func (l *Ledger) CreateKey(ctx context.Context, name string) (string, error) {
	if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("%q cannot name a key; use printable text", name)
	}
	secret := "osr-" + rand.Text()
	changed, err := l.change(ctx, "INSERT INTO keys (hash, name, created) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
		hashSecret(secret), name, time.Now().UnixMicro())
	if err == nil && !changed {
		return "", fmt.Errorf("a key named %q exists; revoke it first, or choose another name", name)
	}
	return secret, err
}

// RevokeKey ends a key at once. Its name is free again.
func (l *Ledger) RevokeKey(ctx context.Context, name string) error {
	changed, err := l.change(ctx, "UPDATE keys SET revoked = ? WHERE name = ? AND revoked IS NULL", time.Now().UnixMicro(), name)
	if err == nil && !changed {
		return fmt.Errorf("key %q: %w", name, ErrNotFound)
	}
	return err
}

// Keys lists all keys, revoked ones too, oldest first.
func (l *Ledger) Keys(ctx context.Context) ([]Key, error) {
	keys := []Key{}
	err := l.query(ctx, func(rows *sql.Rows) error {
		var k Key
		err := rows.Scan(&k.Name, microTime{&k.Created}, microTime{&k.Revoked})
		keys = append(keys, k)
		return err
	}, "SELECT name, created, revoked FROM keys ORDER BY created")
	return keys, err
}

// Authenticate returns the name of the key with that secret, or "" as long as no
// key was ever made. Revoking the last key does not open the gateway again.
func (l *Ledger) Authenticate(ctx context.Context, secret string) (string, error) {
	var name sql.NullString
	var inUse bool
	err := l.db.QueryRowContext(ctx,
		"SELECT (SELECT name FROM keys WHERE hash = ? AND revoked IS NULL), EXISTS (SELECT 1 FROM keys)",
		hashSecret(secret)).Scan(&name, &inUse)
	if err != nil {
		return "", fmt.Errorf("read the ledger: %w", err)
	}
	if inUse && !name.Valid {
		return "", ErrBadKey
	}
	return name.String, nil
}

// change runs a statement and reports whether it changed a row.
func (l *Ledger) change(ctx context.Context, statement string, args ...any) (bool, error) {
	result, err := l.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, fmt.Errorf("write the ledger: %w", err)
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
