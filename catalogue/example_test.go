package catalogue_test

import (
	"fmt"
	"log"
	"time"

	"osr/catalogue"
)

func Example() {
	price := catalogue.Price{Rates: catalogue.Rates{Input: 1.25, CachedInput: new(0.125), Output: 10}}
	fmt.Println("a call costs", price.Cost(catalogue.Usage{Input: 10_000, Cached: 8_000, Output: 500}))
	fmt.Println("and at worst", price.Worst(10_000, 500))
	// Output:
	// a call costs 0.0085
	// and at worst 0.0175
}

func ExampleList_With() {
	const liteLLM = `{"acme-1": {"input_cost_per_token": 2e-6, "output_cost_per_token": 8e-6, "max_input_tokens": 32000}}`
	prices, err := catalogue.ParsePrices([]byte(liteLLM), time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		log.Fatal(err)
	}
	entry, found := catalogue.Builtin().With(prices).Find("acme-1-2026-02-14")
	fmt.Println(found, entry.Price.Input, entry.Price.Output, entry.ContextWindow, entry.PriceDate)
	// Output: true 2 8 32000 2026-03-01
}
