package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"osr/catalogue"
	"osr/internal/savings"
	"osr/internal/suggest"
	"osr/ledger"
	"osr/router"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"dollars": savings.Dollars, "amount": savings.Amount, "number": savings.Number, "count": savings.Count, "percent": savings.Percent,
		"quality": savings.Quality, "margin": savings.Margin, "costOf": savings.OfRequest, "names": savings.Names,
		"duration": duration, "price": price, "groupName": groupName, "exposure": exposureWords, "pathEscape": url.PathEscape,
		"moment": func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05") },
		"width":  func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"score":  func(grade float64) string { return strconv.FormatFloat(math.Round(grade*100)/100, 'f', -1, 64) },
		"int":    func(n int64) int { return int(n) },
		"attacked": func(r *ledger.Request) bool {
			return slices.ContainsFunc(r.Findings, func(f ledger.Finding) bool { return f.Type == ledger.Injection })
		},
	}
}

func duration(milliseconds float64) string {
	if milliseconds < 999.5 {
		return fmt.Sprintf("%.0f ms", milliseconds)
	}
	return fmt.Sprintf("%.1f s", milliseconds/1000)
}

// price says what an entry charges, in the terms of its kind.
func price(p *catalogue.Price) string {
	figure := func(dollars float64) string {
		whole, cents, _ := strings.Cut(strconv.FormatFloat(dollars, 'f', -1, 32), ".")
		return "$" + whole + "." + cents + "00"[min(len(cents), 2):]
	}
	var parts []string
	if p.Input > 0 {
		parts = append(parts, figure(p.Input)+" in")
	}
	if p.Output > 0 {
		parts = append(parts, figure(p.Output)+" out")
	}
	if p.PerCall > 0 {
		parts = append(parts, figure(p.PerCall)+" a call")
	}
	return cmp.Or(strings.Join(parts, " · "), "free")
}

// groupName returns what a page calls a group.
func groupName(d ledger.Dimension, name string) string {
	switch {
	case d == ledger.ByExposure:
		return exposureWords(ledger.Exposure(name))
	case name != "":
		return name
	case d == ledger.ByEntry:
		return "No answer"
	}
	return "No " + string(d)
}

func exposureWords(e ledger.Exposure) string {
	return cmp.Or(map[ledger.Exposure]string{
		ledger.OnPrem: "Stayed on premises", ledger.NotSent: "Sent nowhere", ledger.Masked: "Went out masked", ledger.Left: "Went out unmasked",
	}[e], string(e))
}

// story says in a sentence why a request went where it did.
func story(r *ledger.Request) string {
	switch {
	case r.Entry == "":
		return fmt.Sprintf("No entry answered. The client asked for %s and got status %d, %s.", r.Model, r.Status, cmp.Or(r.Error, http.StatusText(r.Status)))
	case r.Route == ledger.Own:
		return fmt.Sprintf("osr called %s for itself, such as to grade or check another request.", r.Entry)
	case r.Route == ledger.Forced:
		return fmt.Sprintf("The client named %s, which the rule %s forbade, so %s answered.", r.Model, r.MovedBy, r.Entry)
	case len(r.Attempts) > 0 && r.Attempts[0].Entry != r.Entry:
		return fmt.Sprintf("%s came first but failed (%s), so %s answered.", r.Attempts[0].Entry, r.Attempts[0].Outcome, r.Entry)
	case r.Route == ledger.Trial:
		return fmt.Sprintf("%s did not have the best score. osr tried it in order to learn how good it is.", r.Entry)
	case r.Route == ledger.Observed && r.AlternativeEntry != "":
		return fmt.Sprintf("In observe mode, %s answered as named. Routing would have chosen %s, for %s.", r.Entry, r.AlternativeEntry, savings.Dollars(r.Alternative))
	case r.Route != ledger.Routed:
		return fmt.Sprintf("The client named %s, and no rule forbade it.", r.Entry)
	case r.MovedBy != "":
		return fmt.Sprintf("The rule %s excluded the first choice. %s ranked first among the entries left.", r.MovedBy, r.Entry)
	}
	return fmt.Sprintf("The client asked for %s, and %s ranked first.", r.Model, r.Entry)
}

// ruleWords says when a rule applies and what it then requires.
func ruleWords(rule router.Rule) string {
	var when, then []string
	add := func(to *[]string, words string, names []string) {
		if len(names) > 0 {
			*to = append(*to, words+" "+strings.Join(names, " or "))
		}
	}
	found := func(wanted *bool, what string) {
		if wanted != nil {
			when = append(when, map[bool]string{true: "", false: "no "}[*wanted]+what)
		}
	}
	found(rule.When.PII, cmp.Or(strings.Join(rule.When.PIITypes, " or "), "personal data"))
	found(rule.When.Injection, "injection")
	add(&when, "the key", rule.When.Keys)
	add(&when, "the kind", suggest.Strings(rule.When.Kinds))
	for _, name := range slices.Sorted(maps.Keys(rule.When.Headers)) {
		add(&when, name+":", rule.When.Headers[name])
	}

	need := rule.Require
	if need.OnPrem {
		then = append(then, "on premises")
	}
	add(&then, "in", need.Regions)
	add(&then, "from", need.Providers)
	add(&then, "on", need.Entries)
	if need.MinSafety > 0 {
		then = append(then, fmt.Sprintf("safety of %g or more", need.MinSafety))
	}
	if need.MinQuality > 0 {
		then = append(then, fmt.Sprintf("quality of %g or more", need.MinQuality))
	}
	if need.MaxCost != nil {
		then = append(then, "at most "+savings.Dollars(*need.MaxCost))
	}
	if len(when) == 0 {
		return "Always: " + strings.Join(then, ", ")
	}
	return "With " + strings.Join(when, " and ") + ": " + strings.Join(then, ", ")
}
