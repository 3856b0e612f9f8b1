package learn

import "osr/internal/relevance"

// fitting is the grade from which a tool, skill or agent counts as having fitted its request.
const fitting = 0.5

// The aliases keep the embedded fields of Features and State unexported.
//
//nolint:unused // Package relevance reaches those fields.
type (
	promptCarrier = relevance.PromptCarrier
	memoryCarrier = relevance.MemoryCarrier
)

// seeks is nil unless the request seeks a tool, skill or agent.
func (f *Features) seeks() *relevance.Prompt { return relevance.PromptOf(f) }

func (s *State) relevance() *relevance.Memory { return relevance.MemoryOf(s) }

func (o *Outcome) isRelevance() bool {
	return o.Graded && o.Features != nil && o.Features.seeks() != nil
}

// learnRelevance makes one lesson of neighbouring grades that share their features.
func (s *State) learnRelevance(outcomes ...Outcome) {
	var lessons []relevance.Lesson
	for _, o := range outcomes {
		if !o.isRelevance() {
			continue
		}
		if len(lessons) == 0 || lessons[len(lessons)-1].Prompt != o.Features.seeks() {
			lessons = append(lessons, relevance.Lesson{Prompt: o.Features.seeks(), Fits: map[string]bool{}})
		}
		lessons[len(lessons)-1].Fits[o.Prior.Entry] = o.Score >= fitting
	}
	if len(lessons) > 0 {
		s.relevance().Learn(lessons...)
	}
}

// regradeRelevance learns a revised grade if it says otherwise than the old one.
func (s *State) regradeRelevance(old, revised Outcome) {
	if !old.isRelevance() || (old.Score >= fitting) != (revised.Score >= fitting) {
		s.learnRelevance(revised)
	}
}
