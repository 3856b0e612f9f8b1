package learn

import (
	"math"

	"osr/router/learn/internal/builtin"
	"osr/router/learn/internal/linear"
)

// A Summary describes, for people, what is known of an entry.
type Summary struct {
	Entry       string  `json:"entry"`
	Calls       int64   `json:"calls"`
	FailureRate float64 `json:"failure_rate"` // of recent calls
	DefectRate  float64 `json:"defect_rate"`  // of recent answers
	Seconds     float64 `json:"seconds"`      // for a short answer
	Estimate
	Tasks []TaskSummary `json:"tasks"` // those with a grade or a call
}

// A TaskSummary is the part of a Summary that concerns one task.
type TaskSummary struct {
	Task string `json:"task"`
	Estimate
}

// An Estimate is how an entry has done lately on the requests that it was given.
type Estimate struct {
	Grades       int64   `json:"grades"`
	Quality      float64 `json:"quality"`       // the mean grade, shrunk toward the catalogue's quality
	Uncertainty  float64 `json:"uncertainty"`   // its standard deviation
	OutputTokens float64 `json:"output_tokens"` // 0 until an answer is seen
}

// priorGrades is about how many grades the catalogue's quality is worth.
const priorGrades = 6

// Summary describes what is known of an entry.
func (s *State) Summary(p Prior) Summary {
	s.mu.RLock()
	defer s.mu.RUnlock()
	e := s.find(p.Entry)
	estimate := func(t taskTally) Estimate {
		t.Scores.fade(s.staleness(e))
		quality := t.Scores.mean(linear.Sigmoid(catalogueOdds(p)), priorGrades)
		return Estimate{
			Grades: t.Grades, Quality: quality,
			Uncertainty:  math.Sqrt(quality * (1 - quality) / (t.Scores.Weight + priorGrades + 1)),
			OutputTokens: t.Tokens.plainMean(),
		}
	}
	summary := Summary{
		Entry: p.Entry, Calls: e.All.Calls, FailureRate: e.Failures.plainMean(), DefectRate: e.All.Defects.plainMean(),
		Seconds: e.seconds(p, shortAnswer), Estimate: estimate(e.All), Tasks: []TaskSummary{},
	}
	summary.Grades += int64(s.relevance().Examples(p.Entry))
	for task := range builtin.Task(builtin.Tasks) {
		if t := e.Tasks[task]; t.Grades+t.Calls > 0 {
			summary.Tasks = append(summary.Tasks, TaskSummary{task.String(), estimate(t)})
		}
	}
	return summary
}
