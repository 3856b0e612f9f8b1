package router_test

import (
	"fmt"

	"osr/catalogue"
	"osr/router"
	"osr/router/learn"
)

func Example() {
	r := router.New([]catalogue.Entry{
		{ID: "big", Kind: catalogue.Model, Quality: 0.9, Price: catalogue.Price{Rates: catalogue.Rates{Input: 1.25, Output: 10}}},
		{ID: "local", Kind: catalogue.Model, Quality: 0.4, OnPrem: true},
	}, []router.Rule{
		{Name: "personal-data-stays-home", When: router.Condition{PII: new(true)}, Require: router.Requirement{OnPrem: true}},
	})
	request := &router.Request{
		Kind:     catalogue.Model,
		Features: learn.Read([]learn.Message{{Role: "user", Text: "Prove that there are infinitely many primes."}}, false),
		Size:     router.Size{Input: 12, TextBound: 44},
	}
	fmt.Println(r.Route(request, nil).Entry().ID)

	request.PII = []string{"EMAIL"}
	decision := r.Route(request, nil)
	fmt.Println(decision.Entry().ID)
	for _, e := range decision.Excluded {
		fmt.Printf("%s is excluded by %s: %s\n", e.Entry, e.Rule, e.Reason)
	}
	// Output:
	// big
	// local
	// big is excluded by personal-data-stays-home: it is not on-premises
}

func ExampleWeights_Preset() {
	r := router.New([]catalogue.Entry{
		{ID: "big", Kind: catalogue.Model, Quality: 0.9, Price: catalogue.Price{Rates: catalogue.Rates{Input: 5, Output: 25}}},
		{ID: "small", Kind: catalogue.Model, Quality: 0.7, Price: catalogue.Price{Rates: catalogue.Rates{Input: 0.1, Output: 0.4}}},
	}, nil)
	for _, name := range []string{"auto:best", "auto:cheap"} {
		weights, _ := router.DefaultWeights().Preset(name)
		fmt.Println(name, r.Route(&router.Request{Kind: catalogue.Model, Weights: weights}, nil).Entry().ID)
	}
	// Output:
	// auto:best big
	// auto:cheap small
}
