package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"osr/internal/judge"
	"osr/internal/learning"
)

// mostJudging bounds the judge's calls under way. Beyond it, answers go ungraded.
const mostJudging = 8

// judgeSample has the judge grade a share of the answers, after the client has its own.
func (x *exchange) judgeSample() {
	settings, answer := x.setup.Config.Judge, &x.served.answer
	// The judge could see no image, asked about or given in answer, and no history that a provider holds.
	unreadable := len(x.request.Media) > 0 || answer.Other || x.holder.Entry != ""
	if settings.Entry == "" || unreadable || x.learner.Frozen() || rand.Float64() >= settings.Sample {
		return
	}
	select {
	case x.judging <- struct{}{}:
	default:
		return
	}
	x.work.Go(func() {
		defer func() { <-x.judging }()
		if err := x.judge(settings.Entry); err != nil && x.background.Err() == nil {
			x.log.Warn("the judge gave no grade", "request", x.receipt.RequestID, "cause", causeOf(err))
		}
	})
}

func (x *exchange) judge(entry string) error {
	var conversation, answer strings.Builder
	for i, at := range x.request.Places {
		if at.Said {
			fmt.Fprintf(&conversation, "%s: %s\n", x.request.Texts[i].Role, x.quote(i, x.served.encoding.Mask))
		}
	}
	answer.WriteString(x.served.answer.Text)
	for _, call := range x.served.answer.ToolCalls {
		fmt.Fprintf(&answer, "\ncalls %s(%s)", call.Name, call.Arguments)
	}
	reply, err := x.ask(x.background, entry, judge.Instructions, judge.Prompt(conversation.String(), answer.String(), ""))
	if err != nil {
		return err
	}
	score, err := judge.Score(reply)
	if err != nil {
		return err
	}
	row, err := x.ledger.Request(x.background, x.receipt.RequestID, nil)
	if err != nil {
		return err
	}
	return x.grade(x.background, row, learning.FromJudge, score)
}
