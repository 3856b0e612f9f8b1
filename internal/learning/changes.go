package learning

import (
	"context"
	"slices"
	"time"

	"osr/ledger"
	"osr/router/learn"
)

// The sources of a grade.
const (
	FromFeedback = "feedback"
	FromJudge    = "judge"
)

// Grade scores the answer to a request, in place of any earlier score. A judge never overrules feedback.
// prior is that of the entry that answered; with none, the grade is only kept.
func (l *Learner) Grade(ctx context.Context, requestID string, prior *learn.Prior, source string, score float64) error {
	if source == FromJudge {
		grades, err := l.log.Grades(ctx, requestID)
		if err != nil || slices.ContainsFunc(grades, func(g ledger.Outcome) bool { return g.Source == FromFeedback }) {
			return err
		}
	}
	var outcomes []learn.Outcome
	if prior != nil {
		outcomes = []learn.Outcome{{Prior: *prior, Graded: true, Score: score}}
	}
	data, err := encode(outcomes)
	if err != nil {
		return err
	}
	return l.append(ctx, ledger.Outcome{Type: ledger.Grade, RequestID: requestID, Source: source, Score: &score, Data: data})
}

// Train learns a whole file of outcomes at once, even while the state is frozen.
// It leaves out those that it has learned from an earlier file, and returns how many that is.
func (l *Learner) Train(ctx context.Context, outcomes []learn.Outcome) (known int, err error) {
	l.mu.Lock()
	fresh, err := l.taught.fresh(outcomes)
	l.mu.Unlock()
	known = len(outcomes) - len(fresh)
	if err != nil || len(fresh) == 0 {
		return known, err
	}
	data, err := encode(fresh)
	if err != nil {
		return known, err
	}
	return known, l.change(ctx, typeTrain, data)
}

// Reset forgets what was learned of an entry or, given "", of all.
func (l *Learner) Reset(ctx context.Context, entry string) error {
	return l.change(ctx, typeReset, []byte(entry))
}

// Import replaces all that was learned with state.
func (l *Learner) Import(ctx context.Context, state *learn.State) error {
	data, err := state.MarshalBinary()
	if err != nil {
		return err
	}
	return l.change(ctx, typeImport, data)
}

// SetFrozen stops or resumes learning from traffic and feedback.
func (l *Learner) SetFrozen(ctx context.Context, frozen bool) error {
	if frozen {
		return l.change(ctx, typeFreeze, nil)
	}
	return l.change(ctx, typeThaw, nil)
}

// change logs an operator's change and saves its result, so that others need not work it out again.
func (l *Learner) change(ctx context.Context, kind string, data []byte) error {
	if err := l.append(ctx, ledger.Outcome{Type: kind, Data: data}); err != nil {
		return err
	}
	return l.Save(ctx)
}

func (l *Learner) append(ctx context.Context, item ledger.Outcome) error {
	item.Time = time.Now()
	if err := l.log.Append(ctx, item); err != nil {
		return err
	}
	return l.Sync(ctx)
}
