package main

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"osr/ledger"
)

// A sample is a request that osr itself recorded, from which to make more.
type sample struct {
	request ledger.Request
	seen    ledger.Outcome
}

func anyRequest(ctx context.Context, book *ledger.Ledger) (*sample, error) {
	outcomes, err := book.Outcomes(ctx, 0)
	if err != nil || len(outcomes) == 0 {
		return nil, errors.Join(err, errors.New("the ledger has no request to copy"))
	}
	r, err := book.Request(ctx, outcomes[0].RequestID, nil)
	if err != nil {
		return nil, err
	}
	return &sample{*r, outcomes[0]}, nil
}

func (s *sample) again() *ledger.Request {
	r := s.request
	r.ID = ledger.NewRequestID(time.Now())
	r.CompletionID = "chatcmpl-" + rand.Text()
	r.Time = time.Now()
	return &r
}

func (s *sample) outcome(r *ledger.Request) ledger.Outcome {
	o := s.seen
	o.RequestID, o.Time = r.ID, r.Time
	return o
}

// fill adds copies of the request in a ledger's file.
func fill(ctx context.Context, file string, rows int) error {
	const writers = 500
	book, err := ledger.Open(ctx, file)
	if err != nil {
		return err
	}
	original, err := anyRequest(ctx, book)
	if err == nil {
		err = inParallel(writers, func(int) (err error) {
			for i := 0; i < rows/writers && err == nil; i++ {
				err = book.Record(ctx, original.again())
			}
			return err
		})
	}
	return errors.Join(err, book.Tend(ctx, 0), book.Close())
}
