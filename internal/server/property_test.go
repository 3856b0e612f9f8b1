package server_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	gt "osr/internal/gatewaytest"
	"osr/internal/wire"
	"osr/ledger"
)

// A drawnEntry is a model of a random catalogue. Its provider has the same name.
type drawnEntry struct {
	id, region    string
	onPrem        bool
	input, output int // Prices.
}

// A drawnRequest is what the test knows of a request, apart from the gateway.
type drawnRequest struct {
	hasCard, isLegal bool
	region           string
	cap              catalogue.Money
	// billed is what the providers would charge for all its attempts.
	billed catalogue.Money
}

// A world is a random catalogue behind one server, which fails at random and bills the most that it can.
type world struct {
	t       *testing.T
	entries []drawnEntry
	// cardsStayHome and legalEntries stand for the rules.
	cardsStayHome bool
	legalEntries  []string

	mu       sync.Mutex
	random   *rand.Rand
	requests map[string]*drawnRequest
}

func (w *world) permits(r *drawnRequest, e drawnEntry) bool {
	return (!w.cardsStayHome || !r.hasCard || e.onPrem) && (!r.isLegal || slices.Contains(w.legalEntries, e.id)) && (r.region == "" || r.region == e.region)
}

func (w *world) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	body, _ := io.ReadAll(in.Body)
	sent := gjson.ParseBytes(body)
	e := w.entries[slices.IndexFunc(w.entries, func(e drawnEntry) bool { return e.id == sent.Get("model").Str })]
	name, _, _ := strings.Cut(sent.Get("messages.0.content").Str, ":")
	r := w.requests[name]
	if !w.permits(r, e) {
		w.t.Errorf("%+v reached %+v", r, e)
	}

	fate := w.random.IntN(8)
	if fate < 2 {
		gt.Fails([]int{503, 401}[fate], "no")(out, in)
		return
	}
	// Seven tokens for five words is more than cl100k_base counts, and within the default token_margin.
	input, output := len(strings.Fields(sent.Get("messages.0.content").Str))*7/5, 50_000
	if limit := sent.Get("max_tokens"); limit.Exists() {
		output = int(limit.Int())
	}
	r.billed += catalogue.Money(input*e.input+output*e.output) * 1000
	usage := fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d}`, input, output)
	switch {
	case fate == 2:
		gt.Replies(http.StatusOK, "garbage")(out, in)
	case fate == 3:
		gt.Streams(gt.Preamble())(out, in)
	case sent.Get("stream").Bool():
		gt.Streams(gt.Text("ok"), gt.Chunk("{}", "stop"), `{"choices":[],"usage":`+usage+"}", "[DONE]")(out, in)
	default:
		gt.Replies(http.StatusOK, gt.Completion("ok", usage))(out, in)
	}
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// draw fills the world and returns its configuration.
func (w *world) draw() string {
	var providers, entries strings.Builder
	count := 2 + w.random.IntN(4)
	for i := range count {
		e := drawnEntry{fmt.Sprint("e", i), pick(w.random, "eu", "us"), pick(w.random, true, false), w.random.IntN(20), 1 + w.random.IntN(60)}
		if w.entries = append(w.entries, e); i == 0 || pick(w.random, true, false) {
			w.legalEntries = append(w.legalEntries, e.id)
		}
		fmt.Fprintf(&providers, "  - {id: %s, base_url: $1, region: %s, on_prem: %t}\n", e.id, e.region, e.onPrem)
		fmt.Fprintf(&entries, "  - {id: %s, kind: model, provider: %[1]s, quality: %.2f, price: {input: %d, output: %d}, fallbacks: [e%d]}\n",
			e.id, w.random.Float64(), e.input, e.output, (i+1)%count)
	}
	rules := fmt.Sprintf("  - {name: legal, when: {header: {X-Team: legal}}, require: {entry: [%s]}, otherwise: %s}\n",
		strings.Join(w.legalEntries, ", "), pick(w.random, "reroute", "refuse"))
	if w.cardsStayHome = w.random.IntN(4) > 0; w.cardsStayHome {
		rules += "  - {name: cards, when: {pii: true}, require: {on_prem: true}}\n"
	}
	return fmt.Sprintf("providers:\n%scatalogue:\n%srules:\n%srouting: {explore: 0.5, retries: %d}", &providers, &entries, rules, w.random.IntN(2))
}

// send draws a request, in any API, and returns the function that sends it.
func (w *world) send(g *gt.Gateway, name string, key []string) func() gt.Reply {
	r := &drawnRequest{hasCard: w.random.IntN(3) == 0, isLegal: w.random.IntN(4) == 0, region: pick(w.random, "", "", "eu", "us")}
	c := newClient(w.t, g, pick(w.random, wire.Chat, wire.Responses, wire.Messages))
	c.model, c.stream = pick(w.random, "auto", "auto:cheap", pick(w.random, w.entries...).id), pick(w.random, true, false)
	c.headers = slices.Clone(key)
	if c.api != wire.Messages && pick(w.random, true, false) {
		c.limit = `"temperature":1`
	}
	text := name + ": " + strings.Repeat("Tell me more about it. ", w.random.IntN(200))
	if r.hasCard {
		text += "My card is " + card
	}
	if r.isLegal {
		c.headers = append(c.headers, "X-Team", "legal")
	}
	if r.region != "" {
		c.headers = append(c.headers, "X-OSR-Region", r.region)
	}
	if r.cap = pick(w.random, 0, catalogue.USD(0.01), catalogue.USD(0.1)); r.cap > 0 {
		c.headers = append(c.headers, "X-OSR-Max-Cost", r.cap.String())
	}
	w.requests[name] = r
	return func() gt.Reply { return c.send(c.says(user(text))) }
}

func TestNoRuleCapOrBudgetIsEverCrossed(t *testing.T) {
	budget, answered, overBudget := catalogue.USD(2), 0, 0
	for seed := range uint64(12) {
		w := &world{t: t, random: rand.New(rand.NewPCG(seed, 1)), requests: map[string]*drawnRequest{}}
		g := gt.StartOutside(t, w.draw(), gt.NewProvider(t, w.ServeHTTP))
		key := g.Key("team", ledger.Terms{Budgets: ledger.Budgets{Total: &budget}})
		var sends []func() gt.Reply
		for i := range 48 {
			sends = append(sends, w.send(g, fmt.Sprint("r", i), key))
		}
		var clients sync.WaitGroup
		for share := range slices.Chunk(sends, 8) {
			clients.Go(func() {
				for _, send := range share {
					if reply := send(); reply.Status == http.StatusOK { // Grades open the way for trials.
						g.Do(http.MethodPost, "/v1/feedback", `{"request_id":"`+reply.ID()+`","score":0.5}`, key...)
					}
				}
			})
		}
		clients.Wait()

		var billed catalogue.Money
		for name, r := range w.requests {
			if billed += r.billed; r.cap > 0 && r.billed > r.cap {
				t.Errorf("seed %d: %s was billed $%s under a cap of $%s", seed, name, r.billed, r.cap)
			}
		}
		if billed > budget {
			t.Errorf("seed %d: $%s was billed on a budget of $%s", seed, billed, budget)
		}
		rows := g.Rows()
		same(t, "rows", len(rows), len(sends))
		for _, row := range rows {
			if row.Status == http.StatusOK {
				answered++
			} else if row.Error == "budget_exceeded" {
				overBudget++
			}
		}
		g.Stop()
	}
	if answered < 100 || overBudget < 10 {
		t.Errorf("%d requests were answered and %d met the budget, too few to show anything", answered, overBudget)
	}
}
