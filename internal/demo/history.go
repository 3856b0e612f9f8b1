package demo

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"osr/catalogue"
	"osr/internal/engine"
	"osr/ledger"
)

const (
	historyDays = 30
	gradedShare = 0.12
)

// InventHistory fills the ledger with a month of traffic. Each request is a copy of a sample that the
// gateway really decided, at another time and of another size. Its grade is drawn by lot.
func InventHistory(ctx context.Context, e *engine.Engine, samples []Sample) error {
	type original struct {
		Sample
		row *ledger.Request
	}
	var lots []original
	for _, s := range samples {
		row, err := e.Ledger().Request(ctx, s.requestID, nil)
		if err != nil {
			return err
		}
		lots = append(lots, slices.Repeat([]original{{s, row}}, s.weight)...)
	}

	random := rand.New(rand.NewPCG(1, 2))
	grades := map[string]float64{}
	var rows []*ledger.Request
	for _, at := range moments(random, time.Now().UTC()) {
		o := lots[random.IntN(len(lots))]
		row := resized(*o.row, 4+random.IntN(24), 0.7+random.ExpFloat64()/2)
		row.ID = ledger.NewRequestID(at)
		row.Time = at
		row.Key = o.key
		row.CompletionID = ""
		rows = append(rows, row)
		if row.Entry != "" && random.Float64() < gradedShare {
			grades[row.ID] = 0
			if random.Float64() < models()[row.Entry].skill(o.hard) {
				grades[row.ID] = 1
			}
		}
	}

	failures := make([]error, len(rows))
	var all sync.WaitGroup
	for i, row := range rows {
		all.Go(func() { failures[i] = e.Ledger().Record(ctx, row) }) // Together, they share a few commits.
	}
	all.Wait()
	if err := errors.Join(failures...); err != nil {
		return err
	}
	for _, row := range rows {
		if score, graded := grades[row.ID]; graded {
			if _, err := e.Feedback(ctx, nil, row.ID, score); err != nil {
				return err
			}
		}
	}
	return nil
}

// moments returns the times of traffic that grows over the month, and is thinner at night and at weekends.
func moments(random *rand.Rand, now time.Time) []time.Time {
	const hours = historyDays * 24
	var times []time.Time
	for hour := range hours {
		start := now.Add(time.Duration(hour-hours) * time.Hour)
		rate := 5 + 6*float64(hour)/hours // Requests an hour.
		if start.Hour() < 7 || start.Hour() > 19 {
			rate /= 4
		}
		if start.Weekday() == time.Saturday || start.Weekday() == time.Sunday {
			rate /= 2.5
		}
		for part := random.ExpFloat64() / rate; part < 1; part += random.ExpFloat64() / rate {
			times = append(times, start.Add(time.Duration(part*float64(time.Hour))))
		}
	}
	return times
}

// resized returns a request with several times the tokens, and so the costs, of r.
func resized(r ledger.Request, times int, slower float64) *ledger.Request {
	grow := func(u *catalogue.Usage, costs ...*catalogue.Money) {
		u.Input, u.Output = u.Input*times, u.Output*times
		for _, cost := range costs {
			*cost *= catalogue.Money(times)
		}
	}
	grow(&r.Usage, &r.Cost, &r.Baseline, &r.Ceiling, &r.Alternative)
	r.LatencyMS *= slower
	r.Attempts = slices.Clone(r.Attempts)
	for i := range r.Attempts {
		grow(&r.Attempts[i].Usage, &r.Attempts[i].Cost)
		r.Attempts[i].LatencyMS *= slower
	}
	return &r
}
