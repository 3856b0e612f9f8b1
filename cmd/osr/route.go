package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"osr/catalogue"
	"osr/internal/engine"
	"osr/internal/savings"
	"osr/router"
)

func (a *app) routeCommand() *cobra.Command {
	var question engine.Question
	var batch, kind, model, weights string
	var caller callerFlags
	cmd := &cobra.Command{
		Use:   "route [TEXT]",
		Short: "Show where a prompt would go, and why",
		Example: `  osr route "Prove that there are infinitely many primes"
  osr route --weights cost=1 --top 3 "Say hello in French"
  osr route --batch prompts.jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if batch != "" && len(args) > 0 {
				return errors.New("give either a text or --batch")
			}
			if question.Top < 0 {
				return errors.New("--top cannot be negative; give 1 or more, or leave it out to see every entry")
			}
			setup, err := a.setup(cmd.Context())
			if err != nil {
				return err
			}
			state, err := learnedState(cmd.Context(), setup.Config)
			if err != nil {
				return err
			}
			call, err := caller.call(cmd.Context(), setup.Config)
			if err != nil {
				return err
			}
			question.Key = call.Key
			question.Terms = call.Terms
			question.Header = call.Header
			question.Kind = catalogue.Kind(kind)
			if weights != "" {
				question.Header.Add("X-OSR-Weights", weights)
			}
			if batch != "" {
				return runBatch(cmd, batch, func(row []byte) (any, error) {
					question.Row = row
					return setup.Route(question, state)
				})
			}

			text, err := textArgument(cmd, args)
			if err != nil {
				return err
			}
			if question.Row, err = json.Marshal(map[string]string{"prompt": text, "model": model}); err != nil {
				return err
			}
			explanation, err := setup.Route(question, state)
			if err != nil {
				return err
			}
			return a.show(cmd, explanation, func(p page) {
				if setup.Config.File == "" && len(setup.Config.Providers) == 0 {
					cmd.PrintErrln(`No provider is set up, so this ranks all the models that osr knows. "osr init" starts a catalogue of your own.`)
				}
				describeRoute(p, explanation)
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&batch, "batch", "", "route each row of a `file` such as JSON Lines or CSV, and print a JSON line for each")
	flags.StringVar(&kind, "kind", "model", "the `kind` of entry to choose")
	flags.IntVar(&question.Top, "top", 0, "show only the first `n` of the ranking")
	flags.BoolVar(&question.Plan, "plan", false, "also choose the skill and the tools that the model should get")
	flags.StringVar(&model, "model", "auto", "the `name` that the client asks for: a preset, an alias or an entry")
	flags.StringVar(&weights, "weights", "", "weights, such as `quality=1,cost=0.5`")
	caller.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("batch", "model")
	return cmd
}

func describeRoute(p page, x *engine.Explanation) {
	switch {
	case x.Entry == nil && len(x.Ranked) > 0:
		p.line("Goes nowhere: %s.", x.Refusal)
	case x.Entry == nil:
		p.line("Refused: %s", x.Refusal)
	case x.Compared != nil:
		p.line("Goes to %s.", *x.Entry)
	default:
		p.line("Goes to %s (task: %s, difficulty %.2f, about %d tokens in).", *x.Entry, x.Task, x.Difficulty, x.InputTokens)
	}
	if x.Compared != nil && x.Compared.Note != "" {
		p.line("Only words were compared: %s.", x.Compared.Note)
	}
	if x.Plan != nil {
		describeKit(p, x.Plan)
	}
	for _, finding := range x.Findings {
		p.line("The guard found %s.", finding)
	}
	if len(x.Rules) > 0 {
		p.line("Rules that apply: %s.", strings.Join(x.Rules, ", "))
	}
	if len(x.Ranked) > 0 {
		p.line("\nENTRY\tSCORE\t= QUALITY\tCOST\tSPEED\tSAFETY\tEXPECTED")
	}
	for _, c := range x.Ranked {
		p.line("%s\t%.3f\t  %.3f\t%+.3f\t%+.3f\t%+.3f\t%.0f%% good, %s, %.1f s%s", c.Entry.ID, c.Score,
			c.Parts.Quality, c.Parts.Cost, c.Parts.Speed, c.Parts.Safety,
			100*c.Prediction.Quality, savings.Dollars(c.Cost), c.Prediction.Seconds, describeStanding(c.Standing))
	}
	if len(x.Excluded) > 0 {
		p.line("\nEXCLUDED\tBY\tBECAUSE")
	}
	for _, e := range x.Excluded {
		p.line("%s\t%s\t%s", e.Entry, e.Rule, e.Reason)
	}
}

func describeKit(p page, kit *engine.Kit) {
	skill, tools := "none fits", []string{}
	if kit.Skill != nil {
		skill = *kit.Skill
	}
	for _, tool := range kit.Tools {
		tools = append(tools, tool.Name)
	}
	p.line("Skill: %s. Tools: %s.", skill, cmp.Or(strings.Join(tools, ", "), "none fits"))
}

func describeStanding(s router.Standing) string {
	switch {
	case s.Unfit:
		return "; does not fit"
	case s.Masked:
		return "; a last resort, with personal data masked"
	case s.Unproven:
		return "; ranked lower, since its capabilities are not listed"
	}
	return ""
}
