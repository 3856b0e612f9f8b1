package ledger

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
)

// KeyPrefix starts every key's secret.
const KeyPrefix = "osr-"

// ErrBadKey means that keys are in use and the one given is not among them.
var ErrBadKey = errors.New("unknown or revoked key")

// A Key identifies a client. Only the hash of its secret is stored.
type Key struct {
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
	Terms
}

// Terms are what a key may do. The zero value sets no limits.
type Terms struct {
	// Admin opens the dashboard, the metrics and every key's requests.
	Admin bool `json:"admin"`
	Budgets
	// The rates are no limit if they are 0.
	RequestsPerMinute int `json:"requests_per_minute,omitempty"`
	TokensPerMinute   int `json:"tokens_per_minute,omitempty"`
	// Options is an "osr" object that applies to each of its requests.
	Options json.RawMessage `json:"options,omitempty"`
}

// A secret is random enough that a fast hash is safe.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// CreateKey makes a key and returns its secret, which cannot be had again.
func (l *Ledger) CreateKey(ctx context.Context, name string, terms Terms) (string, error) {
	if strings.TrimSpace(name) == "" || len(name) > longestID || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("%.100q cannot name a key; use printable text of at most %d bytes", name, longestID)
	}
	text, err := json.Marshal(terms)
	if err != nil {
		return "", err
	}
	secret := KeyPrefix + rand.Text()
	changed, err := l.changeKeys(ctx, "INSERT INTO keys (hash, name, created, terms) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
		hashSecret(secret), name, time.Now().UnixMicro(), string(text))
	if err == nil && !changed {
		return "", fmt.Errorf("a key named %q exists; revoke it first, or choose another name", name)
	}
	return secret, err
}

// SetTerms changes a key's terms at once. The error is ErrNotFound unless a key in use has that name.
func (l *Ledger) SetTerms(ctx context.Context, name string, terms Terms) error {
	text, err := json.Marshal(terms)
	if err != nil {
		return err
	}
	return l.changeKey(ctx, name, "terms", string(text))
}

// RevokeKey ends a key at once. A new key can take its name, and with that its past spending.
func (l *Ledger) RevokeKey(ctx context.Context, name string) error {
	return l.changeKey(ctx, name, "revoked", time.Now().UnixMicro())
}

func (l *Ledger) changeKey(ctx context.Context, name, column string, value any) error {
	changed, err := l.changeKeys(ctx, "UPDATE keys SET "+column+" = ? WHERE name = ? AND revoked IS NULL", value, name)
	if err != nil {
		return err
	}
	if !changed {
		return fmt.Errorf("key %q: %w", name, ErrNotFound)
	}
	_, err = l.change(ctx, "DELETE FROM rates WHERE key_name = ?", name) // Its use was measured by the old rates.
	return err
}

// changeKeys runs a statement, and returns once every process has had to read the keys again.
func (l *Ledger) changeKeys(ctx context.Context, statement string, args ...any) (bool, error) {
	changed, err := l.change(ctx, statement, args...)
	if changed {
		time.Sleep(keyLease)
	}
	return changed, err
}

// Keys lists all keys, revoked ones too, oldest first.
func (l *Ledger) Keys(ctx context.Context) ([]Key, error) { return l.keys(ctx, "ORDER BY created") }

func (l *Ledger) keys(ctx context.Context, clauses string, args ...any) ([]Key, error) {
	keys := []Key{}
	err := l.query(ctx, func(rows *sql.Rows) error {
		var k Key
		var terms []byte
		err := rows.Scan(&k.Name, microTime{&k.Created}, microTime{&k.Revoked}, &terms)
		if err == nil {
			err = json.Unmarshal(terms, &k.Terms)
		}
		keys = append(keys, k)
		return err
	}, "SELECT name, created, revoked, terms FROM keys "+clauses, args...)
	return keys, err
}
