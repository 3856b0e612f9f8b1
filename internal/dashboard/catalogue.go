package dashboard

import (
	"cmp"
	"net/http"
	"slices"

	"osr/catalogue"
	"osr/internal/rankings"
	"osr/router/learn"
)

// A league is the entries of one kind, which compete with each other alone.
type league struct {
	Title string
	Rows  []leagueRow
	// Tasks are those that some entry has a grade for.
	Tasks  []string
	Public bool
}

type leagueRow struct {
	rankings.Entry
	Overall estimate
	ByTask  []estimate
}

type estimate struct {
	learn.Estimate
	// Range is two deviations to either side.
	Range  span
	Margin float64
	// Best marks the highest quality that has grades behind it, where there is a rival.
	Best bool
}

func newEstimate(e learn.Estimate) estimate {
	margin := 2 * e.Uncertainty
	low, high := max(e.Quality-margin, 0), min(e.Quality+margin, 1)
	return estimate{Estimate: e, Range: span{low, high - low}, Margin: margin}
}

func (d *Dashboard) catalogue(w http.ResponseWriter, r *http.Request) error {
	p, err := readPeriod(r)
	if err != nil {
		return err
	}
	ranked, err := rankings.Of(r.Context(), d.engine, p.Filter)
	if err != nil {
		return err
	}
	page := struct {
		Leagues   []league
		Published bool
	}{leagues(ranked), d.engine.Config().PublicRankings}
	return d.render(w, r, view{Page: "catalogue", Title: "Catalogue and rankings", Period: p, Data: page})
}

func (d *Dashboard) publicRankings(w http.ResponseWriter, r *http.Request) error {
	if !d.engine.Config().PublicRankings {
		return problem(http.StatusNotFound, "This gateway does not publish its rankings. Its operator can set dashboard.public_rankings.")
	}
	ranked, err := rankings.Public(r.Context(), d.engine)
	if err != nil {
		return err
	}
	return d.render(w, r, view{Page: "rankings", Title: "Rankings", Outside: true, Data: leagues(ranked)})
}

func leagues(ranked *rankings.Rankings) []league {
	titles := map[catalogue.Kind]string{
		catalogue.Model: "Models", catalogue.Embedding: "Embedding models", catalogue.Search: "Search",
		catalogue.Tool: "Tools", catalogue.Skill: "Skills", catalogue.Agent: "Agents",
	}
	var all []league
	for i, e := range ranked.Entries {
		if i == 0 || e.Kind != ranked.Entries[i-1].Kind {
			all = append(all, league{Title: titles[e.Kind], Public: e.Private == nil})
		}
		l := &all[len(all)-1]
		l.Rows = append(l.Rows, leagueRow{Entry: e, Overall: newEstimate(e.Estimate)})
		for _, t := range e.Tasks {
			if t.Grades > 0 && !slices.Contains(l.Tasks, t.Task) {
				l.Tasks = append(l.Tasks, t.Task)
			}
		}
	}
	for i := range all {
		all[i].compareTasks()
	}
	return all
}

func (l *league) compareTasks() {
	slices.Sort(l.Tasks)
	for i := range l.Rows {
		l.Rows[i].ByTask = make([]estimate, len(l.Tasks))
	}
	for column, task := range l.Tasks {
		var graded []*estimate
		for _, row := range l.Rows {
			if i := slices.IndexFunc(row.Tasks, func(t learn.TaskSummary) bool { return t.Task == task && t.Grades > 0 }); i >= 0 {
				row.ByTask[column] = newEstimate(row.Tasks[i].Estimate)
				graded = append(graded, &row.ByTask[column])
			}
		}
		slices.MaxFunc(graded, func(a, b *estimate) int { return cmp.Compare(a.Quality, b.Quality) }).Best = len(graded) > 1
	}
}
