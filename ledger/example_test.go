package ledger_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"osr/catalogue"
	"osr/ledger"
)

func Example() {
	dir, err := os.MkdirTemp("", "ledger")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	ctx := context.Background()
	book, err := ledger.Open(ctx, filepath.Join(dir, "ledger.db"))
	if err != nil {
		log.Print(err)
		return
	}
	defer book.Close()

	now := time.Now()
	err = book.Record(ctx, &ledger.Request{
		ID: ledger.NewRequestID(now), Time: now, Kind: catalogue.Model, Route: ledger.Routed, Entry: "small", Status: http.StatusOK,
		Cost: catalogue.USD(0.002), Baseline: catalogue.USD(0.01), BaselineEntry: "big", BaselineKnown: true,
	})
	if err != nil {
		log.Print(err)
		return
	}
	summary, err := book.Summary(ctx, ledger.Filter{Since: now.Add(-time.Hour)}, ledger.ByEntry)
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Printf("saved $%s, with $%s spent on small\n", summary.Headline.Saved, summary.Group(ledger.ByEntry, "small").Cost)
	// Output: saved $0.008, with $0.002 spent on small
}
