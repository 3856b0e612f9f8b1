package catalogue

import (
	"math"

	"github.com/tidwall/gjson"
)

// readGenAIPrices reads the format of pydantic/genai-prices: a list of
// providers, each with a list of models.
func readGenAIPrices(providers gjson.Result, date string) []listing {
	var listings []listing
	for _, provider := range providers.Array() {
		seller := provider.Get("id").Str
		for _, model := range provider.Get("models").Array() {
			l := soldBy(seller, model.Get("id").Str)
			l.Aliases = genAIAliases(model.Get("match"), l.Name)
			l.Price = genAIPriceOn(date, model.Get("prices"))
			l.ContextWindow = tokens(model.Get("context_window"))
			listings = append(listings, l)
		}
	}
	return listings
}

// genAIAliases returns the other names that a match clause spells out. A prefix
// counts as a whole name only, or one model would take the price of another.
func genAIAliases(match gjson.Result, name string) []string {
	var aliases []string
	for _, clause := range []string{"equals", "starts_with"} {
		if alias := match.Get(clause).Str; alias != "" && nameKey(alias) != nameKey(name) {
			aliases = append(aliases, alias)
		}
	}
	for _, alternative := range match.Get("or").Array() {
		aliases = append(aliases, genAIAliases(alternative, name)...)
	}
	return aliases
}

// genAIPriceOn picks among conditional prices: the last that has started, or
// the dearest where the price turns on something else, such as the time of day.
func genAIPriceOn(date string, prices gjson.Result) Price {
	if !prices.IsArray() {
		return genAIPrice(prices)
	}
	var current Price
	for i, option := range prices.Array() {
		price, constraint := genAIPrice(option.Get("prices")), option.Get("constraint")
		start := constraint.Get("start_date")
		switch {
		case i == 0, !given(constraint), given(start) && start.Str <= date:
			current = price
		case !given(start) && price.sample() > current.sample():
			current = price
		}
	}
	return current
}

func genAIPrice(prices gjson.Result) Price {
	rate := func(field string) ladder {
		value := prices.Get(field)
		if !given(value) {
			return nil
		}
		if !value.IsObject() {
			return ladder{0: amount(value)}
		}
		l := ladder{0: amount(value.Get("base"))}
		for _, tier := range value.Get("tiers").Array() {
			start := tier.Get("start")
			if start.Type != gjson.Number {
				return ladder{0: math.NaN()}
			}
			l[tokens(start)] = amount(tier.Get("price"))
		}
		return l
	}
	price := priceOf(rate("input_mtok"), rate("output_mtok"), rate("cache_read_mtok"), rate("cache_write_mtok"))
	if perThousand := prices.Get("requests_kcount"); given(perThousand) {
		price.PerCall = amount(perThousand) / 1000
	}
	return price
}
