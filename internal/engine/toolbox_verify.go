package engine

import (
	"context"
	"slices"
	"strings"

	"osr/guard"
	"osr/internal/corpus"
	"osr/internal/toolbox"
	"osr/internal/verify"
	"osr/internal/wire"
)

// The most that one call of verify takes on.
const longestAnswer, mostClaims, mostCitations = 64 << 10, 100, 100

func (t *toolCall) verify(ctx context.Context, args toolbox.VerifyArgs) (toolbox.Result, error) {
	if len(args.Answer) > longestAnswer || len(args.Citations) > mostCitations {
		return toolbox.Result{}, wire.Invalid("answer", "may have %d bytes and %d citations; check it in parts", longestAnswer, mostCitations)
	}
	if err := t.admitAlone(); err != nil {
		return toolbox.Result{}, err
	}
	var failure error
	report := verify.Answer(args.Answer, args.Citations, func(path string) (source verify.Source, shown bool) {
		if failure == nil {
			source, shown, failure = t.retrieved.Get(ctx, t.began, t.session.caller(), path)
		}
		return source, shown
	})
	if failure != nil {
		return toolbox.Result{}, t.cannotRead(failure)
	}
	var result toolbox.Result
	result.OnPrem = slices.ContainsFunc(report.Sources, func(s verify.Source) bool { return s.OnPrem })
	if result.OnPrem {
		t.stayOnPrem()
	}
	if args.Claims && len(report.Sources) > 0 {
		report.Claims.Skipped = t.verifyClaims(ctx, args.Answer, report)
	}
	result.Note("%s", report.Verdict())
	for _, check := range report.Checks() {
		result.Note("- %s", check)
	}
	if faults := report.Faults(); faults != nil {
		result.Passages = []toolbox.Passage{{Text: strings.Join(faults, "\n")}}
	}
	return result, nil
}

// verifyClaims adds a model's rulings to a report, or returns why it could not.
func (t *toolCall) verifyClaims(ctx context.Context, answer string, report *verify.Report) (skipped string) {
	var passages []toolbox.Passage
	var sources []string
	size := 0
	for _, s := range report.Sources {
		p := toolbox.Passage{Source: s.Path, Text: s.Text}
		passages = append(passages, p)
		sources = append(sources, p.String())
		size += len(s.Text)
	}
	claims := verify.Claims(answer)
	switch {
	case claims == nil:
		return "there are none"
	case len(claims) > mostClaims || size > mostReaders*longestReading:
		return "the answer or its sources are too long; check it in parts"
	}
	t.notable = true
	if t.screenArgument(ctx, "answer", answer) != nil ||
		slices.ContainsFunc(t.screenPassages(ctx, passages), func(r corpus.Ruling) bool { return r.WithheldFor != nil }) {
		return "the guard blocked the answer or a source"
	}
	supported, err := t.checkClaims(ctx, sources, claims)
	if err != nil {
		return "the check failed (" + causeOf(err) + ")"
	}
	report.Rule(claims, supported)
	return ""
}

func (t *toolCall) checkClaims(ctx context.Context, sources, claims []string) (supported []bool, err error) {
	reply, err := t.ask(ctx, t.setup.Config.Toolbox.Reader, verify.ClaimInstructions, verify.ClaimPrompt(sources, claims))
	if err != nil {
		return nil, err
	}
	return verify.ReadRulings(reply, len(claims))
}

// screenArgument runs the guard over an argument that osr will put in a prompt of its own, and refuses one that it blocks.
func (t *toolCall) screenArgument(ctx context.Context, name, text string) error {
	t.screenTexts(ctx, name, []guard.Text{{Role: guard.User, Content: text}})
	return t.blocked()
}
