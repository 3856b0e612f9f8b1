package dashboard

import (
	"net/http"
	"slices"

	"osr/configs"
	"osr/ledger"
)

type rulesPage struct {
	// Personal counts the requests with personal data, and Exposures divides them.
	Personal     int
	Exposures    []ledger.Group
	Left, Masked int
	Rules        []ruleRow
	Findings     []findingRow
	Guard        configs.Guard
	// OwnGuards says that some keys have settings of their own.
	OwnGuards     bool
	RetentionDays int
}

type ruleRow struct {
	ledger.Group
	Words string
	Moved int
}

type findingRow struct {
	ledger.Group
	Exposures []ledger.Group
}

func (d *Dashboard) rules(w http.ResponseWriter, r *http.Request) error {
	p, err := readPeriod(r)
	if err != nil {
		return err
	}
	s, err := d.engine.Ledger().Summary(r.Context(), p.Filter, ledger.ByRule, ledger.ByMove, ledger.ByFinding, ledger.ByExposure)
	if err != nil {
		return err
	}
	config, personal := d.engine.Config(), ledger.Group{Parts: s.By[ledger.ByExposure]}
	page := rulesPage{
		Exposures: exposures(personal), Left: personal.Part(string(ledger.Left)).Requests, Masked: personal.Part(string(ledger.Masked)).Requests,
		Guard: config.Default.Guard, RetentionDays: d.retentionDays(),
	}
	for _, g := range page.Exposures {
		page.Personal += g.Requests
	}
	for _, policy := range config.Keys {
		page.OwnGuards = page.OwnGuards || policy.Guard.PII != page.Guard.PII || policy.Guard.Injection != page.Guard.Injection
	}
	addRule := func(name, words string) {
		if !slices.ContainsFunc(page.Rules, func(r ruleRow) bool { return r.Name == name }) {
			page.Rules = append(page.Rules, ruleRow{s.Group(ledger.ByRule, name), words, s.Group(ledger.ByMove, name).Requests})
		}
	}
	for _, rule := range config.Rules {
		addRule(rule.Name, ruleWords(rule))
	}
	for _, g := range s.By[ledger.ByRule] {
		addRule(g.Name, "Set by a key or a request, or no longer in the configuration")
	}
	for _, g := range s.By[ledger.ByFinding] {
		page.Findings = append(page.Findings, findingRow{g, exposures(g)})
	}
	return d.render(w, r, view{Page: "rules", Title: "Rules and guard", Period: p, Data: page})
}

// exposures returns a part for each exposure, in the order of the page's columns.
func exposures(g ledger.Group) []ledger.Group {
	var parts []ledger.Group
	for _, e := range []ledger.Exposure{ledger.OnPrem, ledger.NotSent, ledger.Masked, ledger.Left} {
		parts = append(parts, g.Part(string(e)))
	}
	return parts
}
