package ledger

import (
	"net/http"
	"slices"
	"strings"

	"osr/catalogue"
)

// A Dimension is a way to group or select requests.
type Dimension string

// The dimensions. Along those from ByMove on, a request can be in no group or in several.
const (
	ByEntry Dimension = "entry"
	ByKey   Dimension = "key"
	ByTag   Dimension = "tag"
	ByKind  Dimension = "kind"
	ByRoute Dimension = "route"
	ByTask  Dimension = "task"
	// ByStatus has the groups "answered" and "failed".
	ByStatus Dimension = "status"
	// ByMove groups by the rule that moved a request.
	ByMove Dimension = "moved_by"
	// ByRule groups by the rules that applied, in parts by entry.
	ByRule Dimension = "rule"
	// ByFinding groups by the types that the guard found, in parts by how far the request went, an Exposure.
	ByFinding Dimension = "finding"
	// ByExposure groups the requests with personal data by their Exposure, in parts by entry.
	ByExposure Dimension = "personal_data"
	// ByFailure groups by the entries that failed a call through a fault of their own, in parts by the entry that then answered.
	ByFailure Dimension = "failed_on"

	// byAccount groups by Account, in parts by baseline.
	byAccount Dimension = "account"
)

// Dimensions lists every dimension.
func Dimensions() []Dimension {
	return []Dimension{ByEntry, ByKey, ByTag, ByKind, ByRoute, ByTask, ByStatus, ByMove, ByRule, ByFinding, ByExposure, ByFailure}
}

// An Account says what a request's saving can be taken for. Each request is in one.
type Account string

// The accounts.
const (
	// AccountKnown holds routed answers for which osr knows the model that would otherwise have served.
	AccountKnown Account = "known"
	// AccountCeiling holds routed answers that could only be compared with the ceiling.
	AccountCeiling Account = "ceiling"
	// AccountMoved holds the answers of an entry that a rule forced. Its part "ceiling" had no known baseline.
	AccountMoved Account = "moved"
	// AccountOverhead holds osr's own calls, and routed requests that got no answer.
	AccountOverhead Account = "overhead"
	// AccountUnrouted holds the requests whose client chose the entry. They save nothing.
	AccountUnrouted Account = "unrouted"
	// AccountUncompared holds routed requests for something other than a model, such as a search, that have no baseline but themselves.
	AccountUncompared Account = "uncompared"
)

// An Exposure says how far the text of a request went, in the worst of its attempts.
type Exposure string

// The exposures, from the least to the most.
const (
	NotSent Exposure = "not_sent" // No entry was called.
	OnPrem  Exposure = "on_prem"  // It stayed on the premises.
	Masked  Exposure = "masked"   // It left them, with its personal data masked.
	Left    Exposure = "left"     // It left them as it was.
)

// Injection is the type of a Finding that is an attack. All others are personal data.
const Injection = "INJECTION"

// Exposure says how far the request's personal data went. It is "" if the guard found none.
func (r *Request) Exposure() Exposure {
	if slices.ContainsFunc(r.Findings, func(f Finding) bool { return !f.Quiet && f.Type != Injection }) {
		return r.reach()
	}
	return ""
}

// reach counts failed attempts too: a provider that gave no answer may still have read the request.
func (r *Request) reach() Exposure {
	reach := NotSent
	for _, a := range r.Attempts {
		switch {
		case !a.OnPrem && !a.Masked:
			return Left
		case !a.OnPrem:
			reach = Masked
		case reach == NotSent:
			reach = OnPrem
		}
	}
	return reach
}

// A label places a request in a group.
type label struct {
	dimension  Dimension
	name, part string
}

// marks returns the labels that come from the request's detail, as a line of "DIMENSION=NAME\tPART" each.
// They are stored beside it, so that neither filters nor roll-ups have to read JSON.
func (r *Request) marks() string {
	var lines []string
	mark := func(d Dimension, name, part string) {
		if line := markPrefix(d, name) + oneLine(part); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, rule := range r.Rules {
		mark(ByRule, rule, r.Entry)
	}
	for _, f := range r.Findings {
		if !f.Quiet {
			mark(ByFinding, f.Type, string(r.reach()))
		}
	}
	if exposure := r.Exposure(); exposure != "" {
		mark(ByExposure, string(exposure), r.Entry)
	}
	var answered string
	if r.Status == http.StatusOK {
		answered = r.Entry
	}
	for _, a := range r.Attempts {
		if !slices.Contains([]string{"ok", "too_long", "rejected", "hung_up", "interrupted"}, a.Outcome) {
			mark(ByFailure, a.Entry, answered)
		}
	}
	return strings.Join(lines, "")
}

func markPrefix(d Dimension, name string) string {
	return "\n" + string(d) + "=" + oneLine(name) + "\t"
}

func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\n", " "), "\t", " ")
}

// labels appends the groups that a request with those marks is in.
func (r *Request) labels(to []label, marks string) []label {
	status := "answered"
	if r.Status != http.StatusOK {
		status = "failed"
	}
	to = append(to, r.account(), label{ByEntry, r.Entry, ""}, label{ByKey, r.Key, ""}, label{ByTag, r.Tag, ""},
		label{ByKind, string(r.Kind), ""}, label{ByRoute, string(r.Route), ""}, label{ByTask, r.Task, ""}, label{ByStatus, status, ""})
	if r.MovedBy != "" {
		to = append(to, label{ByMove, r.MovedBy, ""})
	}
	for line := range strings.SplitSeq(marks, "\n") {
		if dimension, rest, ok := strings.Cut(line, "="); ok {
			name, part, _ := strings.Cut(rest, "\t")
			to = append(to, label{Dimension(dimension), name, part})
		}
	}
	return to
}

func (r *Request) account() label {
	in := func(a Account, baseline string) label { return label{byAccount, string(a), baseline} }
	switch isRouted := r.Route == Routed || r.Route == Trial; {
	case r.Route == Own, isRouted && r.Baseline == 0 && r.Status != http.StatusOK:
		return in(AccountOverhead, "")
	case r.Route == Forced, isRouted && r.MovedBy != "" && (r.BaselineKnown || r.Saved() == 0):
		return in(AccountMoved, "")
	case isRouted && r.MovedBy != "":
		return in(AccountMoved, string(AccountCeiling))
	case !isRouted:
		return in(AccountUnrouted, "")
	case r.BaselineKnown:
		return in(AccountKnown, r.BaselineEntry)
	case r.BaselineEntry == "", r.BaselineEntry == r.Entry && r.Kind != catalogue.Model:
		return in(AccountUncompared, "")
	}
	return in(AccountCeiling, r.BaselineEntry)
}
