//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

// TestLedgerSurvivesKill kills the gateway under load, many times over on
// one ledger, because a row written late shows only if the kill falls in the gap.
func TestLedgerSurvivesKill(t *testing.T) {
	g := startGateway(t, fmt.Sprintf(scriptedConfig, startProvider(t).url))
	var replies []reply
	for range 20 {
		load := startLoad(t, 16, clientKey, "echo", g)
		load.await(t, 200, "whole", reply.whole)
		g.kill()
		replies = append(replies, load.stop()...)
		g.start(t)
	}
	wantRows(t, g.ledger(t), replies)
	g.run(t, "ledger", "verify")
}
