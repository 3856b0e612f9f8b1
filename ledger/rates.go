package ledger

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"
)

// A key's use is kept as the time at which its rate will have made up for it. It may run up to a minute ahead.

// ahead returns the microseconds that an amount takes at a rate a minute, where 0 is no limit.
// It is at most a day, so that one absurd count neither overflows nor shuts a key out for years.
func ahead(amount, rate int) int64 {
	if rate == 0 {
		return 0
	}
	return clamp(clamp(int64(amount), math.MaxInt32)*time.Minute.Microseconds()/int64(rate), day)
}

// Admit counts a request of so many tokens against a key's rates, or returns how long it has to wait.
// A request that is larger than a whole minute's tokens is admitted once none are in use.
func (l *Ledger) Admit(ctx context.Context, now time.Time, key string, terms Terms, tokens int) (wait time.Duration, err error) {
	if terms.RequestsPerMinute == 0 && terms.TokensPerMinute == 0 {
		return 0, nil
	}
	at, minute := now.UnixMicro(), time.Minute.Microseconds()
	forRequest, forTokens := ahead(1, terms.RequestsPerMinute), ahead(tokens, terms.TokensPerMinute)
	latestRequest, latestTokens := at+minute-forRequest, at+minute-min(forTokens, minute)
	admitted, err := l.writer.await(ctx, &pending{statements: []statement{bind(`INSERT INTO rates (key_name, requests, tokens) VALUES (?1, ?2, ?3)
		ON CONFLICT (key_name) DO UPDATE SET
			requests = excluded.requests + CASE WHEN rates.requests > ?4 THEN rates.requests - ?4 ELSE 0 END,
			tokens = excluded.tokens + CASE WHEN rates.tokens > ?4 THEN rates.tokens - ?4 ELSE 0 END
		WHERE rates.requests <= ?5 AND rates.tokens <= ?6`, key, at+forRequest, at+forTokens, at, latestRequest, latestTokens)}})
	if admitted || err != nil {
		return 0, err
	}
	var requestsUntil, tokensUntil int64
	err = l.lookUp(ctx, bind("SELECT requests, tokens FROM rates WHERE key_name = ?", key), &requestsUntil, &tokensUntil)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil // The terms have just been changed.
	}
	return max(time.Duration(max(requestsUntil-latestRequest, tokensUntil-latestTokens))*time.Microsecond, time.Millisecond), err
}

// Charge corrects a key's tokens, up or down, once a request's real count is known. It does not wait.
func (l *Ledger) Charge(key string, terms Terms, tokens int) {
	if by := ahead(tokens, terms.TokensPerMinute); by != 0 {
		l.writer.queue(&pending{statements: []statement{bind("UPDATE rates SET tokens = tokens + ? WHERE key_name = ?", by, key)}})
	}
}
