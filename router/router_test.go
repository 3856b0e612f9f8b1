package router_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"osr/catalogue"
	"osr/router"
)

func TestRequirementsExcludeAndSayWhy(t *testing.T) {
	tests := []struct {
		require router.Requirement
		left    []string
		reason  string // Why big is excluded.
	}{
		{router.Requirement{OnPrem: true}, []string{"local"}, "it is not on-premises"},
		{router.Requirement{Regions: []string{"EU", "uk"}}, []string{"mid"}, "it is not in the region EU or uk"},
		{router.Requirement{Providers: []string{"rack"}}, []string{"local"}, "its provider is not rack"},
		{router.Requirement{Entries: []string{"local", "mid"}}, []string{"mid", "local"}, "it is not among the listed entries"},
		{router.Requirement{MinSafety: 0.9}, []string{"mid"}, "its safety, 0.6, is below 0.9"},
		{router.Requirement{MinQuality: 0.99}, nil, "its quality, 0.95, is below 0.99"},
		{capOf(0.02).Require, []string{"mid", "local"}, "$0.02 leaves it too little room to answer"},
	}
	for _, tt := range tests {
		t.Run(tt.reason, func(t *testing.T) {
			d := decide(fleet(), question(), router.Rule{Name: "the-rule", Require: tt.require})
			wantRanking(t, d, tt.left...)
			if want := (router.Exclusion{Entry: "big", Rule: "the-rule", Reason: tt.reason}); d.Excluded[0] != want {
				t.Errorf("the exclusion is %+v, want %+v", d.Excluded[0], want)
			}
		})
	}
}

func TestConditions(t *testing.T) {
	request := question()
	request.Key, request.PII, request.Header = "legal", []string{"EMAIL"}, http.Header{"X-Team": {"sales", "Ops, Legal"}}
	header := func(name, value string) map[string][]string { return map[string][]string{name: {value}} }
	for name, tt := range map[string]struct {
		when    router.Condition
		matches bool
	}{
		"none":                       {router.Condition{}, true},
		"personal data":              {router.Condition{PII: new(true)}, true},
		"no personal data":           {router.Condition{PII: new(false)}, false},
		"a type that was found":      {router.Condition{PII: new(true), PIITypes: []string{"PHONE", "EMAIL"}}, true},
		"a type that was not":        {router.Condition{PII: new(true), PIITypes: []string{"PHONE"}}, false},
		"an injection":               {router.Condition{Injection: new(true)}, false},
		"no injection":               {router.Condition{Injection: new(false)}, true},
		"the key":                    {router.Condition{Keys: []string{"other", "legal"}}, true},
		"another kind":               {router.Condition{Kinds: []catalogue.Kind{catalogue.Tool}}, false},
		"a header that was joined":   {router.Condition{Headers: header("x-team", "legal")}, true},
		"a part of a header's value": {router.Condition{Headers: header("X-Team", "leg")}, false},
		"any value":                  {router.Condition{Headers: header("X-Team", "*")}, true},
		"any value of no header":     {router.Condition{Headers: header("X-Other", "*")}, false},
		"one part of two":            {router.Condition{PII: new(true), Keys: []string{"other"}}, false},
	} {
		d := decide(fleet(), request, router.Rule{Name: "rule", When: tt.when, Require: router.Requirement{OnPrem: true}})
		if applied := d.Entry().OnPrem; applied != tt.matches || slices.Contains(d.Rules, "rule") != tt.matches {
			t.Errorf("%s: the rules %q led to %s, want a match to be %t", name, d.Rules, d.Entry().ID, tt.matches)
		}
	}
}

func TestWeightsChoose(t *testing.T) {
	for want, weights := range map[string][]router.Weights{
		"big": {{Quality: 1}}, "mid": {{Safety: 1}}, "local": {{Cost: 1}, {Speed: 1}},
	} {
		for _, w := range weights {
			request := question()
			request.Weights = w
			if got := decide(fleet(), request).Entry().ID; got != want {
				t.Errorf("%+v chooses %s, want %s", w, got, want)
			}
		}
	}
}

func TestAWarmCacheKeepsAConversation(t *testing.T) {
	twins := []catalogue.Entry{fleet()[0], fleet()[0]}
	twins[1].ID = "twin"
	twins[0].Price.CachedInput, twins[1].Price.CachedInput = new(1.0), new(1.0)
	request := question()
	request.Weights.Cost, request.Cached = 0.2, map[string]int{"twin": 900}
	wantRanking(t, decide(twins, request), "twin", "big")
}

func TestWhatComesBeforeTheScore(t *testing.T) {
	type entries = []catalogue.Entry
	ailing := func(id string) func(*catalogue.Entry) bool {
		return func(e *catalogue.Entry) bool { return e.ID == id }
	}
	stayHome := func(refuse, mask bool) []router.Rule {
		return []router.Rule{{Name: "home", Require: router.Requirement{OnPrem: true}, Refuse: refuse, OrMask: mask}}
	}
	tests := []struct {
		name          string
		change        func(entries, *router.Request)
		want, movedBy string
	}{
		{"a tripped breaker goes last", func(_ entries, r *router.Request) { r.Ailing = ailing("big") }, "mid local big", ""},
		{"but is tried if it alone may be", func(_ entries, r *router.Request) { r.Ailing, r.Rules = ailing("local"), stayHome(false, false) }, "local", "home"},
		{"a tool loop stays", func(_ entries, r *router.Request) { r.Pinned = "local" }, "local big mid", ""},
		{"unless its entry fails", func(_ entries, r *router.Request) { r.Pinned, r.Ailing = "mid", ailing("mid") }, "big local mid", ""},
		{"or a rule forbids it", func(_ entries, r *router.Request) { r.Pinned, r.Rules = "big", stayHome(false, false) }, "local", "home"},
		{"masking is a last resort", func(_ entries, r *router.Request) { r.Maskable, r.Rules = true, stayHome(false, true) }, "local big mid", "home"},
		{"and none for what cannot be masked", func(_ entries, r *router.Request) { r.Rules = stayHome(false, true) }, "local", "home"},
		{"a known capability beats an unknown one", func(e entries, r *router.Request) {
			r.Needs = []catalogue.Capability{catalogue.Vision}
			e[1].Capabilities, e[2].Capabilities = []catalogue.Capability{}, r.Needs
		}, "local big", ""},
		{"the window has to hold the answer too", func(e entries, r *router.Request) {
			e[0].ContextWindow, e[1].ContextWindow, r.Size.MaxOutput = 1499, 1500, 500
		}, "mid local", ""},
		{"other kinds do not compete", func(e entries, _ *router.Request) { e[0].Kind = catalogue.Tool }, "mid local", ""},
		{"a named entry stands alone", func(e entries, r *router.Request) { r.Named, e[1].ContextWindow = "mid", 10 }, "mid", ""},
		{"or with the fallbacks that it lists", func(e entries, r *router.Request) { r.Named, e[1].Fallbacks = "mid", []string{"local", "big"} }, "mid local big", ""},
		{"of which a rule still excludes some", func(e entries, r *router.Request) {
			r.Named, e[2].Fallbacks, r.Rules = "local", []string{"big"}, stayHome(false, false)
		}, "local", ""},
		{"a forbidden name is rerouted", func(_ entries, r *router.Request) { r.Named, r.Rules = "big", stayHome(false, false) }, "local", "home"},
		{"or refused, if any rule says so", func(_ entries, r *router.Request) {
			r.Named, r.Rules = "big", append(stayHome(false, false), stayHome(true, false)...)
		}, "", "home"},
		{"a cap can refuse behind a rule, and a lower cap, that reroute", func(_ entries, r *router.Request) {
			r.Named, r.Rules = "big", append(stayHome(false, false), capOf(0.001), capOf(0.0005))
			r.Rules[1].Refuse = true
		}, "", "cap"},
		{"a rule that changes nothing moves nothing", func(_ entries, r *router.Request) {
			r.Rules = []router.Rule{{Name: "good", Require: router.Requirement{MinQuality: 0.7}}}
		}, "big mid", ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			catalogue, request := fleet(), question()
			tt.change(catalogue, request)
			d := decide(catalogue, request)
			if wantRanking(t, d, strings.Fields(tt.want)...); d.MovedBy != tt.movedBy {
				t.Errorf("moved by %q, want %q", d.MovedBy, tt.movedBy)
			}
		})
	}
}
