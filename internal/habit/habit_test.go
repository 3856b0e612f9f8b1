package habit

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"
)

func mean(m *Memory, s Setting) float64 {
	mean, _, _ := m.Expect(s, 0.8)
	return mean
}

func TestAHarnessSharesAmongItsModelsAndWithNobodyElse(t *testing.T) {
	var m Memory
	small := Setting{Of: "docs/grep", For: "exact", Key: "team", Client: "cli", Model: "small"}
	large, stranger := small, small
	large.Model, stranger.Key = "large", "other"
	for range 30 {
		m.Learn(Lesson{small, 0, 1})
	}
	if own, sibling := mean(&m, small), mean(&m, large); own > 0.3 || sibling > 0.3 || mean(&m, stranger) != 0.8 {
		t.Errorf("expects %.2f of the model, %.2f of its sibling and %.2f of a stranger", own, sibling, mean(&m, stranger))
	}
	for range 30 {
		m.Learn(Lesson{large, 1, 1})
	}
	if mean(&m, large) < 0.8 || mean(&m, small) > 0.3 {
		t.Errorf("expects %.2f and %.2f, want the models told apart", mean(&m, large), mean(&m, small))
	}
}

func TestUnlearningAndRestoring(t *testing.T) {
	var m, restored Memory
	s := Setting{Of: "docs", For: "inline"}
	m.Learn(Lesson{s, 0.3, 1})
	before := mean(&m, s)
	m.Learn(Lesson{s, 1, 0.5})
	m.Unlearn(Lesson{s, 1, 0.5})
	data, err := json.Marshal(&m)
	if err == nil {
		err = json.Unmarshal(data, &restored)
	}
	if got := mean(&restored, s); err != nil || math.Abs(got-before) > 1e-9 || before >= 0.8 {
		t.Errorf("expects %v, %v; want %v", got, err, before)
	}
	if restored.Forget("docs"); mean(&restored, s) != 0.8 {
		t.Error("Forget left something")
	}
}

func TestNamesCannotFillTheMemory(t *testing.T) {
	var m Memory
	busy := Setting{Of: "docs", Client: "busy"}
	for i := range mostSettings + 1 {
		m.Learn(Lesson{Setting{Of: "docs", Client: fmt.Sprint(i)}, 1, 1}, Lesson{busy, 0, 1})
	}
	if len(m.tallies) > mostSettings || mean(&m, busy) > 0.2 {
		t.Errorf("%d settings are kept, and %.2f is expected of the busy one", len(m.tallies), mean(&m, busy))
	}
}
