package eval

import (
	"slices"

	"osr/internal/relevance"
	"osr/router"
	"osr/router/learn"
)

// teachRelevance returns what an expect row says of tools, skills or agents: that the listed ones fit, and no others.
func (d *Dataset) teachRelevance(r *row, features *learn.Features) []learn.Outcome {
	lessons := []learn.Outcome{{Features: features, Prior: learn.Prior{Entry: relevance.Nothing}, Graded: true}}
	if len(r.expect) == 0 {
		lessons[0].Score = 1
	}
	for _, id := range r.expect {
		lessons = append(lessons, learn.Outcome{Features: features, Prior: router.Prior(d.entries[id]), Graded: true, Score: 1})
	}
	return lessons
}

// comparedBy counts the rows that sought a tool, skill or agent, and says how they were compared with the entries.
func comparedBy(trials []*trial) (rows int, by []string) {
	for _, t := range trials {
		if t.comparedBy != "" {
			rows, by = rows+1, append(by, t.comparedBy)
		}
	}
	slices.Sort(by)
	return rows, slices.Compact(by)
}
