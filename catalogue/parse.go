package catalogue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const knownFormats = "give the data.json of genai-prices or the model_prices_and_context_window.json of LiteLLM"

// ParsePrices reads a price list in the format of genai-prices or of LiteLLM,
// and dates its prices today. It leaves out each model whose input or output
// price is missing or negative, and fails if none remains.
func ParsePrices(data []byte, today time.Time) (*Prices, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += bytes.Count(data[:syntax.Offset], []byte("\n"))
		}
		return nil, fmt.Errorf("the price list is not JSON (line %d: %w); %s", line, err, knownFormats)
	}
	date := today.Format(time.DateOnly)
	var listings []listing
	switch root := gjson.ParseBytes(data); {
	case root.IsArray():
		listings = readGenAIPrices(root, date)
	case root.IsObject():
		listings = readLiteLLM(root)
	}
	models := map[string]listing{}
	for _, model := range listings {
		model.Date = date
		key := nameKey(model.Name)
		if rival, known := models[key]; model.usable() && (!known || model.outranks(rival)) {
			models[key] = model
		}
	}
	if len(models) == 0 {
		return nil, errors.New("the price list has no chat model with an input and an output price; " + knownFormats)
	}
	return &Prices{models: models}, nil
}

// soldBy starts the listing of a model on a seller's price list.
func soldBy(seller, name string) listing {
	vendor := vendorOf(seller)
	// Google's list also has the Claude models that Vertex AI resells.
	if vendor == "google" && strings.HasPrefix(name, "claude") {
		return listing{Name: name, Vendor: vendor, Resold: true}
	}
	return listing{Name: name, Vendor: cmp.Or(vendor, seller), Resold: vendor == "" && seller != ""}
}

// amount reads a price. Anything but a number becomes NaN, never zero.
func amount(value gjson.Result) float64 {
	if value.Type != gjson.Number {
		return math.NaN()
	}
	return value.Num
}

func given(value gjson.Result) bool { return value.Type != gjson.Null }

func tokens(value gjson.Result) int { return int(max(0, min(value.Num, math.MaxInt32))) }

// A ladder is one rate, in dollars per million tokens, by the size of input
// above which each figure applies. The figure at 0 is the base rate.
type ladder map[int]float64

// at returns the rate just above a size of input, or nil if there is none.
func (l ladder) at(size int) (rate *float64) {
	for _, step := range slices.Sorted(maps.Keys(l)) {
		if step <= size {
			rate = new(l[step])
		}
	}
	return rate
}

// priceOf joins rates that each have steps of their own into whole tiers.
func priceOf(input, output, cached, written ladder) Price {
	rates := func(size int) Rates {
		missing := new(math.NaN())
		return Rates{
			Input: *cmp.Or(input.at(size), missing), Output: *cmp.Or(output.at(size), missing),
			CachedInput: cached.at(size), CacheWrite: written.at(size),
		}
	}
	steps := ladder{}
	for _, l := range []ladder{input, output, cached, written} {
		maps.Copy(steps, l)
	}
	price := Price{Rates: rates(0)}
	for _, size := range slices.Sorted(maps.Keys(steps)) {
		if size > 0 {
			price.Tiers = append(price.Tiers, Tier{Above: size, Rates: rates(size)})
		}
	}
	return price
}
