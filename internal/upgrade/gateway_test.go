package upgrade

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	gt "osr/internal/gatewaytest"
)

func TestAGatewayCarriesOnFromV1(t *testing.T) {
	s, provider := restore(t, "v1"), gt.NewProvider(t, gt.Answers("Petrel."))
	put(t, s.file, fmt.Appendf(nil, `
providers: [{id: rack, base_url: %q}]
catalogue: [{id: small, kind: model, provider: rack, model: fixture-1}]
responses: {history: database}
`, provider.URL))
	// Its transcripts would otherwise have expired.
	execute(t, s.ledger(t), fmt.Sprintf("UPDATE shelves SET used = %d", time.Now().UnixMicro()))
	g := gt.StartFile(t, s.file)
	key := []string{"Authorization", "Bearer " + string(sure(os.ReadFile(filepath.Join(s.dataDir, keySecret)))(t))}

	const next = `{"model": "auto", "previous_response_id": "resp_1", "input": "What is it called?"}`
	same(t, "the status without a key", g.Do(http.MethodPost, "/v1/responses", next).Status, http.StatusUnauthorized)
	reply := g.Do(http.MethodPost, "/v1/responses", next, key...)
	if reply.Status != http.StatusOK {
		t.Fatalf("the answer is %d: %s", reply.Status, reply.Body)
	}
	same(t, "the turns that were sent", provider.Calls()[0].Get("messages.#.content").Raw, `["My boat is called Petrel.","A fine name.","What is it called?"]`)
	row := g.Row(reply)
	same(t, "its cost at the stored price", row.Cost.Dollars(), 0.003+float64(row.Input+4*row.Output)/1e6)

	must(t, g.Ledger.Shelf("transcripts").Put(t.Context(), "web", map[string]string{"resp_1": `{"version":2,"previous":"","items":[]}`}, 100))
	same(t, "the code for a newer transcript", g.Do(http.MethodPost, "/v1/responses", next, key...).Code(), "previous_response_not_found")

	for _, id := range []string{"full", "search", "tool"} {
		reply := g.Do(http.MethodPost, "/v1/feedback", fmt.Sprintf(`{"request_id": %q, "score": 0}`, id), key...)
		same(t, "feedback on "+id+": "+reply.Body, sure(g.Ledger.Request(t.Context(), id, nil))(t).Grade, new(0.0))
	}
}
