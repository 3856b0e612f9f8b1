package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"osr/ledger"
)

// record runs "record FILE", which writes the file's requests, and their grades, to the ledger in .osr.
func record(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: record FILE")
	}
	ctx := context.Background()
	book, err := ledger.Open(ctx, ts.MkAbs(".osr/ledger.db"))
	ts.Check(err)
	for rows := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0]))); rows.More(); {
		var r ledger.Request
		ts.Check(rows.Decode(&r))
		ts.Check(book.Record(ctx, &r))
		if r.Grade != nil {
			ts.Check(book.Append(ctx, ledger.Outcome{Time: r.Time, Type: ledger.Grade, RequestID: r.ID, Score: r.Grade}))
		}
	}
	ts.Check(book.Close())
}
