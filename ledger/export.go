package ledger

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"
)

// WriteCSV writes the selected requests, oldest first, under a header.
func (l *Ledger) WriteCSV(ctx context.Context, f Filter, to io.Writer) error {
	out := csv.NewWriter(to)
	var header []string
	for _, cell := range csvCells(&Request{}) {
		header = append(header, cell.column)
	}
	if err := out.Write(header); err != nil {
		return err
	}
	err := l.Requests(ctx, f, func(r *Request) error {
		var record []string
		for _, cell := range csvCells(r) {
			if text, isText := cell.value.(string); isText {
				cell.value = inert(text)
			}
			record = append(record, fmt.Sprint(cell.value))
		}
		return out.Write(record)
	})
	out.Flush()
	if err != nil {
		return err
	}
	return out.Error()
}

type csvCell struct {
	column string
	value  any
}

func csvCells(r *Request) []csvCell {
	var findings, attempts []string
	for _, f := range r.Findings {
		findings = append(findings, f.String())
	}
	for _, a := range r.Attempts {
		attempts = append(attempts, a.String())
	}
	var grade any = ""
	if r.Grade != nil {
		grade = *r.Grade
	}
	return []csvCell{
		{"id", r.ID}, {"time", r.Time.Format(time.RFC3339Nano)}, {"kind", string(r.Kind)}, {"entry", r.Entry}, {"key", r.Key}, {"status", r.Status},
		{"input_tokens", r.Input}, {"cached_tokens", r.Cached}, {"output_tokens", r.Output},
		{"cost_usd", r.Cost}, {"baseline_usd", r.Baseline}, {"estimated", r.Estimated},
		{"saved_usd", r.Saved()}, {"baseline_entry", r.BaselineEntry}, {"ceiling_usd", r.Ceiling}, {"ceiling_entry", r.CeilingEntry},
		{"alternative_usd", r.Alternative}, {"alternative_entry", r.AlternativeEntry}, {"cache_write_tokens", r.CacheWrite},
		{"tag", r.Tag}, {"model", r.Model}, {"route", r.Route}, {"moved_by", r.MovedBy}, {"rules", strings.Join(r.Rules, ", ")}, {"task", r.Task},
		{"provider", r.Provider}, {"region", r.Region}, {"on_prem", r.OnPrem}, {"error", r.Error}, {"stream", r.Stream},
		{"attempts", len(r.Attempts)}, {"latency_ms", r.LatencyMS}, {"completion_id", r.CompletionID}, {"parent", r.Parent},
		{"baseline_known", r.BaselineKnown}, {"grade", grade},
		{"findings", strings.Join(findings, "; ")}, {"personal_data", string(r.Exposure())}, {"sent_to", strings.Join(attempts, "; ")},
	}
}

// inert keeps a spreadsheet from running a text as a formula.
func inert(text string) string {
	if trimmed := strings.TrimLeft(text, " "); strings.IndexAny(trimmed, "=+-@\t\r\n＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
