package engine

import (
	"slices"

	"osr/internal/explore"
	"osr/internal/learning"
	"osr/internal/provider"
	"osr/internal/wire"
	"osr/ledger"
	"osr/router"
	"osr/router/learn"
)

// explore now and then puts another entry first, to learn about it.
func (x *exchange) explore(explorer *explore.Explorer) {
	ranked := x.decision.Ranked
	// A trial never breaks into a conversation, nor goes to a lesser entry under attack.
	inConversation := x.history.Last.Entry != "" || x.query.Pinned != "" || x.request.InToolLoop()
	if x.route != ledger.Routed || inConversation || x.query.Injection || x.learner.Frozen() || x.setup.Config.Explore == 0 {
		return
	}
	options := make([]explore.Option, 0, len(ranked))
	for _, c := range ranked {
		if c.Standing != ranked[0].Standing {
			break
		}
		options = append(options, explore.Option{
			Entry: c.Entry.ID, Score: c.Score, QualityWeight: x.decision.Weights.Quality, CostUSD: c.Cost.Dollars(), Prediction: c.Prediction,
		})
	}
	if i := explorer.Pick(x.began, x.setup.Config.Explore, options); i > 0 {
		trial := ranked[i]
		copy(ranked[1:], ranked[:i])
		ranked[0], x.route = trial, ledger.Trial
	}
}

// observations returns what the attempts showed of their entries, for the log.
func (x *exchange) observations() ([]ledger.Outcome, error) {
	var seen []learn.Outcome
	for _, a := range x.tried {
		o := learn.Outcome{Prior: router.Prior(a.entry), Observed: true, Failed: a.failure != nil}
		if a.failure != nil && (!a.failure.EntrysFault() || a.failure.Cause == provider.Account) || a.cutByLimit() {
			continue // The request, the operator's account or a limit of osr's was at fault.
		}
		if a.failure == nil {
			o.Latency, o.Defective = a.latency, a.defect != ""
			if a.answer.Usage != nil && a.answer.Finish != wire.Cut {
				o.OutputTokens = a.usage.Output / max(x.request.Size.Answers, 1)
			}
		}
		// Repeats of a failing entry are one piece of evidence, not several.
		if !o.Failed || !slices.ContainsFunc(seen, func(s learn.Outcome) bool { return s.Prior.Entry == a.entry.ID }) {
			seen = append(seen, o)
		}
	}
	if len(seen) == 0 || x.call.parent != nil {
		return nil, nil
	}
	outcome, err := learning.Calls(x.receipt.RequestID, x.began, seen)
	return []ledger.Outcome{outcome}, err
}

// learn notes what the next requests need to know, and has a sample of the answers graded.
func (x *exchange) learn(answered bool) {
	if x.isRouted() {
		x.explorer.Spent(x.receipt.Cost.Dollars(), x.route == ledger.Trial)
	}
	if x.served != nil && x.call.parent == nil {
		// The key's rate was charged an estimate of the input when the request was admitted.
		x.ledger.Charge(x.call.Key, x.call.Terms, x.served.usage.Input+x.served.usage.Output-x.query.Size.Input)
	}
	// A judge at work beside a loop's next step would spend from the same cap.
	if answered && !x.call.Own && (x.call.step == nil || x.served.answer.ToolCalls == nil) {
		x.judgeSample()
	}
}
