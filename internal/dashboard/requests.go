package dashboard

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"osr/ledger"
)

const (
	pageSize = 50
	// mostChoices bounds a menu. Any other group can still be named in the address.
	mostChoices = 200
)

// A menu selects along one dimension.
type menu struct {
	Dimension ledger.Dimension
	Label     string
	Choices   []choice
	Chosen    bool
}

type choice struct {
	Value, Label string
	Chosen       bool
}

func newMenus() []menu {
	return []menu{
		{Dimension: ledger.ByEntry, Label: "Entry"}, {Dimension: ledger.ByKey, Label: "Key"}, {Dimension: ledger.ByTag, Label: "Tag"},
		{Dimension: ledger.ByKind, Label: "Kind"}, {Dimension: ledger.ByRoute, Label: "Route"}, {Dimension: ledger.ByTask, Label: "Task"},
		{Dimension: ledger.ByStatus, Label: "Status"}, {Dimension: ledger.ByRule, Label: "Rule"}, {Dimension: ledger.ByMove, Label: "Moved by"},
		{Dimension: ledger.ByFinding, Label: "Finding"}, {Dimension: ledger.ByExposure, Label: "Personal data"},
		{Dimension: ledger.ByFailure, Label: "Failed on"},
	}
}

func (m *menu) fill(groups []ledger.Group, f ledger.Filter) {
	var names []string
	for _, g := range groups[:min(len(groups), mostChoices)] {
		names = append(names, g.Name)
	}
	var chosen string
	if chosen, m.Chosen = f.Match[m.Dimension]; m.Chosen {
		names = append(names, chosen)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		m.Choices = append(m.Choices, choice{cmp.Or(name, none), groupName(m.Dimension, name), m.Chosen && name == chosen})
	}
}

// readFilter returns the period of a page, and that narrowed by the rest of its query.
func readFilter(r *http.Request) (*period, ledger.Filter, error) {
	p, err := readPeriod(r)
	if err != nil {
		return nil, ledger.Filter{}, err
	}
	f := p.Filter
	f.Match, f.Audit = map[ledger.Dimension]string{}, r.FormValue("audit") != ""
	for _, dimension := range ledger.Dimensions() {
		if name := r.FormValue(string(dimension)); name != "" {
			f.Match[dimension] = strings.TrimPrefix(name, none)
		}
	}
	return p, f, nil
}

type requestList struct {
	ledger.Page
	Menus           []menu
	Filtered, Paged bool
	// Short says that the search stopped before it had a whole page.
	Short         bool
	RetentionDays int
}

func (d *Dashboard) requests(w http.ResponseWriter, r *http.Request) error {
	if id := strings.TrimSpace(r.FormValue("id")); id != "" {
		return redirect("/requests/"+url.PathEscape(id))(w, r)
	}
	p, f, err := readFilter(r)
	if err != nil {
		return err
	}
	list := requestList{Filtered: len(f.Match) > 0 || f.Audit, Paged: r.FormValue("before") != "", RetentionDays: d.retentionDays()}
	var before ledger.Cursor
	if list.Paged {
		if before, err = ledger.ParseCursor(r.FormValue("before")); err != nil {
			return problem(http.StatusBadRequest, "%v", err)
		}
	}
	if list.Page, err = d.engine.Ledger().Page(r.Context(), f, before, pageSize); err != nil {
		return err
	}
	list.Short = list.Next != nil && len(list.Requests) < pageSize
	s, err := d.engine.Ledger().Summary(r.Context(), p.Filter, ledger.Dimensions()...)
	if err != nil {
		return err
	}
	for _, m := range newMenus() {
		m.fill(s.By[m.Dimension], f)
		if len(m.Choices) > 0 {
			list.Menus = append(list.Menus, m)
		}
	}
	return d.render(w, r, view{Page: "requests", Title: "Requests", Period: p, Data: list})
}

func (d *Dashboard) retentionDays() int { return int(d.engine.Config().Retention / day) }

type requestDetail struct {
	*ledger.Request
	Story  string
	Scores []scoreBar
	Grades []ledger.Outcome
}

func (d *Dashboard) request(w http.ResponseWriter, r *http.Request) error {
	row, err := d.engine.Ledger().Request(r.Context(), r.PathValue("id"), nil)
	if errors.Is(err, ledger.ErrNotFound) {
		return problem(http.StatusNotFound, "No request has that id. Give an answer's X-OSR-Request-Id or a completion's id; "+
			"a request older than ledger.retention_days is gone.")
	}
	if err != nil {
		return err
	}
	grades, err := d.engine.Ledger().Grades(r.Context(), row.ID)
	if err != nil {
		return err
	}
	slices.Reverse(grades)
	return d.render(w, r, view{Page: "request", Title: "Request", Data: requestDetail{row, story(row), scoreBars(row.Ranked), grades[:min(len(grades), 5)]}})
}

func (d *Dashboard) feedback(w http.ResponseWriter, r *http.Request) error {
	score, err := strconv.ParseFloat(r.PostFormValue("score"), 64)
	if err != nil {
		return problem(http.StatusBadRequest, "The score must be a number from 0 to 1.")
	}
	id, err := d.engine.Feedback(r.Context(), nil, r.PathValue("id"), score)
	if err != nil {
		return err
	}
	return redirect("/requests/"+url.PathEscape(id)+"#feedback")(w, r)
}

// export downloads the selected requests. Neither format holds a prompt or a value that the guard found.
func (d *Dashboard) export(w http.ResponseWriter, r *http.Request) error {
	_, f, err := readFilter(r)
	if err != nil {
		return err
	}
	name, format := "requests", cmp.Or(r.FormValue("format"), "csv")
	mediaType, known := map[string]string{"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}[format]
	if !known {
		return problem(http.StatusBadRequest, "The format must be csv or jsonl.")
	}
	if f.Audit {
		name = "audit"
	}
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", `attachment; filename="osr-`+name+time.Now().UTC().Format("-2006-01-02.")+format+`"`)
	out := bufio.NewWriter(w)
	if format == "csv" {
		err = d.engine.Ledger().WriteCSV(r.Context(), f, out)
	} else {
		encoder := json.NewEncoder(out)
		err = d.engine.Ledger().Requests(r.Context(), f, func(row *ledger.Request) error { return encoder.Encode(row) })
	}
	if err = errors.Join(err, out.Flush()); err != nil {
		d.log.Warn("an export was cut short", "error", err)
		panic(http.ErrAbortHandler) // The download has to fail, or half an audit would pass for the whole.
	}
	return nil
}
