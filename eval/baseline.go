package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"osr/eval/internal/report"
	"osr/internal/charset"
	"osr/internal/wire"
)

const baselineVersion = 1

// ErrNewerBaseline marks the error of ReadBaseline for a file that only a later release can read, and that should not be overwritten.
var ErrNewerBaseline = errors.New("a newer osr wrote this baseline")

// A Baseline is an earlier result that a run is held against.
type Baseline struct {
	name string
	file baselineFile
}

// A baselineFile holds no text of any prompt.
type baselineFile struct {
	Version int                 `json:"osr_eval_baseline"`
	Figures map[string]*float64 `json:"figures"`
	Routes  []route             `json:"routes"`
	// Embedder is the embedding model of a baseline of searches.
	Embedder string `json:"embedding_model"`
	// Learned says that the router had learned something.
	Learned bool `json:"learned"`
}

// A route is a row's digest and the entry that it went to, or "" for none.
type route [2]string

// Baseline returns the result as a file for ReadBaseline, with a line for each row so that its diff can be read.
func (r *Result) Baseline() ([]byte, error) {
	figures := map[string]report.Number{}
	for _, f := range (Gate{}).figures(&r.report) {
		figures[f.name] = f.value
	}
	head, err := json.MarshalIndent(figures, "  ", "  ")
	if err != nil {
		return nil, err
	}
	routes := make([][]byte, len(r.routes))
	for i, route := range r.routes {
		if routes[i], err = json.Marshal(route); err != nil {
			return nil, err
		}
	}
	if s := r.report.Search; s != nil {
		head = wire.AppendString(append(head, ",\n  \"embedding_model\": "...), s.Embedder)
	}
	if r.learned {
		head = append(head, ",\n  \"learned\": true"...)
	}
	const layout = "{\n  \"osr_eval_baseline\": %d,\n  \"figures\": %s,\n  \"routes\": [\n    %s\n  ]\n}\n"
	return fmt.Appendf(nil, layout, baselineVersion, head, bytes.Join(routes, []byte(",\n    "))), nil
}

// ReadBaseline reads what Result.Baseline returned. Errors begin with name.
func ReadBaseline(name string, data []byte) (*Baseline, error) {
	b := &Baseline{name: name}
	data, err := charset.DecodeFile(name, data)
	if err != nil {
		return nil, err
	}
	// The version counts for more than an error, since a newer form may have other types.
	err = json.Unmarshal(data, &b.file)
	if b.file.Version > baselineVersion {
		return nil, fmt.Errorf("%s: %w, in version %d, and this one reads up to %d; upgrade osr", name, ErrNewerBaseline, b.file.Version, baselineVersion)
	}
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(broken.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: the baseline is not valid JSON: %w; restore it, or write one with --save-baseline", name, line, err)
	}
	if err != nil || b.file.Version < 1 || b.file.Figures["accuracy"] == nil || slices.Contains(slices.Collect(maps.Values(b.file.Figures)), nil) {
		return nil, fmt.Errorf("%s is not a baseline, or lacks a figure; write one with --save-baseline", name)
	}
	return b, nil
}

func (b *Baseline) figure(name string) (float64, bool) {
	if b == nil || b.file.Figures[name] == nil {
		return 0, false
	}
	return *b.file.Figures[name], true
}

// matches refuses a baseline of other rows, against which a change in the figures would mean nothing. Their order is free.
func (b *Baseline) matches(d *Dataset) error {
	if b == nil {
		return nil
	}
	unmatched := map[string]int{}
	for _, route := range b.file.Routes {
		unmatched[route[0]]++
	}
	var added []int
	for _, r := range d.rows {
		digest := r.digest()
		unmatched[digest]--
		if unmatched[digest] < 0 {
			added = append(added, r.line)
		}
	}
	const fix = "save a new one with --save-baseline, under the configuration that it came from"
	switch gone := len(b.file.Routes) + len(added) - len(d.rows); {
	case len(added) > 0:
		return fmt.Errorf("%s:%d: the baseline %s is of other rows (%d new or edited, %d gone); %s", d.name, added[0], b.name, len(added), gone, fix)
	case gone > 0:
		return fmt.Errorf("%s: the baseline %s is of other rows (%d gone); %s", d.name, b.name, gone, fix)
	}
	return nil
}

// changes lists the rows that go elsewhere than they did, the misses first.
func (b *Baseline) changes(trials []*trial) []report.Row {
	if b == nil {
		return nil
	}
	was := map[string]string{}
	for _, route := range b.file.Routes {
		was[route[0]] = route[1]
	}
	missed, right := []report.Row{}, []report.Row{}
	for _, t := range trials {
		row := t.Row
		row.Was = was[t.row.digest()]
		switch {
		case row.Was == row.Entry:
		case row.Verdict == report.Right:
			right = append(right, row)
		default:
			missed = append(missed, row)
		}
	}
	return append(missed, right...)
}
