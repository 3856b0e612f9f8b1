package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"osr/configs"
	"osr/internal/collect"
	"osr/internal/engine"
	"osr/internal/savings"
	"osr/ledger"
)

type collectFlags struct {
	collect.Options
	out          string
	budget       float64
	parallel     int
	estimateOnly bool
}

func (a *app) collectCommand() *cobra.Command {
	var f collectFlags
	cmd := &cobra.Command{
		Use:   "collect FILE --out FILE --budget-usd X",
		Short: "Run your prompts on each permitted model and grade the answers",
		Long: `Run your prompts on each permitted model, grade the answers, and write rows with
outcomes for "osr eval" and "osr train". The guard, the rules and the ledger apply.
A row is graded by exact match, by a pattern, or else by the judge:

  {"prompt": "The capital of France, in one word?", "answer": "Paris"}
  {"prompt": "What is 17 * 23?", "pattern": "\\b391\\b"}
  {"prompt": "Why is the sky blue?", "reference": "Rayleigh scattering"}

Answers are kept in a journal beside --out. Run the same command again to resume:
nothing in the journal is paid for twice. Exit 1 means that outcomes are missing.`,
		Example: `  osr eval collect prompts.csv --out outcomes.jsonl --estimate
  osr eval collect prompts.csv --out outcomes.jsonl --budget-usd 5 --judge big`,
		Args:    cobra.ExactArgs(1),
		PreRunE: a.checkFormat,
		RunE:    func(cmd *cobra.Command, args []string) error { return a.collect(cmd, args[0], &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the rows to this `file`, as JSON Lines")
	flags.Float64Var(&f.budget, "budget-usd", 0, "the `dollars` that all runs for this --out may spend together")
	flags.BoolVar(&f.estimateOnly, "estimate", false, "show what it would cost, and call nobody")
	flags.StringArrayVar(&f.Entries, "entry", nil, "run only the model with this `id`; may be repeated")
	flags.StringVar(&f.Judge, "judge", "", "the `id` of the model that grades rows with no answer or pattern (default: judge.entry)")
	flags.IntVar(&f.parallel, "parallel", 4, "the `number` of calls to make at once")
	return cmd
}

func (a *app) collect(cmd *cobra.Command, path string, f *collectFlags) error {
	budget, err := budgetOf(f.budget)
	if err != nil {
		return err
	}
	journal, err := f.journal()
	if err != nil {
		return err
	}
	defer journal.Close()
	if out, err := os.Stat(f.out); err == nil {
		in, _ := os.Stat(path) // Opening it, below, reports any error.
		if !journal.Exists() || os.SameFile(in, out) {
			return fmt.Errorf("%s exists and would be overwritten; choose another --out", f.out)
		}
	}
	ctx := cmd.Context()
	setup, err := a.setup(ctx)
	if err != nil {
		return err
	}
	plan, err := f.plan(cmd, path, setup)
	if err != nil {
		return err
	}
	estimate, err := plan.Estimate(journal)
	if err != nil {
		return err
	}
	if f.estimateOnly {
		return a.show(cmd, estimate, func(p page) { describeEstimate(p, estimate) })
	}
	notice := page{tabwriter.NewWriter(cmd.ErrOrStderr(), 0, 0, 2, ' ', 0)}
	describeEstimate(notice, estimate)
	if err := notice.Flush(); err != nil {
		return err
	}
	if !cmd.Flags().Changed("budget-usd") {
		return errors.New("nothing was called; add --budget-usd with the most that it may spend")
	}

	if err := checkProviderKeys(setup.Config, estimate); err != nil {
		return err
	}
	if setup.Config.File == "" {
		cmd.PrintErrln("warning: there is no osr.yaml here, so no rule limits where these prompts go")
	}

	var result *collect.Result
	err = withEngine(cmd, setup.Config, func(e *engine.Engine) (err error) {
		result, err = plan.Collect(ctx, collect.Run{
			Engine: e, Ledger: e.Ledger(), Journal: journal, Budget: budget, Parallel: f.parallel, Report: showProgress(cmd.ErrOrStderr()),
		})
		return err
	})
	if err != nil {
		return err
	}
	return a.finishCollect(cmd, f.out, result)
}

// checkProviderKeys stops a run before it begins, if calls that it has to make would all fail.
func checkProviderKeys(config *configs.Config, estimate *collect.Estimate) error {
	for _, share := range append(estimate.Answers, estimate.Judging) {
		for _, p := range config.Providers {
			if share.Calls > 0 && p.ID == config.Entry(share.Entry).Provider && p.APIKeyEnv != "" && os.Getenv(p.APIKeyEnv) == "" {
				return fmt.Errorf("nothing was called, since %s needs %s; set that here, or choose other models with --entry", share.Entry, p.APIKeyEnv)
			}
		}
	}
	return nil
}

// journal checks the flags, and reads the journal that belongs to --out.
func (f *collectFlags) journal() (*collect.Journal, error) {
	switch {
	case f.parallel < 1:
		return nil, fmt.Errorf("--parallel cannot be %d; use 1 or more", f.parallel)
	case f.out == "" && f.estimateOnly:
		return new(collect.Journal), nil
	case f.out == "":
		return nil, errors.New("add --out with the file to write, or --estimate to see the cost")
	case f.estimateOnly:
		return collect.ReadJournal(f.out + ".journal")
	}
	return collect.OpenJournal(f.out + ".journal")
}

func (f *collectFlags) plan(cmd *cobra.Command, path string, setup *engine.Setup) (*collect.Plan, error) {
	ctx := cmd.Context()
	file, err := openInput(cmd, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if f.Learned, err = learnedState(ctx, setup.Config); err != nil {
		return nil, err
	}
	f.Terms = func(key string) (ledger.Terms, error) { return termsOf(ctx, setup.Config, key) }
	return collect.NewPlan(ctx, path, file, setup, f.Options)
}

func (a *app) finishCollect(cmd *cobra.Command, out string, result *collect.Result) error {
	if result.Rows > 0 {
		if err := writeFile(out, result.Data); err != nil {
			return err
		}
	}
	err := a.show(cmd, result, func(p page) {
		p.line("Graded %d of %s, for %s in all.", result.Graded, counted(result.Wanted, "answer", "answers"), savings.Dollars(result.Spent))
		describeGaps(p, "Failed", result.Failed)
		if result.Rows > 0 {
			p.line("Wrote %s to %s.", counted(result.Rows, "row", "rows"), out)
		}
	})
	switch {
	case err != nil:
		return err
	case result.Graded < result.Wanted:
		return incomplete(cmp.Or(result.Stopped, "some calls failed") + "; run the command again to resume")
	case result.Rows == 0:
		return errors.New("no prompt may be run on any entry, so there is nothing to write; see what was left out, above")
	}
	return nil
}

// incomplete is the error of a run that left outcomes missing. It exits as a failed gate does.
type incomplete string

func (e incomplete) Error() string      { return string(e) }
func (incomplete) Is(target error) bool { return target == errGateFailed }

func describeEstimate(p page, e *collect.Estimate) {
	p.line("Running %s should cost about %s.", counted(e.Rows, "prompt", "prompts"), savings.Dollars(e.Cost))
	for _, share := range e.Answers {
		p.line("  %s\t%s\t%s", share.Entry, counted(share.Calls, "answer", "answers"), savings.Dollars(share.Cost))
	}
	if share := e.Judging; share.Calls > 0 {
		p.line("  %s, as judge\t%s\t%s", share.Entry, counted(share.Calls, "grade", "grades"), savings.Dollars(share.Cost))
	}
	if e.Spent > 0 {
		p.line("Earlier runs have used %s of the budget.", savings.Dollars(e.Spent))
	}
	describeGaps(p, "Left out", e.Skipped)
}

// describeGaps prints a line for each of the first few causes.
func describeGaps(p page, verb string, gaps []collect.Gap) {
	const mostCauses = 10
	var firsts []collect.Gap
	rows := map[[2]string]int{}
	for _, gap := range gaps {
		cause := [2]string{gap.Entry, gap.Why}
		rows[cause]++
		if rows[cause] == 1 {
			firsts = append(firsts, gap)
		}
	}
	for _, gap := range firsts[:min(len(firsts), mostCauses)] {
		p.line("%s: %s on %s, from line %d: %q", verb, cmp.Or(gap.Entry, "every entry"), counted(rows[[2]string{gap.Entry, gap.Why}], "row", "rows"), gap.Line, gap.Why)
	}
	if len(firsts) > mostCauses {
		p.line("There are %d more causes, which --format json lists.", len(firsts)-mostCauses)
	}
}

// showProgress prints whole lines, and seldom, so that it also suits the log of a CI job.
func showProgress(w io.Writer) func(collect.Progress) {
	const every = 2 * time.Second
	var last time.Time
	return func(p collect.Progress) {
		if time.Since(last) >= every {
			last = time.Now()
			fmt.Fprintf(w, "%d of %d graded; %s spent, and %s set aside for calls under way\n",
				p.Graded, p.Wanted, savings.Dollars(p.Spent), savings.Dollars(p.Held))
		}
	}
}
