package catalogue

// Usage counts the tokens of one call.
type Usage struct {
	// Input is the whole input, with the cached and cache-write parts in it.
	Input      int `json:"input_tokens"`
	Cached     int `json:"cached_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
	// LongCacheWrite is the part of CacheWrite that Anthropic keeps for an hour, at twice the input's rate.
	LongCacheWrite int `json:"long_cache_write_tokens,omitempty"`
	// Output includes reasoning tokens.
	Output int `json:"output_tokens"`
}

// Rates are prices in US dollars per million tokens.
type Rates struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// CachedInput and CacheWrite are nil where the provider charges the input price.
	CachedInput *float64 `json:"cached_input,omitempty"`
	CacheWrite  *float64 `json:"cache_write,omitempty"`
}

// A Tier replaces the rates of a whole call whose input exceeds Above tokens.
type Tier struct {
	Above int `json:"above"`
	Rates
}

// A Price is what an entry charges.
type Price struct {
	Rates
	PerCall float64 `json:"per_call,omitempty"` // In US dollars.
	Tiers   []Tier  `json:"tiers,omitempty"`    // In rising order.
}

// Cost prices one call, each token once.
func (p *Price) Cost(u Usage) Money {
	r := p.at(u.Input)
	cached := min(u.Cached, u.Input)
	written := min(u.CacheWrite, u.Input-cached)
	long := min(u.LongCacheWrite, written)
	microdollars := float64(u.Input-cached-written)*r.Input +
		float64(cached)*r.orInput(r.CachedInput) +
		float64(written-long)*r.orInput(r.CacheWrite) +
		float64(long)*2*r.Input +
		float64(u.Output)*r.Output
	return round(microdollars*1e3 + p.PerCall*float64(dollar))
}

// Worst returns the most that a call can cost with at most this many tokens in
// and out, whichever tier it falls in and whatever the provider caches.
func (p *Price) Worst(input, output int) Money {
	dearest := p.dearest(input)
	return round((float64(input)*dearest.Input+float64(output)*dearest.Output)*1e3 + p.PerCall*float64(dollar))
}

// OutputWithin returns the most output tokens, up to limit, whose Worst cost
// stays within budget. It is negative if the input alone costs too much.
func (p *Price) OutputWithin(budget Money, input, limit int) int {
	left := budget - p.Worst(input, 0)
	switch {
	case left < 0:
		return -1
	case p.Worst(input, limit) <= budget:
		return limit
	}
	// One nanodollar less absorbs the rounding in Worst.
	return int(float64(max(left-1, 0)) / (p.dearest(input).Output * 1e3))
}

// dearest returns the highest input and output rates that a call of at most this input can meet.
func (p *Price) dearest(input int) Rates {
	top := Rates{Input: p.dearestInput(), Output: p.Output}
	for _, tier := range p.Tiers {
		if input > tier.Above {
			top = Rates{Input: max(top.Input, tier.dearestInput()), Output: max(top.Output, tier.Output)}
		}
	}
	return top
}

func (p *Price) at(input int) Rates {
	rates := p.Rates
	for _, tier := range p.Tiers {
		if input > tier.Above {
			rates = tier.Rates
		}
	}
	return rates
}

func (r Rates) dearestInput() float64 {
	return max(r.Input, r.orInput(r.CachedInput), r.orInput(r.CacheWrite))
}

func (r Rates) orInput(rate *float64) float64 {
	if rate == nil {
		return r.Input
	}
	return *rate
}
