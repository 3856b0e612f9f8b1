// Package learning keeps the router's learned state in step with the ledger's
// log of outcomes. Every change, a reset or an import too, is an item of that
// log, so all processes that share a ledger come to the same state.
package learning

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"osr/internal/habit"
	"osr/ledger"
	"osr/router/learn"
)

const checkpointVersion = 1

// A Learner follows the log. It is safe for concurrent use.
type Learner struct {
	log    *ledger.Ledger
	state  atomic.Pointer[learn.State]
	frozen atomic.Bool
	habits habit.Memory

	mu       sync.Mutex
	position int64
	saved    int64 // The position of the last checkpoint.
	gaps     []gap
	taught   taught
}

// A gap is a stretch of the log whose grades are not in the state: they came
// before a reset or while it was frozen. A later grade must not take them back.
type gap struct {
	After int64 `json:"after"`
	Until int64 `json:"until"` // 0 while the state is still frozen.
	// Entry narrows the gap to one entry.
	Entry string `json:"entry,omitempty"`
}

type checkpoint struct {
	Version int    `json:"version"`
	Frozen  bool   `json:"frozen"`
	Gaps    []gap  `json:"gaps"`
	State   []byte `json:"state"`

	Habits *habit.Memory `json:"habits"`
	Taught taught        `json:"taught,omitempty"`
}

// Open restores the last checkpoint and learns what the log has gained since.
func Open(ctx context.Context, log *ledger.Ledger) (*Learner, error) {
	l := &Learner{log: log, taught: taught{}}
	l.state.Store(learn.NewState())
	position, data, err := log.Checkpoint(ctx)
	if err == nil && data != nil {
		err = l.restore(position, data)
	}
	if err == nil {
		err = l.Sync(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("read what has been learned: %w", err)
	}
	return l, nil
}

func (l *Learner) restore(position int64, data []byte) error {
	// The version counts for more than an error, since a newer form may have other types.
	if version := gjson.GetBytes(data, "version").Int(); version > checkpointVersion {
		return fmt.Errorf("its checkpoint has version %d, and this osr reads up to %d; upgrade osr", version, checkpointVersion)
	}
	c := checkpoint{Habits: &l.habits, Taught: l.taught}
	if err := json.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("its checkpoint is damaged: %w; restore a backup of the ledger", err)
	}
	l.position, l.saved, l.gaps = position, position, c.Gaps
	l.frozen.Store(c.Frozen)
	return l.State().UnmarshalBinary(c.State)
}

// State returns what has been learned.
func (l *Learner) State() *learn.State { return l.state.Load() }

// Frozen reports whether traffic and feedback are kept from changing the state.
func (l *Learner) Frozen() bool { return l.frozen.Load() }

// Sync learns what the log has gained, from this process or any other.
func (l *Learner) Sync(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		items, err := l.log.Outcomes(ctx, l.position)
		if err != nil || len(items) == 0 {
			return err
		}
		for i := range items {
			if err := l.apply(ctx, &items[i]); err != nil {
				return err
			}
			l.position = items[i].Position
		}
	}
}

// Save writes a checkpoint, if anything has been learned since the last.
func (l *Learner) Save(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.position == l.saved {
		return nil
	}
	state, err := l.State().MarshalBinary()
	if err != nil {
		return err
	}
	data, err := json.Marshal(checkpoint{checkpointVersion, l.Frozen(), l.gaps, state, &l.habits, l.taught})
	if err == nil {
		err = l.log.SaveCheckpoint(ctx, l.position, data)
	}
	if err == nil {
		l.saved = l.position
	}
	return err
}

func (l *Learner) apply(ctx context.Context, item *ledger.Outcome) error {
	if changesHabits(item) {
		return l.applyHabits(ctx, item)
	}
	switch item.Type {
	case typeCalls, ledger.Grade, typeTrain:
		if l.Frozen() && item.Type != typeTrain {
			return nil
		}
		outcomes, err := decode(item)
		if err != nil {
			return err
		}
		if item.Type == ledger.Grade && len(outcomes) == 1 {
			return l.applyGrade(ctx, item, outcomes[0])
		}
		l.State().Learn(outcomes...)
		if item.Type == typeTrain {
			return l.taught.add(outcomes)
		}
	case typeReset, typeImport:
		return l.replace(item)
	case typeFreeze:
		if !l.frozen.Swap(true) {
			l.gaps = append(l.gaps, gap{After: item.Position})
		}
	case typeThaw:
		l.frozen.Store(false)
		if i := slices.IndexFunc(l.gaps, func(g gap) bool { return g.Until == 0 }); i >= 0 {
			l.gaps[i].Until = item.Position
		}
	default:
		return fmt.Errorf("outcome %d has the type %q, which a newer osr wrote; upgrade osr", item.Position, item.Type)
	}
	return nil
}

// replace forgets one entry, or swaps the whole state for an empty or imported one.
func (l *Learner) replace(item *ledger.Outcome) error {
	forgotten := gap{Until: item.Position}
	if item.Type == typeReset && len(item.Data) > 0 {
		forgotten.Entry = string(item.Data)
		l.State().Forget(forgotten.Entry)
		delete(l.taught, forgotten.Entry)
	} else {
		state := learn.NewState()
		if item.Type == typeImport {
			if err := state.UnmarshalBinary(item.Data); err != nil {
				return err
			}
		}
		l.state.Store(state)
		clear(l.taught)
	}
	if item.Type == typeReset {
		l.habits.Forget(forgotten.Entry)
	}
	covered := func(g gap) bool { return g.Until != 0 && (forgotten.Entry == "" || forgotten.Entry == g.Entry) }
	l.gaps = append(slices.DeleteFunc(l.gaps, covered), forgotten)
	return nil
}

// applyGrade learns a grade in place of the one, if any, that the state holds for the same request.
func (l *Learner) applyGrade(ctx context.Context, item *ledger.Outcome, grade learn.Outcome) error {
	grades, err := l.gradesHeld(ctx, item, grade.Prior.Entry)
	if err != nil {
		return err
	}
	for _, earlier := range slices.Backward(grades) {
		old, err := decode(&earlier)
		if err != nil {
			return err
		}
		if len(old) == 1 {
			l.State().Regrade(old[0], grade)
			return nil
		}
	}
	l.State().Learn(grade)
	return nil
}

// gradesHeld returns the earlier grades of an item's request that were learned from, oldest first.
func (l *Learner) gradesHeld(ctx context.Context, item *ledger.Outcome, entry string) ([]ledger.Outcome, error) {
	grades, err := l.log.Grades(ctx, item.RequestID)
	return slices.DeleteFunc(grades, func(earlier ledger.Outcome) bool {
		inGap := func(g gap) bool {
			return earlier.Position > g.After && (g.Until == 0 || earlier.Position < g.Until) && (g.Entry == "" || g.Entry == entry)
		}
		return earlier.Position >= item.Position || slices.ContainsFunc(l.gaps, inGap)
	}), err
}
