//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"
)

// TestLedgerSurvivesKill kills the gateway under load, several times over on
// one ledger, because a row written late shows only if the kill falls in the gap.
func TestLedgerSurvivesKill(t *testing.T) {
	g := startGateway(t, fmt.Sprintf(scriptedConfig, startProvider(t).url))
	var whole []string
	for range 5 {
		whole = append(whole, killUnderLoad(t, g)...)
		g.start(t)
	}

	rows := map[string][]ledgerRow{}
	for _, row := range g.ledger(t) {
		rows[row.ID] = append(rows[row.ID], row)
	}
	t.Logf("%d answers arrived whole; the ledger has %d requests", len(whole), len(rows))
	for _, id := range whole {
		want := ledgerRow{ID: id, Entry: "echo", InputTokens: scriptedInput, OutputTokens: scriptedOutput, CostUSD: 0.000035}
		if got := rows[id]; len(got) != 1 || got[0] != want {
			t.Fatalf("rows = %+v, want exactly %+v", got, want)
		}
		delete(rows, id) // So that two answers cannot share a row.
	}
}

// killUnderLoad returns the request ids of the answers that arrived whole.
func killUnderLoad(t *testing.T, g *gateway) (whole []string) {
	const clientsEachWay, answersBeforeKill = 8, 200
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	ids := make(chan string, answersBeforeKill)
	var clients sync.WaitGroup
	for range clientsEachWay {
		for _, stream := range []bool{false, true} {
			clients.Go(func() {
				for {
					id, ok := wholeAnswer(ctx, g.url, stream)
					if !ok {
						return
					}
					ids <- id
				}
			})
		}
	}
	go func() {
		clients.Wait()
		close(ids)
	}()
	for id := range ids {
		if whole = append(whole, id); len(whole) == answersBeforeKill {
			g.kill()
		}
	}
	if len(whole) < answersBeforeKill {
		t.Fatalf("the gateway gave only %d answers before it was to be killed", len(whole))
	}
	return whole
}

// wholeAnswer reads the bytes itself: an answer is whole at its last byte or
// event, even if the connection breaks right after it.
func wholeAnswer(ctx context.Context, url string, stream bool) (id string, whole bool) {
	body := fmt.Sprintf(`{"model":"echo","stream":%t,"messages":[{"role":"user","content":"Hi"}]}`, stream)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v1/chat/completions", strings.NewReader(body))
	if err != nil {
		return "", false
	}
	request.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", false
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	whole = json.Valid(answer) || bytes.Contains(answer, []byte("data: [DONE]"))
	return resp.Header.Get("X-OSR-Request-Id"), whole && resp.StatusCode == http.StatusOK
}
