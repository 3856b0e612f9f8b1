package ledger

import (
	"cmp"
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

const (
	// holdLife is how long a hold outlives the process that made it.
	holdLife = 12 * TendEvery
	// graceTends is how long after an outage no hold counts as lost, since its process could not have renewed it.
	graceTends = 3

	unlimited catalogue.Money = math.MaxInt64 / 2
)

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
	left = unlimited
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

// selectSpending leaves out the hold of one request, which is about to be replaced.
const selectSpending = `SELECT COALESCE(SUM(CASE WHEN day >= ?3 THEN amount END), 0) AS today,
		COALESCE(SUM(CASE WHEN day >= ?4 THEN amount END), 0) AS this_month, COALESCE(SUM(amount), 0) AS total,
		(SELECT COALESCE(SUM(amount), 0) FROM holds WHERE key_name = ?1 AND request_id <> ?2) AS held
	FROM spend WHERE key_name = ?1`

func spendingArgs(key, requestID string) []any {
	now := time.Now().UTC()
	return []any{key, requestID, dayOf(now), dayOf(now.AddDate(0, 0, 1-now.Day()))}
}

func (l *Ledger) spending(ctx context.Context, key, requestID string) (s Spending, err error) {
	err = l.lookUp(ctx, bind(selectSpending, spendingArgs(key, requestID)...), &s.Today, &s.ThisMonth, &s.Total, &s.Held)
	return s, err
}

// Spending returns what counts against the budgets of the key with that name.
func (l *Ledger) Spending(ctx context.Context, key string) (Spending, error) {
	return l.spending(ctx, key, "")
}

// BudgetLeft returns the most that Reserve would now grant to a request.
func (l *Ledger) BudgetLeft(ctx context.Context, key string, budgets Budgets, requestID string) (catalogue.Money, error) {
	s, err := l.spending(ctx, key, requestID)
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
	room := func(budget *catalogue.Money) catalogue.Money { return *cmp.Or(budget, new(unlimited)) - amount }
	for {
		args := append(spendingArgs(ifLost.Key, ifLost.ID), amount, l.owner, time.Now().Add(holdLife).UnixMicro(), string(row),
			room(budgets.Daily), room(budgets.Monthly), room(budgets.Total))
		granted, err := l.writer.await(ctx, &pending{statements: []statement{bind(`INSERT INTO holds (key_name, request_id, amount, owner, expires, if_lost)
			SELECT ?1, ?2, ?5, ?6, ?7, ?8 FROM (`+selectSpending+`) AS spent WHERE today + held <= ?9 AND this_month + held <= ?10 AND total + held <= ?11
			ON CONFLICT (request_id) DO UPDATE SET amount = excluded.amount, if_lost = excluded.if_lost`, args...)}})
		if granted || err != nil {
			return err
		}
		s, err := l.spending(ctx, ifLost.Key, ifLost.ID)
		if err != nil {
			return err
		}
		if period, left := budgets.left(s); amount > left {
			return &BudgetError{ifLost.Key, period, left, amount}
		}
		// Another request has given money back since.
	}
}

const addSpending = "INSERT INTO spend (key_name, day, amount) SELECT ?, ?, ?" + unlessRecorded +
	" ON CONFLICT (key_name, day) DO UPDATE SET amount = spend.amount + CASE WHEN spend.amount < " + largestStoredSQL + " THEN excluded.amount ELSE 0 END"

// settling swaps a request's hold for what it spent. That counts for the day on
// which it ends, as its hold did, or a request that spans midnight would escape both days' budgets.
func settling(r *Request) []statement {
	if r.Key == "" {
		return nil
	}
	return []statement{
		bind("DELETE FROM holds WHERE request_id = ?", r.ID),
		bind(addSpending, r.Key, dayOf(time.Now()), clamp(int64(r.Cost+r.Unseen), largestStored), r.ID),
	}
}

// TendHolds renews this process's holds, and records the requests of processes that have died. Call it every TendEvery.
func (l *Ledger) TendHolds(ctx context.Context) error {
	now := time.Now()
	// A commit that timed out can still make a hold, after its request has been recorded.
	_, err := l.change(ctx, "UPDATE holds SET expires = ? WHERE owner = ? AND NOT EXISTS (SELECT 1 FROM requests WHERE id = holds.request_id)",
		now.Add(holdLife).UnixMicro(), l.owner)
	if err != nil {
		l.grace.Store(graceTends)
		return err
	}
	if l.grace.Load() > 0 {
		l.grace.Add(-1)
		return nil
	}
	var lost []*Request
	err = l.query(ctx, func(rows *sql.Rows) error {
		var r Request
		var row []byte
		var amount catalogue.Money
		if err := rows.Scan(&amount, &row); err != nil {
			return err
		}
		err := json.Unmarshal(row, &r)
		r.Unseen, lost = amount-r.Cost, append(lost, &r)
		return err
	}, "SELECT amount, if_lost FROM holds WHERE expires < ?", now.UnixMicro())
	for _, r := range lost {
		if err == nil {
			err = l.Record(ctx, r)
		}
	}
	return err
}
