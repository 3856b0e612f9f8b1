package learn

import "osr/internal/relevance"

// fitting is the grade from which a tool, skill or agent counts as having fitted its request.
const fitting = 0.5

// Seeking returns f for a request that seeks a tool, skill or agent. Its grades teach relevance, and
// its predicted Quality is only the chance that a call works, which the router multiplies by the chance of a fit.
func (f *Features) Seeking(prompt *relevance.Prompt) *Features {
	seeking := *f
	seeking.seeks = prompt
	return &seeking
}

// Relevance returns what grades have taught about which tools, skills and agents fit which requests.
func (s *State) Relevance() *relevance.Memory { return &s.relevance }

func (o *Outcome) isRelevance() bool {
	return o.Graded && o.Features != nil && o.Features.seeks != nil
}

// learnRelevance makes one lesson of neighbouring grades that share their features.
func (s *State) learnRelevance(outcomes ...Outcome) {
	var lessons []relevance.Lesson
	for _, o := range outcomes {
		if !o.isRelevance() {
			continue
		}
		if len(lessons) == 0 || lessons[len(lessons)-1].Prompt != o.Features.seeks {
			lessons = append(lessons, relevance.Lesson{Prompt: o.Features.seeks, Fits: map[string]bool{}})
		}
		lessons[len(lessons)-1].Fits[o.Prior.Entry] = o.Score >= fitting
	}
	if len(lessons) > 0 {
		s.relevance.Learn(lessons...)
	}
}

// regradeRelevance learns a revised grade if it says otherwise than the old one.
func (s *State) regradeRelevance(old, revised Outcome) {
	if !old.isRelevance() || (old.Score >= fitting) != (revised.Score >= fitting) {
		s.learnRelevance(revised)
	}
}
