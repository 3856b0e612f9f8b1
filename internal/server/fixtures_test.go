package server_test

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	gt "osr/internal/gatewaytest"
)

// twoModels has a better, dearer entry in the cloud, and one on-premises. Cost counts for nothing, so "big" ranks first.
const twoModels = `
providers:
  - {id: cloud, base_url: "$1/v1", region: us}
  - {id: rack, base_url: "$2/v1", region: eu, on_prem: true}
catalogue:
  - {id: big, kind: model, provider: cloud, model: big-1, price: {input: 10, cached_input: 1, output: 30}, quality: 0.95, safety: 0.9}
  - {id: small, kind: model, provider: rack, price: {input: 1, output: 2}, quality: 0.5, safety: 0.4}
routing:
  weights: {quality: 1, cost: 0, speed: 0, safety: 0}
`

const (
	noRetries = "  retries: 0\n" // Continues twoModels' routing.
	staysHome = "rules: [{name: stays-home, when: {pii: true}, require: {on_prem: true}}]\n"
	card      = "4111 1111 1111 1111"
	streamed  = `"stream":true`
)

// start runs twoModels, with more configuration, in front of two providers.
func start(t *testing.T, more string, big, small http.HandlerFunc) (g *gt.Gateway, cloud, rack *gt.Provider) {
	t.Helper()
	cloud, rack = gt.NewProvider(t, big), gt.NewProvider(t, small)
	return gt.Start(t, twoModels+more, cloud, rack), cloud, rack
}

// startHealthy runs twoModels with entries that answer with their own ids.
func startHealthy(t *testing.T, more string) (g *gt.Gateway, cloud, rack *gt.Provider) {
	t.Helper()
	return start(t, more, gt.Answers("big"), gt.Answers("small"))
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t *testing.T, reply gt.Reply, status int, code string) {
	t.Helper()
	if reply.Status != status || reply.Code() != code {
		t.Errorf("got status %d and %s; want status %d and the code %s", reply.Status, reply.Body, status, code)
	}
}

func wantEntry(t *testing.T, reply gt.Reply, entry string) {
	t.Helper()
	if reply.Status != http.StatusOK || reply.Entry() != entry {
		t.Errorf("got status %d from %q: %s; want an answer from %q", reply.Status, reply.Entry(), reply.Body, entry)
	}
}
