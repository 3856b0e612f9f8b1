package ledger

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"osr/catalogue"
)

func keyed(id string) *Request {
	r := answered(id, time.Now())
	r.Key = "team"
	return r
}

func spent(t *testing.T, l *Ledger) []float64 {
	t.Helper()
	s, err := l.Spending(t.Context(), "team")
	must(t, err)
	return []float64{s.Total.Dollars(), s.Held.Dollars()}
}

func TestABudgetHoldsAcrossProcesses(t *testing.T) {
	path := newPath(t)
	books := []*Ledger{open(t, path), open(t, path)}
	var granted atomic.Int32
	var all sync.WaitGroup
	for i := range 100 {
		all.Go(func() {
			err := books[i%2].Reserve(t.Context(), keyed(fmt.Sprint(i)), catalogue.USD(2), Budgets{Total: new(catalogue.USD(20))})
			if err == nil {
				granted.Add(1)
			} else if _, refused := errors.AsType[*BudgetError](err); !refused {
				t.Error(err)
			}
		})
	}
	all.Wait()
	same(t, "granted", granted.Load(), 10)
}

func TestRecordingSwapsTheHoldForTheCost(t *testing.T) {
	l, r := open(t, newPath(t)), keyed("one")
	must(t, l.Reserve(t.Context(), r, catalogue.USD(5), Budgets{}))
	same(t, "spent and held, under way", spent(t, l), []float64{0, 5})
	record(t, l, r, r)
	same(t, "spent and held, afterwards", spent(t, l), []float64{1, 0})
}

func TestADailyBudgetForgetsEarlierDays(t *testing.T) {
	l, ten := open(t, newPath(t)), new(catalogue.USD(10))
	execute(t, l, "INSERT INTO spend VALUES ('team', ?, ?)", dayOf(time.Now())-40, *ten)
	must(t, l.Reserve(t.Context(), keyed("one"), *ten, Budgets{Daily: ten, Monthly: ten}))
	refusal, _ := errors.AsType[*BudgetError](l.Reserve(t.Context(), keyed("one"), 1, Budgets{Daily: ten, Total: ten}))
	same(t, "the refusal", refusal, &BudgetError{Key: "team", Period: "total", Needed: 1})
}

func TestALostHoldIsRecordedAndStaysCharged(t *testing.T) {
	path := newPath(t)
	died, alive := open(t, path), open(t, path)
	must(t, died.Reserve(t.Context(), keyed("lost"), catalogue.USD(5), Budgets{}))
	must(t, alive.Reserve(t.Context(), keyed("slow"), catalogue.USD(2), Budgets{}))
	must(t, alive.TendHolds(t.Context()))
	same(t, "spent and held, before the hold expires", spent(t, alive), []float64{0, 7})

	execute(t, alive, "UPDATE holds SET expires = 0")
	for range 2 {
		must(t, alive.TendHolds(t.Context()))
	}
	same(t, "spent and held, after", spent(t, alive), []float64{5, 2})
	must(t, died.TendHolds(t.Context()))
	same(t, "rows, with the living hold renewed", selected(t, alive, Filter{}), []string{"lost"})
}

func TestNoHoldIsTakenForLostJustAfterAnOutage(t *testing.T) {
	path := newPath(t)
	slow, quick := open(t, path), open(t, path)
	must(t, slow.Reserve(t.Context(), keyed("streaming"), catalogue.USD(5), Budgets{}))
	execute(t, slow, "ALTER TABLE holds RENAME TO away")
	same(t, "tending fails", quick.TendHolds(t.Context()) != nil, true)
	execute(t, slow, "UPDATE away SET expires = 0")
	execute(t, slow, "ALTER TABLE away RENAME TO holds")

	must(t, quick.TendHolds(t.Context()))
	must(t, slow.TendHolds(t.Context()))
	same(t, "spent and held", spent(t, quick), []float64{0, 5})
}
