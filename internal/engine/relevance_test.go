package engine_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"osr/configs"
	"osr/internal/engine"
	"osr/internal/gatewaytest"
	"osr/ledger"
)

const weatherTool = "catalogue:\n  - {id: weather, kind: tool, description: Forecasts by city}\n"

// startWithTools runs a gateway that finds no embedding model, whatever the user's cache holds.
func startWithTools(t *testing.T) *gatewaytest.Gateway {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	return gatewaytest.Start(t, weatherTool)
}

func findTool(t *testing.T, g *gatewaytest.Gateway, messages string) *engine.Explanation {
	t.Helper()
	x, err := g.Engine.Route(engine.Question{Row: fmt.Appendf(nil, `{"kind": "tool", "messages": [%s]}`, messages)})
	gatewaytest.Must(t, err)
	return x
}

func user(text string) string { return fmt.Sprintf(`{"role": "user", "content": %q}`, text) }

func TestOnlyAShortTurnLooksBack(t *testing.T) {
	g, before := startWithTools(t), user("The weather in Oslo")+`, {"role": "assistant", "content": "Rain."}, `
	if x := findTool(t, g, before+user("And Paris?")); x.Entry == nil {
		t.Errorf("a follow-up found nothing: %s", x.Refusal)
	}
	if x := findTool(t, g, before+user("Now write me a limerick about a cat")); x.Entry != nil {
		t.Errorf("a new subject went to %s", *x.Entry)
	}
}

func TestAToolAddedByAReloadIsFound(t *testing.T) {
	g := startWithTools(t)
	if x := findTool(t, g, user("Translate this")); x.Entry != nil {
		t.Fatalf("went to %s", *x.Entry)
	}
	gatewaytest.Must(t, os.WriteFile(g.File, []byte(weatherTool+"  - {id: translator, kind: tool, description: Translates}\n"), 0o600))
	config, err := configs.Load(t.Context(), configs.Source{File: g.File})
	gatewaytest.Must(t, err)
	gatewaytest.Must(t, g.Engine.Reload(config))
	if x := findTool(t, g, user("Translate this")); x.Entry == nil || *x.Entry != "translator" {
		t.Errorf("ranked %+v", x.Ranked)
	}
}

func TestFeedbackOnAToolTeachesRelevanceForGood(t *testing.T) {
	g, prompt := startWithTools(t), user("The weather on Mars")
	before := findTool(t, g, prompt)
	features, err := before.Features.MarshalBinary()
	gatewaytest.Must(t, err)
	gatewaytest.Must(t, g.Ledger.Record(t.Context(), &ledger.Request{ID: "call", Time: time.Now(), Kind: "tool", Entry: "weather", Features: features}))
	graded := func(score float64) float64 {
		_, err := g.Engine.Feedback(t.Context(), nil, "call", score)
		gatewaytest.Must(t, err)
		return findTool(t, g, prompt).Ranked[0].Prediction.Quality
	}
	bad, again, good := graded(0), graded(0.1), graded(1)
	if was := before.Ranked[0].Prediction.Quality; bad >= was || again != bad || good <= was {
		t.Errorf("the chance went from %v to %v when bad, %v when bad again, and %v when good", was, bad, again, good)
	}
	g.Stop()
	if got := findTool(t, gatewaytest.StartFile(t, g.File), prompt).Ranked[0].Prediction.Quality; got != good {
		t.Errorf("after a restart the chance is %v, want %v", got, good)
	}
}
