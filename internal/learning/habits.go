package learning

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"osr/internal/habit"
	"osr/ledger"
)

// FromRead is the source of a grade that a search earns when one of its hits is read.
const FromRead = "read"

// typeHint is what a search teaches until it gets a grade.
const typeHint = "hint"

// A habitChange is the data of a hint, or of a search's grade. It is an object, where that of any other grade is a list.
type habitChange struct {
	Lessons []habit.Lesson `json:"lessons"`
	// Hint is what the request's first grade takes back.
	Hint []habit.Lesson `json:"hint,omitempty"`
}

func changesHabits(item *ledger.Outcome) bool {
	return item.Type == typeHint || item.Type == ledger.Grade && bytes.HasPrefix(item.Data, []byte("{"))
}

// Habits returns what has been learned of searches.
func (l *Learner) Habits() *habit.Memory { return &l.habits }

// Hint returns the item of the log for what a search teaches if nothing more is heard of it.
func Hint(requestID string, now time.Time, lessons []habit.Lesson) (ledger.Outcome, error) {
	data, err := json.Marshal(habitChange{Lessons: lessons})
	return ledger.Outcome{Time: now, Type: typeHint, RequestID: requestID, Data: data}, err
}

// GradeSearch scores a search, in place of its hint or any earlier score. A read overrules nothing but the hint.
func (l *Learner) GradeSearch(ctx context.Context, requestID, source string, score float64, lessons, hint []habit.Lesson) error {
	if source == FromRead {
		if grades, err := l.log.Grades(ctx, requestID); err != nil || len(grades) > 0 {
			return err
		}
	}
	data, err := json.Marshal(habitChange{lessons, hint})
	if err != nil {
		return err
	}
	grade := ledger.Outcome{Type: ledger.Grade, RequestID: requestID, Source: source, Data: data}
	if source != FromRead { // A read teaches the router, but is nobody's word on quality.
		grade.Score = &score
	}
	return l.append(ctx, grade)
}

func (l *Learner) applyHabits(ctx context.Context, item *ledger.Outcome) error {
	var change, earlier habitChange
	if err := json.Unmarshal(item.Data, &change); err != nil {
		return fmt.Errorf("outcome %d: %w", item.Position, err)
	}
	if l.Frozen() || len(change.Lessons) == 0 {
		return nil
	}
	if item.Type == ledger.Grade {
		grades, err := l.gradesHeld(ctx, item, change.Lessons[0].Of)
		earlier.Lessons = change.Hint
		if err == nil && len(grades) > 0 {
			earlier = habitChange{}
			err = json.Unmarshal(grades[len(grades)-1].Data, &earlier)
		}
		if err != nil {
			return err
		}
	}
	l.habits.Unlearn(earlier.Lessons...)
	l.habits.Learn(change.Lessons...)
	return nil
}
