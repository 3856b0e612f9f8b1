package telemetry

import "github.com/prometheus/client_golang/prometheus"

// health collects the gauges, which are read from the engine at each scrape.
type health struct {
	gateway                                   gateway
	ready, ailing, throttled, quality, grades *prometheus.Desc
}

func newHealth(g gateway) *health {
	ofEntry := func(name, help string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, []string{"entry"}, nil)
	}
	return &health{
		gateway:   g,
		ready:     prometheus.NewDesc("osr_ready", "1 if the gateway serves, 0 if it refuses every request.", nil, nil),
		ailing:    ofEntry("osr_entry_ailing", "1 if the entry keeps failing and is tried last."),
		throttled: ofEntry("osr_entry_throttled_seconds", "How long the entry's provider still asks not to be called."),
		quality:   ofEntry("osr_entry_quality_ratio", "The share of requests that the entry is expected to get right."),
		grades:    ofEntry("osr_entry_grades", "The graded answers behind the entry's quality. With none, that is the configured one."),
	}
}

func (h *health) Describe(descriptions chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{h.ready, h.ailing, h.throttled, h.quality, h.grades} {
		descriptions <- d
	}
}

func (h *health) Collect(series chan<- prometheus.Metric) {
	gauge := func(d *prometheus.Desc, value float64, labels ...string) {
		series <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, value, labels...)
	}
	gauge(h.ready, oneIf(h.gateway.Ready() == nil))
	for id, status := range h.gateway.Statuses() {
		if status.Callable {
			gauge(h.ailing, oneIf(status.Ailing), id)
			gauge(h.throttled, max(status.Throttled, 0).Seconds(), id)
			gauge(h.quality, status.Learned.Quality, id)
			gauge(h.grades, float64(status.Learned.Grades), id)
		}
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
