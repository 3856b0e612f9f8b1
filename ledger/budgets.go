package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"osr/catalogue"
)

// TendEvery is how often a process that makes holds has to call TendHolds.
const TendEvery = 5 * time.Second

// holdLife is how long a hold outlives the process that made it.
const holdLife = 12 * TendEvery

// Budgets limit a key's spending by UTC day, by calendar month and in all. A nil one is no limit.
type Budgets struct {
	Daily   *catalogue.Money `json:"daily_budget_usd,omitempty"`
	Monthly *catalogue.Money `json:"monthly_budget_usd,omitempty"`
	Total   *catalogue.Money `json:"budget_usd,omitempty"`
}

// Spending is what counts against a key's budgets.
type Spending struct {
	Today     catalogue.Money `json:"today_usd"`
	ThisMonth catalogue.Money `json:"this_month_usd"`
	Total     catalogue.Money `json:"total_usd"`
	// Held is set aside for requests under way.
	Held catalogue.Money `json:"held_usd"`
}

// A BudgetError says that a budget cannot cover a request's worst case.
type BudgetError struct {
	Key          string
	Period       string // daily, monthly or total.
	Left, Needed catalogue.Money
}

func (e *BudgetError) Error() string {
	return fmt.Sprintf("the %s budget of the key %q has $%s left, and this request could cost $%s", e.Period, e.Key, max(e.Left, 0), e.Needed)
}

// left returns the tightest budget's period and what it has left.
func (b Budgets) left(s Spending) (period string, left catalogue.Money) {
	left = math.MaxInt64 / 2
	consider := func(name string, budget *catalogue.Money, spent catalogue.Money) {
		if budget != nil && *budget-spent-s.Held < left {
			period, left = name, *budget-spent-s.Held
		}
	}
	consider("total", b.Total, s.Total)
	consider("monthly", b.Monthly, s.ThisMonth)
	consider("daily", b.Daily, s.Today)
	return period, left
}

func dayOf(t time.Time) int64 { return t.Unix() / (24 * 60 * 60) }

type rowQuerier interface {
	QueryRowContext(ctx context.Context, statement string, args ...any) *sql.Row
}

// spending leaves out the hold of one request, which is about to be replaced.
func spending(ctx context.Context, db rowQuerier, key, requestID string) (s Spending, err error) {
	now := time.Now().UTC()
	err = db.QueryRowContext(ctx, `SELECT
			COALESCE(SUM(CASE WHEN day >= ? THEN amount END), 0), COALESCE(SUM(CASE WHEN day >= ? THEN amount END), 0), COALESCE(SUM(amount), 0),
			(SELECT COALESCE(SUM(amount), 0) FROM holds WHERE key_name = ? AND request_id <> ?)
		FROM spend WHERE key_name = ?`,
		dayOf(now), dayOf(now.AddDate(0, 0, 1-now.Day())), key, requestID, key).Scan(&s.Today, &s.ThisMonth, &s.Total, &s.Held)
	return s, err
}

// Spending returns what counts against a key's budgets.
func (l *Ledger) Spending(ctx context.Context, key string) (Spending, error) {
	return spending(ctx, l.db, key, "")
}

// BudgetLeft returns the most that Reserve would now grant to a request.
func (l *Ledger) BudgetLeft(ctx context.Context, key string, budgets Budgets, requestID string) (catalogue.Money, error) {
	s, err := spending(ctx, l.db, key, requestID)
	_, left := budgets.left(s)
	return left, err
}

// Reserve sets amount aside for a request, in place of its earlier hold, or returns
// a *BudgetError. Recording the request ends the hold. If this process dies
// first, ifLost is recorded instead, and the whole amount stays charged to the budget.
func (l *Ledger) Reserve(ctx context.Context, ifLost *Request, amount catalogue.Money, budgets Budgets) error {
	row, err := json.Marshal(ifLost)
	if err != nil {
		return err
	}
	return l.writer.transact(ctx, func(tx *sql.Tx) error {
		s, err := spending(ctx, tx, ifLost.Key, ifLost.ID)
		if err != nil {
			return err
		}
		if period, left := budgets.left(s); amount > left {
			return &BudgetError{ifLost.Key, period, left, amount}
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO holds (request_id, key_name, amount, owner, expires, if_lost) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT (request_id) DO UPDATE SET amount = excluded.amount, if_lost = excluded.if_lost`,
			ifLost.ID, ifLost.Key, amount, l.owner, time.Now().Add(holdLife).UnixMicro(), string(row))
		return err
	})
}

// settle swaps a request's hold for what it spent. That counts for the day on
// which it ends, as its hold did, or a request that spans midnight would escape both days' budgets.
func settle(ctx context.Context, tx *sql.Tx, r *Request) error {
	if r.Key == "" {
		return nil
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM holds WHERE request_id = ?", r.ID); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO spend (key_name, day, amount) VALUES (?, ?, ?)
		ON CONFLICT (key_name, day) DO UPDATE SET amount = spend.amount + excluded.amount`, r.Key, dayOf(time.Now()), r.Cost+r.Unseen)
	return err
}

// TendHolds renews this process's holds, and resolves those of processes that have died.
func (l *Ledger) TendHolds(ctx context.Context) error {
	now := time.Now()
	var lost []*Request
	var owned bool
	err := l.query(ctx, func(rows *sql.Rows) error {
		var r Request
		var row []byte
		var amount catalogue.Money
		var mine bool
		if err := rows.Scan(&mine, &amount, &row); err != nil || mine {
			owned = true
			return err
		}
		err := json.Unmarshal(row, &r)
		r.Unseen, lost = amount-r.Cost, append(lost, &r)
		return err
	}, "SELECT owner = ?1, amount, if_lost FROM holds WHERE owner = ?1 OR expires < ?2", l.owner, now.UnixMicro())
	if err == nil && owned {
		_, err = l.change(ctx, "UPDATE holds SET expires = ? WHERE owner = ?", now.Add(holdLife).UnixMicro(), l.owner)
	}
	for _, r := range lost {
		if err == nil {
			err = l.Record(r)
		}
	}
	return err
}
