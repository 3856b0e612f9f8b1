//go:build e2e && linux

package e2e

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"osr/internal/ledgertest"
)

// startReplicas starts three at once, each with a folder of its own, so that they race to set the database up.
func startReplicas(t *testing.T, db *postgres, config string) (replicas []*gateway) {
	for range 3 {
		g := &gateway{dir: t.TempDir(), config: "database: " + db.url + "\n" + config}
		address := g.configure(t)
		g.server, replicas = launch(t, g.command("serve"), address), append(replicas, g)
	}
	for _, g := range replicas {
		g.awaitReady(t, "/readyz")
	}
	return replicas
}

func TestReplicasKeepOneBudgetThroughFaults(t *testing.T) {
	const budget = 3000 * echoCost
	db, provider := startPostgres(t), startProvider(t)
	replicas := startReplicas(t, db, fmt.Sprintf(scriptedConfig, provider.url))
	key := replicas[0].run(t, "keys", "create", "team", "--budget-usd", fmt.Sprint(budget))
	load := startLoad(t, 24, key, "echo", replicas...)

	load.await(t, 300, "whole", reply.whole)
	replicas[2].kill()
	// The first is an orderly restart, and the second a crash.
	for _, stop := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT} {
		load.await(t, 300, "whole", reply.whole)
		db.signal(stop)
		eventually(t, "no replica is ready", func() bool { return !answers(replicas[0].url+"/readyz") && !answers(replicas[1].url+"/readyz") })
		db.start(t)
	}
	load.await(t, 200, "over the budget", hasCode("budget_exceeded"))
	replies := load.stop()
	for r := (reply{}); r.code() != "budget_exceeded" && len(replies) < 100_000; replies = append(replies, r) {
		r = replicas[1].ask(t, key, chat("echo", false))
	}

	// The holds of the killed replica would take a minute to expire.
	conn := ledgertest.Connect(t, db.url)
	defer conn.Close()
	_, err := conn.ExecContext(t.Context(), "UPDATE holds SET expires = 0")
	must(t, err)
	var spending gjson.Result
	eventually(t, "its holds are resolved", func() bool {
		spending = gjson.Get(replicas[0].run(t, "keys", "list", "--format", "json"), "keys.0.spent")
		return spending.Exists() && spending.Get("held_usd").Float() == 0
	})

	var scanned int
	must(t, conn.QueryRowContext(t.Context(), "SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 'requests'").Scan(&scanned))
	if scanned > 0 {
		t.Errorf("%d requests were read without an index", scanned)
	}

	rows, calls, charged := replicas[0].ledger(t), len(provider.requests()), spending.Get("total_usd").Float()
	wantRows(t, rows, replies)
	t.Logf("the provider got %d calls; the key was charged $%g of $%g", calls, charged, budget)
	if paidRows(rows) < calls {
		t.Errorf("the ledger has %d paid calls, and the provider got %d", paidRows(rows), calls)
	}
	// No request's worst case is thrice its cost, so no more than that can be left.
	if billed := float64(calls) * echoCost; billed > charged+1e-12 || charged > budget+1e-12 || charged < budget-3*echoCost {
		t.Errorf("$%g was billed and $%g charged, of a budget of $%g", billed, charged, budget)
	}
}

func TestAFollowUpMayReachAnyReplica(t *testing.T) {
	provider := startProvider(t)
	replicas := startReplicas(t, startPostgres(t), fmt.Sprintf(scriptedConfig, provider.url))
	a, b, c := replicas[0], replicas[1], replicas[2]
	key := a.run(t, "keys", "create", "team", "--admin")

	t.Run("a response is continued", func(t *testing.T) {
		first := send(t, a.url+"/v1/responses", key, `{"model":"echo","input":"Remember the walrus."}`)
		second := send(t, b.url+"/v1/responses", key,
			fmt.Sprintf(`{"model":"echo","input":"What was it?","previous_response_id":%s}`, gjson.GetBytes(first.body, "id").Raw))
		wantAllWhole(t, []reply{first, second})
		if calls := provider.requests(); !strings.Contains(calls[len(calls)-1], "walrus") {
			t.Errorf("the provider got %s, without the first turn", calls[len(calls)-1])
		}
	})

	t.Run("feedback teaches them all", func(t *testing.T) {
		quality := func(g *gateway) float64 {
			ranking := send(t, g.url+"/v1/route", key, `{"prompt":"Hi"}`)
			return gjson.GetBytes(ranking.body, `ranked.#(entry=="echo").quality`).Float()
		}
		before := quality(c)
		for range 30 {
			id := a.ask(t, key, chat("echo", false)).id()
			wantAllWhole(t, []reply{send(t, b.url+"/v1/feedback", key, fmt.Sprintf(`{"request_id":%q,"score":0}`, id))})
		}
		eventually(t, "all have learned the same", func() bool {
			return quality(c) < before-0.1 && math.Abs(quality(a)-quality(c))+math.Abs(quality(b)-quality(c)) < 1e-4
		})
	})

	t.Run("a rate is shared, and a revocation is at once", func(t *testing.T) {
		slow := b.run(t, "keys", "create", "slow", "--rpm", "1")
		statuses := func() (got []int) {
			for _, g := range replicas {
				got = append(got, g.ask(t, slow, chat("echo", false)).status)
			}
			return got
		}
		limited := statuses()
		c.run(t, "keys", "revoke", "slow")
		if got := fmt.Sprint(limited, statuses()); got != "[200 429 429] [401 401 401]" {
			t.Errorf("the statuses are %s", got)
		}
	})
}

func TestALedgerMovesToPostgreSQL(t *testing.T) {
	db, g := startPostgres(t), startGateway(t, fmt.Sprintf(scriptedConfig, startProvider(t).url))
	key := g.run(t, "keys", "create", "team", "--budget-usd", "5")
	load := startLoad(t, 4, key, "echo", g)
	load.await(t, 250, "whole", reply.whole)
	replies := load.stop()
	wantAllWhole(t, []reply{send(t, g.url+"/v1/feedback", key, fmt.Sprintf(`{"request_id":%q,"score":0}`, replies[0].id()))})
	g.terminate(t)
	contents := func() string {
		return g.run(t, "ledger", "export", "--format", "csv") + g.run(t, "ledger", "--format", "json") +
			g.run(t, "keys", "list", "--format", "json") + g.run(t, "learned", "--format", "json")
	}
	before := contents()

	g.config = "database: " + db.url + "\n" + g.config
	g.configure(t)
	if out, err := g.command("serve").CombinedOutput(); err == nil || !strings.Contains(string(out), "osr ledger move") {
		t.Errorf("osr serve, before the move: %v, %s; want it to refuse to start without its keys", err, out)
	}
	if out, err := g.command("ledger", "move", g.dir).CombinedOutput(); err == nil || !strings.Contains(string(out), "give the ledger's file") {
		t.Errorf("osr ledger move, given a folder: %v, %s; want a refusal", err, out)
	}
	g.run(t, "ledger", "move")

	if after := contents(); after != before {
		t.Errorf("the ledger has changed, from %d bytes of reports to %d", len(before), len(after))
	}
	g.start(t)
	if r := g.ask(t, clientKey, chat("echo", false)); r.status != http.StatusUnauthorized {
		t.Errorf("a request without a key gets %v", r)
	}
	replies = append(replies, g.ask(t, key, chat("echo", false)))
	wantAllWhole(t, replies)
	wantRows(t, g.ledger(t), replies)
}
