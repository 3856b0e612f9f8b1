package upgrade

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"osr/catalogue"
	"osr/internal/conversation"
	"osr/internal/ledgertest"
	"osr/internal/offload"
	"osr/internal/verify"
	"osr/ledger"
	"osr/router/learn"
)

// fullRequest has something in every field that is stored, but for its features.
func fullRequest() *ledger.Request {
	usage := catalogue.Usage{Input: 1000, Cached: 200, CacheWrite: 300, LongCacheWrite: 100, Output: 40}
	return &ledger.Request{
		ID: "full", Time: written().Add(123456 * time.Microsecond), Parent: "parent", Kind: catalogue.Model, Key: "web", Tag: "bücher", Model: "gpt-4o",
		Route: ledger.Trial, MovedBy: "home", Task: "math", Entry: "small", Provider: "rack", Region: "eu", OnPrem: true,
		Status: 200, Error: "code", Stream: true, CompletionID: "chatcmpl-1", Usage: usage,
		Cost: 1_000_000_001, Baseline: 3_000_000_000, BaselineEntry: "usual", BaselineKnown: true, Ceiling: 5_000_000_000, CeilingEntry: "big",
		Alternative: 4_000_000_000, AlternativeEntry: "other", Estimated: true, LatencyMS: 1234.5, KeptOut: 77,
		Messages: `[{"role":"user","content":"Hello"}]`,
		Detail: ledger.Detail{
			Attempts: []ledger.Attempt{
				{Entry: "big", Region: "us", Outcome: "timeout", Detail: "no first token", Masked: true, Cost: 1, Estimated: true, LatencyMS: 1000},
				{Entry: "small", Region: "eu", OnPrem: true, Outcome: "ok", Usage: usage, Cost: 1_000_000_000, LatencyMS: 234.5, FirstTokenMS: 50},
			},
			Rules:       []string{"home"},
			Findings:    []ledger.Finding{{Type: "EMAIL", Message: 1, List: "input", Field: "content", Count: 2}, {Type: "IP_ADDRESS", Message: -1, Count: 1, Quiet: true}},
			Ranked:      []ledger.Score{{Entry: "small", Score: 0.5, Quality: 0.75, Cost: -0.25, Speed: -0.125, Safety: 0.125}},
			Excluded:    []ledger.Exclusion{{Entry: "other", Rule: "home"}},
			OutputLimit: 40, CutByLimit: true,
		},
	}
}

func webTerms() ledger.Terms {
	return ledger.Terms{
		Admin: true, Budgets: ledger.Budgets{Daily: new(catalogue.USD(5)), Monthly: new(catalogue.USD(50)), Total: new(catalogue.USD(500))},
		RequestsPerMinute: 60, TokensPerMinute: 6000, Options: json.RawMessage(`{"weights":{"cost":0.5}}`),
	}
}

const century = 100 * 365 * 24 * time.Hour

func sharedResults(book *ledger.Ledger) offload.Shared {
	return offload.Shared{Shelf: book.Shelf("results"), Keep: 2 * century, MaxBytes: 1 << 20}
}

func TestLedgerV1HasItsRequests(t *testing.T) {
	book := open(t, restore(t, "v1").ledger(t))
	var rows []*ledger.Request
	must(t, book.Requests(t.Context(), ledger.Filter{}, func(r *ledger.Request) error {
		r.Features, rows = nil, append(rows, r) // The tests of learning read them.
		return nil
	}))
	full := fullRequest()
	full.Grade = new(0.25)
	same(t, "the requests", rows, []*ledger.Request{
		{ID: "search", Time: written(), Kind: "search", Key: "web", Route: "routed", Entry: "docs/fts", Status: 200, Grade: new(0.75)},
		{ID: "tool", Time: written(), Kind: "tool", Key: "web", Route: "named", Entry: "mail", Status: 200, Grade: new(1.0)},
		full,
		{ID: "failed", Time: written().Add(10 * time.Second), Kind: "model", Route: "routed", Status: 503, Cost: 250_000_000},
	})
	same(t, "the request of a completion", sure(book.Request(t.Context(), "chatcmpl-1", nil))(t).ID, "full")

	marked := ledger.Filter{Audit: true, Match: map[ledger.Dimension]string{"rule": "home", "finding": "EMAIL", "personal_data": "masked", "failed_on": "big"}}
	page := sure(book.Page(t.Context(), marked, ledger.Cursor{}, 10))(t)
	same(t, "requests found by their marks", len(page.Requests), 1)
}

func TestLedgerV1HasItsTotals(t *testing.T) {
	book := open(t, restore(t, "v1").ledger(t))
	s := sure(book.Summary(t.Context(), ledger.Filter{}, ledger.Dimensions()...))(t)
	same(t, "the totals", s.Totals, ledger.Totals{
		Requests: 5, Failed: 1, Estimated: 1, Usage: catalogue.Usage{Input: 1000, Cached: 200, CacheWrite: 300, LongCacheWrite: 100, Output: 40},
		Cost: 3_250_000_001, Baseline: 5_000_000_000, Saved: 1_749_999_999, Ceiling: 5_000_000_000, WouldSave: 1_500_000_000,
		KeptOut: 77, LatencyMS: 308.625, Graded: 3, Quality: new(0.66667),
	})
	requests := map[string]int{}
	s.By["account"] = s.Accounts
	for dimension, groups := range s.By {
		for _, g := range groups {
			name := string(dimension) + "=" + g.Name
			for _, part := range g.Parts {
				name += ">" + part.Name
			}
			requests[name] = g.Requests
		}
	}
	for _, day := range s.Days {
		requests[day.Start.Format(time.DateOnly)] = day.Requests
	}
	for _, hour := range sure(book.Hours(t.Context(), ledger.Filter{}))(t) {
		requests[hour.Start.Format(time.DateTime)] = hour.Requests
	}
	same(t, "the requests of each group", requests, map[string]int{
		"2000-01-01": 1, "2000-01-03": 4, "2000-01-01 00:00:00": 1, "2000-01-03 00:00:00": 4,
		"account=moved": 1, "account=overhead": 1, "account=uncompared": 1, "account=unrouted": 2,
		"entry=": 1, "entry=big": 1, "entry=small": 1, "entry=docs/fts": 1, "entry=mail": 1, "key=": 1, "key=web": 4,
		"tag=": 4, "tag=bücher": 1, "task=": 4, "task=math": 1, "kind=model": 3, "kind=search": 1, "kind=tool": 1,
		"route=observed": 1, "route=trial": 1, "route=routed": 2, "route=named": 1, "status=answered": 4, "status=failed": 1,
		"moved_by=home": 1, "rule=home>small": 1, "finding=EMAIL>masked": 1, "personal_data=masked>small": 1, "failed_on=big>small": 1,
	})
	// Where requests are gone, a period counts from the start of its hour.
	amongPruned := ledger.Filter{Since: written().Add(-48*time.Hour + time.Minute), Until: written()}
	same(t, "pruned requests", sure(book.Summary(t.Context(), amongPruned))(t).Requests, 1)
}

func TestLedgerV1HasItsKeysAndWhatTheyUsed(t *testing.T) {
	ctx, s := t.Context(), restore(t, "v1")
	location := s.ledger(t)
	book, start := open(t, location), written().Add(-48*time.Hour)
	web := ledger.Key{Name: "web", Created: start.Add(100 * time.Millisecond), Terms: webTerms()}
	same(t, "the keys", sure(book.Keys(ctx))(t), []ledger.Key{{Name: "old", Created: start, Revoked: start.Add(50 * time.Millisecond)}, web})
	same(t, "the key of a secret", sure(book.Authenticate(ctx, string(sure(os.ReadFile(filepath.Join(s.dataDir, keySecret)))(t))))(t), web)
	same(t, "spending by day", column(t, location, "SELECT day || ' ' || amount FROM spend ORDER BY day"), []string{"10957 2000000000", "10959 1000000001"})
	same(t, "spending", sure(book.Spending(ctx, "web"))(t), ledger.Spending{Total: 3_000_000_001, Held: 750_000_000})
	same(t, "the wait for tokens", sure(book.Admit(ctx, written(), "web", webTerms(), 0))(t), 30*time.Second)
	same(t, "the wait for a request", sure(book.Admit(ctx, written().Add(-time.Hour), "web", ledger.Terms{RequestsPerMinute: 1}, 0))(t), time.Hour+30*time.Second)

	must(t, book.TendHolds(ctx))
	same(t, "the request of the hold", sure(book.Request(ctx, "lost", nil))(t),
		&ledger.Request{ID: "lost", Time: written(), Kind: "model", Key: "web", Route: "routed", Status: 500, Error: "lost", Cost: 100_000_000})
	spending := sure(book.Spending(ctx, "web"))(t)
	same(t, "spent and held", []catalogue.Money{spending.Total, spending.Held}, []catalogue.Money{3_750_000_001, 0})
}

func TestLedgerV1HasItsShelves(t *testing.T) {
	ctx, book := t.Context(), open(t, restore(t, "v1").ledger(t))
	// The ids of conversations derive from the ledger's secret.
	memory, author := conversation.NewMemory(book.Secret(), book.Shelf("conversations")), conversation.Author{Entry: "small", Provider: "rack"}
	history := memory.Recall(ctx, written(), "web", "", append(conversations()[0], learn.Message{Role: "assistant"}, learn.Message{Role: "user"}))
	same(t, "a conversation's author and cache", []any{history.Last, history.Cached}, []any{author, map[string]int{"small": 2000}})
	same(t, "a seal's source", sure(memory.Sources(ctx, written(), "web", []string{"sealed"}))(t),
		[]*conversation.Source{{Author: author, PII: []string{"EMAIL"}, Injection: true}})

	retrieved := verify.Memory{Shelf: book.Shelf("retrieved")}
	source, _, err := retrieved.Get(ctx, written(), verify.Caller{Key: "web", Client: "editor"}, "leave.md")
	must(t, err)
	same(t, "a retrieved source", source, verify.Source{Path: "leave.md", Text: "Thirty days.", OnPrem: true})
	same(t, "a result", sure(sharedResults(book).Get(ctx, "web", "stored:bmponidacncnmehn"))(t).Text, "A shared result.")

	must(t, book.Shelf("results").Drop(ctx, written(), int64(len("A shared result."))-1))
	_, err = sharedResults(book).Get(ctx, "web", "stored:bmponidacncnmehn")
	same(t, "it is dropped for its size", errors.Is(err, offload.ErrNotFound), true)
}

// A migration that was edited would give new ledgers a schema that old ones never get.
func TestLedgerV1GetsTheSchemaOfANewOne(t *testing.T) {
	schema := func(location string) []string {
		open(t, location)
		if !strings.HasPrefix(location, "postgres") {
			return column(t, location, "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND tbl_name <> 'ledger_format' ORDER BY name")
		}
		return column(t, location, `
			SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, collation_name, is_nullable, is_identity)
			FROM information_schema.columns WHERE table_schema = current_schema AND table_name <> 'ledger_format'
			UNION SELECT replace(indexdef, current_schema, '') FROM pg_indexes WHERE schemaname = current_schema AND tablename <> 'ledger_format' ORDER BY 1`)
	}
	old := schema(restore(t, "v1").ledger(t))
	if same(t, "the schema", old, schema(ledgertest.New(t))); len(old) < 10 {
		t.Errorf("the schema is only %q", old)
	}
}

func TestANewerLedgerIsRefused(t *testing.T) {
	s := restore(t, "v1")
	location := s.ledger(t)
	execute(t, location, "INSERT INTO ledger_format (version_id, is_applied) VALUES (2, TRUE); ALTER TABLE progress RENAME TO moved")
	leftAlone(t, filepath.Join(s.dataDir, "ledger.db"), func() {
		_, err := ledger.Open(t.Context(), location)
		wantRefusal(t, err)
	})
	same(t, "its formats", column(t, location, "SELECT version_id FROM ledger_format ORDER BY 1"), []string{"0", "1", "2"})
}
