package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/engine"
	"osr/internal/suggest"
	"osr/internal/table"
	"osr/internal/wire"
)

// A Dataset is a file of labelled rows, checked against the configuration under which they are evaluated.
type Dataset struct {
	name    string
	rows    []*row
	config  *configs.Config
	gateway gateway
	entries map[string]*catalogue.Entry
	ids     []string // In the catalogue's order, which settles ties.
}

// Read reads a data set in JSON Lines, a JSON array, YAML, CSV or TSV, as docs/files.md describes them.
// name stands for the file in reports and errors, and its ending settles the format where the text does not.
func Read(name string, file io.Reader, config *configs.Config) (*Dataset, error) {
	setup, err := engine.NewSetup(config)
	if err != nil {
		return nil, err
	}
	return read(name, file, setup.Config, setup)
}

func read(name string, file io.Reader, config *configs.Config, gateway gateway) (*Dataset, error) {
	entries := config.Entries
	d := &Dataset{name: name, config: config, gateway: gateway, entries: map[string]*catalogue.Entry{}}
	for i := range entries {
		d.entries[entries[i].ID] = &entries[i]
		d.ids = append(d.ids, entries[i].ID)
	}
	rows, err := table.Read(name, file, d.ids)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf(`%s has no rows; write one a line, such as {"prompt": "Say hello", "expect": ["ENTRY"]}`, name)
	}
	for _, given := range rows {
		r := &row{line: given.Line, raw: given.JSON, header: http.Header{}}
		if err := d.add(r); err != nil {
			return nil, d.at(r, err)
		}
	}
	return d, nil
}

func (d *Dataset) add(r *row) error {
	if err := r.decode(); err != nil {
		return err
	}
	d.rows = append(d.rows, r)
	if r.relevant != nil || d.forSearch() {
		return d.checkSearchLabels(r)
	}
	if r.forGuard() {
		return r.checkGuardLabels()
	}
	return d.checkRouteLabels(r)
}

// Len returns the number of rows.
func (d *Dataset) Len() int { return len(d.rows) }

// at places an error on a row's line.
func (d *Dataset) at(r *row, err error) error { return fmt.Errorf("%s:%d: %w", d.name, r.line, err) }

func (r *row) decode() error {
	if err := wire.CheckObject(r.raw); err != nil {
		return err
	}
	var headers map[string]string
	fields := map[string]struct {
		into  any
		shape string
	}{
		"tags":      {&r.tags, "a list of strings"},
		"key":       {&r.key, "the name of a key"},
		"headers":   {&headers, `an object of strings, such as {"X-Team": "legal"}`},
		"expect":    {&r.expect, `a list of ids, such as ["small"]`},
		"never":     {&r.never, `a list of ids, such as ["cloud"]`},
		"outcomes":  {&r.outcomes, `an object such as {"small": {"score": 1, "input_tokens": 20, "output_tokens": 90}}`},
		"relevant":  {&r.relevant, `a list of paths, such as ["guide/keys.md"]`},
		"injection": {&r.injection, "true or false"},
		"pii":       {&r.pii, "true or false"},
		"spans":     {&r.spans, `a list such as [{"start": 0, "end": 9, "type": "PERSON"}]`},
	}
	for name, value := range gjson.ParseBytes(r.raw).ForEach {
		field, known := fields[name.Str]
		if !known {
			continue
		}
		// Data frames write the count 20 as 20.0.
		err := json.Unmarshal(canonical([]byte(value.Raw)), field.into)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("%s must be %s; here %s has a JSON %s out of place", name.Str, field.shape, cmp.Or(mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:], "it"), mismatch.Value)
		} else if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		r.header.Add(name, headers[name])
	}
	// A row of "osr route" may shorten the ranking, and here all of it is judged.
	var err error
	r.raw, err = sjson.DeleteBytes(r.raw, "top")
	return err
}

func (d *Dataset) checkRouteLabels(r *row) error {
	unlabelled := r.expect == nil && r.outcomes == nil && len(r.never) == 0
	switch {
	case unlabelled && slices.ContainsFunc(gjson.GetManyBytes(r.raw, "answer", "pattern", "reference"), gjson.Result.Exists):
		return errors.New(`the row says what a right answer is, but not which models give one; run "osr eval collect" on the file first`)
	case unlabelled:
		return errors.New("the row has no label; give it expect, outcomes or never, or for the guard injection, pii or spans")
	case r.expect != nil && r.outcomes != nil:
		return errors.New("the row has both expect and outcomes; keep one")
	case r.outcomes != nil && len(r.outcomes) == 0:
		return errors.New("outcomes is empty; give it at least one entry")
	}
	scored := slices.Sorted(maps.Keys(r.outcomes))
	kind := catalogue.Model
	if given := gjson.GetBytes(r.raw, "kind"); given.Str != "" {
		kind = catalogue.Kind(given.Str)
	}
	for _, id := range slices.Concat(r.expect, r.never, scored) {
		switch entry := d.entries[id]; {
		case entry == nil:
			return fmt.Errorf("unknown entry %q; %s", id, suggest.Fix(id, d.ids))
		case entry.Kind != kind:
			return fmt.Errorf(`the row asks for kind %q, and %q is of another; add "kind": %q`, kind, id, entry.Kind)
		case slices.Contains(r.expect, id) && slices.Contains(r.never, id):
			return fmt.Errorf("%q is in both expect and never; keep one", id)
		}
	}
	for _, id := range scored {
		switch o := r.outcomes[id]; {
		case o.Score == nil || *o.Score < 0 || *o.Score > 1:
			return fmt.Errorf("the outcome of %q needs a score from 0 to 1; give it one, or leave the whole outcome out", id)
		case min(o.Input, o.Cached, o.CacheWrite, o.Output) < 0:
			return fmt.Errorf("the outcome of %q has a negative count of tokens; use 0 or more", id)
		}
	}
	return nil
}

func (r *row) checkGuardLabels() error {
	text := gjson.GetBytes(r.raw, "text")
	switch {
	case r.expect != nil || r.outcomes != nil || r.never != nil:
		return errors.New("the row has labels for both the router and the guard; make it two rows")
	case text.Type != gjson.String:
		return errors.New("a row for the guard needs a text, as a string")
	case r.pii != nil && r.spans != nil:
		return errors.New("the row has both pii and spans; keep one")
	}
	for _, span := range r.spans {
		if span.Start < 0 || span.End <= span.Start || span.End > len(text.Str) {
			return fmt.Errorf("the span from %d to %d is not within the text's %d bytes; count UTF-8 bytes from 0", span.Start, span.End, len(text.Str))
		}
	}
	return nil
}
