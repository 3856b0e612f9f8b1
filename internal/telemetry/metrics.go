package telemetry

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"osr/internal/engine"
	"osr/internal/server"
	"osr/ledger"
	"osr/router"
)

// mostKeys is how many keys get series of their own. Unlike entries and rules, they are not bounded by the configuration.
const mostKeys = 200

// The values of labels that stand for many.
const (
	otherKeys    = "(other)"
	requestsRule = "(request)"
	unknownRoute = "(unknown)"
)

type metrics struct {
	gateway  gateway
	registry *prometheus.Registry
	handler  http.Handler
	// vectors holds all of those below.
	vectors []*prometheus.MetricVec

	requests, attempts, tokens, cost, baseline *prometheus.CounterVec
	keyRequests, keyCost                       *prometheus.CounterVec
	findings, matches, moves                   *prometheus.CounterVec
	responses, spans                           *prometheus.CounterVec

	requestTime, stageTime, attemptTime, firstToken *prometheus.HistogramVec

	mu   sync.Mutex
	keys map[string]bool
}

func newMetrics(g gateway) *metrics {
	m := &metrics{gateway: g, registry: prometheus.NewRegistry(), keys: map[string]bool{}}
	m.handler = promhttp.HandlerFor(m, promhttp.HandlerOpts{})
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile("^/gc/heap/live:")})
	m.registry.MustRegister(
		newHealth(g), collectors.NewGoCollector(liveHeap), collectors.NewBuildInfoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)

	m.requests = m.counter("osr_requests_total", "Requests in the ledger, by the entry that answered and how they ended.", "entry", "route", "status", "error")
	m.attempts = m.counter("osr_attempts_total", "Calls of an entry, by outcome: ok, or the cause of the failure.", "entry", "outcome")
	m.tokens = m.counter("osr_tokens_total", "Tokens of all attempts. Each is counted under one type only.", "entry", "type")
	m.cost = m.counter("osr_cost_usd_total", "What attempts cost, in US dollars.", "entry", "route")
	m.baseline = m.counter("osr_baseline_usd_total", "What requests would have cost without osr, in US dollars.", "entry", "route")
	m.keyRequests = m.counter("osr_key_requests_total", "Requests in the ledger, by the name of the client's key.", "key")
	m.keyCost = m.counter("osr_key_cost_usd_total", "What requests cost, in US dollars, by the name of the client's key.", "key")
	m.findings = m.counter("osr_guard_findings_total", "What the guard found in clients' requests. A quiet finding triggers nothing.", "type", "quiet")
	m.matches = m.counter("osr_rule_matches_total", "Clients' requests to which a rule applied.", "rule")
	m.moves = m.counter("osr_rule_moves_total", "Clients' requests that a rule kept from the entry that would have served.", "rule")
	m.responses = m.counter("osr_http_responses_total", "HTTP responses, including refusals that leave no row in the ledger.", "handler", "code")
	m.spans = m.counter("osr_spans_total", "Spans sent to the collector, by outcome: exported or failed.", "outcome")

	calls := []float64{0.025, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300}
	stages := []float64{0.00005, 0.0002, 0.001, 0.005, 0.025, 0.1, 0.5, 2, 10}
	m.requestTime = m.histogram("osr_request_duration_seconds", "Time from a request's arrival to its end.", calls, "route")
	m.stageTime = m.histogram("osr_stage_duration_seconds", "Time that a request spent in the guard and in the router.", stages, "stage")
	m.attemptTime = m.histogram("osr_attempt_duration_seconds", "Time that an entry took for a whole answer.", calls, "entry")
	m.firstToken = m.histogram("osr_time_to_first_token_seconds", "Time from the call of an entry to the first content of its stream.", calls, "entry")
	return m
}

func (m *metrics) counter(name, help string, labels ...string) *prometheus.CounterVec {
	vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	m.register(vector.MetricVec)
	return vector
}

func (m *metrics) histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	vector := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	m.register(vector.MetricVec)
	return vector
}

func (m *metrics) register(vector *prometheus.MetricVec) {
	m.registry.MustRegister(vector)
	m.vectors = append(m.vectors, vector)
}

func (m *metrics) observe(event *engine.Event) {
	row := event.Row
	route, key := string(row.Route), m.keyLabel(keyName(row))
	add(m.requests, 1, row.Entry, route, strconv.Itoa(row.Status), row.Error)
	add(m.baseline, row.Baseline.Dollars(), row.Entry, route)
	add(m.keyRequests, 1, key)
	add(m.keyCost, row.Cost.Dollars(), key)

	m.requestTime.WithLabelValues(route).Observe(row.LatencyMS / 1000)
	m.stageTime.WithLabelValues("guard").Observe(event.Screened.Sub(row.Time).Seconds())
	if !event.Decided.IsZero() {
		m.stageTime.WithLabelValues("route").Observe(event.Decided.Sub(event.Screened).Seconds())
	}
	for i := range row.Attempts {
		m.observeAttempt(&row.Attempts[i], route)
	}
	if row.Route != ledger.Own { // Those would repeat their parents' findings and rules.
		m.observePolicy(row)
	}
}

func (m *metrics) observeAttempt(a *ledger.Attempt, route string) {
	add(m.attempts, 1, a.Entry, a.Outcome)
	add(m.cost, a.Cost.Dollars(), a.Entry, route)
	add(m.tokens, float64(a.Input-a.Cached-a.CacheWrite), a.Entry, "input")
	add(m.tokens, float64(a.Cached), a.Entry, "cache_read")
	add(m.tokens, float64(a.CacheWrite), a.Entry, "cache_write")
	add(m.tokens, float64(a.Output), a.Entry, "output")
	if answered(a) {
		m.attemptTime.WithLabelValues(a.Entry).Observe(a.LatencyMS / 1000)
	}
	if a.FirstTokenMS > 0 {
		m.firstToken.WithLabelValues(a.Entry).Observe(a.FirstTokenMS / 1000)
	}
}

func (m *metrics) observePolicy(row *ledger.Request) {
	for _, finding := range row.Findings {
		add(m.findings, float64(finding.Count), finding.Type, strconv.FormatBool(finding.Quiet))
	}
	for _, rule := range row.Rules {
		add(m.matches, 1, m.ruleLabel(rule))
	}
	if row.MovedBy != "" {
		add(m.moves, 1, m.ruleLabel(row.MovedBy))
	}
}

func (m *metrics) responded(r *server.Response) {
	add(m.responses, 1, cmp.Or(r.Route, unknownRoute), strconv.Itoa(r.Status))
}

// add makes no series for an amount of zero, and skips one below, on which a counter would panic.
func add(counter *prometheus.CounterVec, amount float64, labels ...string) {
	if amount > 0 {
		counter.WithLabelValues(labels...).Add(amount)
	}
}

func (m *metrics) keyLabel(key string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.keys[key] {
		if len(m.keys) == mostKeys {
			return otherKeys
		}
		m.keys[key] = true
	}
	return key
}

// ruleLabel tells the configuration's rules from those that a request or its key brings.
func (m *metrics) ruleLabel(name string) string {
	if slices.ContainsFunc(m.gateway.Config().Rules, func(r router.Rule) bool { return r.Name == name }) {
		return name
	}
	return requestsRule
}

// Gather answers a scrape. It then drops the series of entries and rules that a
// reload has removed, so that their last figures are seen once and none piles up.
func (m *metrics) Gather() ([]*dto.MetricFamily, error) {
	families, err := m.registry.Gather()

	type label struct{ name, value string }
	config := m.gateway.Config()
	settled := map[label]bool{{"entry", ""}: true, {"rule", requestsRule}: true}
	for i := range config.Entries {
		settled[label{"entry", config.Entries[i].ID}] = true
	}
	for i := range config.Rules {
		settled[label{"rule", config.Rules[i].Name}] = true
	}
	for _, family := range families {
		for _, series := range family.Metric {
			for _, pair := range series.Label {
				if l := (label{pair.GetName(), pair.GetValue()}); (l.name == "entry" || l.name == "rule") && !settled[l] {
					m.drop(prometheus.Labels{l.name: l.value})
					settled[l] = true
				}
			}
		}
	}
	return families, err
}

func (m *metrics) drop(labels prometheus.Labels) {
	for _, vector := range m.vectors {
		vector.DeletePartialMatch(labels)
	}
}
