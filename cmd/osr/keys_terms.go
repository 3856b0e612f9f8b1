package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/wire"
	"osr/ledger"
)

// none lifts a term of a key.
const none = "none"

func addTermsFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Bool("admin", false, "open the dashboard, the metrics and all keys' requests to it")
	flags.String("budget-usd", "", "the `dollars` that it may spend in all")
	flags.String("monthly-budget-usd", "", "the `dollars` that it may spend in a calendar month (UTC)")
	flags.String("daily-budget-usd", "", "the `dollars` that it may spend in a day (UTC)")
	flags.String("rpm", "", "its `requests` a minute")
	flags.String("tpm", "", "its `tokens` a minute, in and out together")
	flags.String("weights", "", "its weights, such as `quality=1,cost=0.5`")
	flags.String("region", "", "the `regions` that its requests must stay in, such as eu,uk")
	flags.String("max-cost-usd", "", "the `dollars` that one of its requests may cost")
	flags.Bool("on-prem", false, "keep its requests on-premises")
	flags.String("tag", "", "the `tag` of those of its requests that give none")
}

// readTerms lays the flags that were given over a key's terms.
func readTerms(cmd *cobra.Command, terms ledger.Terms) (ledger.Terms, error) {
	budgets := map[string]**catalogue.Money{"budget-usd": &terms.Total, "monthly-budget-usd": &terms.Monthly, "daily-budget-usd": &terms.Daily}
	rates := map[string]*int{"rpm": &terms.RequestsPerMinute, "tpm": &terms.TokensPerMinute}
	optionKeys := map[string]string{"weights": "weights", "region": "region", "max-cost-usd": "max_cost_usd", "on-prem": "on_prem", "tag": "tag"}
	options := map[string]json.RawMessage{}
	for key, value := range gjson.ParseBytes(terms.Options).Map() {
		options[key] = json.RawMessage(value.Raw)
	}

	var errs []error
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		text, key := flag.Value.String(), optionKeys[flag.Name]
		switch budget, rate := budgets[flag.Name], rates[flag.Name]; {
		case flag.Name == "admin":
			terms.Admin = text == "true"
		case budget != nil && text == none:
			*budget = nil
		case budget != nil:
			amount, err := strconv.ParseFloat(text, 64)
			*budget = new(catalogue.USD(amount))
			if err != nil || !(amount >= 0 && amount <= 1e6) {
				errs = append(errs, fmt.Errorf("--%s cannot be %q; use a number of dollars from 0 to 1000000, such as 12.50", flag.Name, text))
			}
		case rate != nil:
			*rate, _ = strconv.Atoi(text)
			if *rate < 1 && text != none {
				errs = append(errs, fmt.Errorf("--%s cannot be %q; use a whole number of 1 or more", flag.Name, text))
			}
		case key != "" && text == none:
			delete(options, key)
		case key != "":
			value, err := wire.ParseOption(key, "--"+flag.Name, text)
			options[key], errs = value, append(errs, err)
		}
	})
	terms.Options = nil
	if errors.Join(errs...) != nil || len(options) == 0 {
		return terms, errors.Join(errs...)
	}
	var err error
	terms.Options, err = json.Marshal(options)
	return terms, err
}
