//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestToolsAreChosenByMeaningOnceIndexed(t *testing.T) {
	g := startGateway(t, `
catalogue:
  - {id: weather, kind: tool, description: Forecasts by city}
  - {id: flights, kind: tool, description: Books airline tickets}
  - {id: stocks, kind: tool, description: Share prices and market data}
`)
	choice := func(prompt string) string {
		resp, err := http.Post(g.url+"/v1/route", "application/json", strings.NewReader(fmt.Sprintf(`{"kind": "tool", "prompt": %q}`, prompt)))
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil {
			t.Fatal(err)
		}
		return gjson.GetBytes(body, "entry").Raw
	}
	const rain = "Is it going to rain tomorrow?"
	equal(t, "choice by words", choice(rain), "null")

	index := g.command("index")
	index.Env = append(index.Env, "HF_ENDPOINT="+embeddingHub(t))
	if out, err := index.CombinedOutput(); err != nil {
		t.Fatalf("osr index: %v\n%s", err, out)
	}
	equal(t, "choice for rain", choice(rain), `"weather"`)
	equal(t, "choice for a plane", choice("Reserve a seat on a plane to Rome"), `"flights"`)
	equal(t, "choice for a poem", choice("Write a limerick about a cat"), "null")
}
