package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"osr/catalogue"
	"osr/configs"
	"osr/internal/suggest"
	"osr/ledger"
)

// addFilterFlags lets a command, and those below it, select requests.
func addFilterFlags(cmd *cobra.Command, filter *ledger.Filter) {
	flags := cmd.PersistentFlags()
	flags.Var(moment{&filter.Since}, "since", "count from this `time`: a date, an RFC 3339 time, or an age such as 24h or 7d")
	flags.Var(moment{&filter.Until}, "until", "count what came before this `time`; a date stands for its start")
	flags.Func("where", "count only one group, given as `dimension=name`, such as key=support; may be repeated for other dimensions",
		func(text string) error { return addMatch(filter, text) })
	flags.BoolVar(&filter.Audit, "audit", false, "count only requests that a rule applied to or in which the guard found something")
}

// addMatch refuses a group that cannot exist, since its empty result would read as "no personal data left".
func addMatch(filter *ledger.Filter, text string) error {
	before, name, ok := strings.Cut(text, "=")
	dimension := ledger.Dimension(before)
	if !ok || !slices.Contains(ledger.Dimensions(), dimension) {
		return errors.New("write DIMENSION=NAME; " + suggest.Fix(before, suggest.Strings(ledger.Dimensions())))
	}
	if earlier, given := filter.Match[dimension]; given && earlier != name {
		return fmt.Errorf("%s is %q already; give one name for each dimension, or compare them with --by %[1]s", dimension, earlier)
	}
	groups := map[ledger.Dimension][]string{
		ledger.ByKind:     suggest.Strings(catalogue.Kinds()),
		ledger.ByRoute:    suggest.Strings([]ledger.Route{ledger.Routed, ledger.Trial, ledger.Named, ledger.Forced, ledger.Observed, ledger.Own}),
		ledger.ByStatus:   {"answered", "failed"},
		ledger.ByExposure: suggest.Strings([]ledger.Exposure{ledger.NotSent, ledger.OnPrem, ledger.Masked, ledger.Left}),
	}[dimension]
	if groups != nil && !slices.Contains(groups, name) {
		return fmt.Errorf("%s has no group %q; %s", dimension, name, suggest.Fix(name, groups))
	}
	filter.Match[dimension] = name
	return nil
}

func checkPeriod(f ledger.Filter) error {
	if f.Until.IsZero() || f.Since.Before(f.Until) {
		return nil
	}
	return errors.New("--until is not after --since; a date stands for its start, so for one whole day give the next as --until")
}

// warnOfGaps says when a report may lack requests that were made. fromRows is false for one that the totals answer.
func warnOfGaps(cmd *cobra.Command, config *configs.Config, f ledger.Filter, fromRows bool) {
	warnIfNoLedger(cmd, config)
	if kept := time.Now().Add(-config.Retention); fromRows && config.Retention > 0 && f.Since.Before(kept) {
		cmd.PrintErrf("warning: ledger.retention_days removes requests from before %s, so this may lack them; "+
			"\"osr ledger --by\", without --where or --audit, counts them all\n", kept.UTC().Format(time.DateOnly))
	}
}

// A moment is a flag that holds a time.
type moment struct{ at *time.Time }

func (moment) Type() string   { return "time" }
func (moment) String() string { return "" }

func (m moment) Set(text string) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			*m.at = at
			return nil
		}
	}
	age, err := time.ParseDuration(text)
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		var n int
		n, err = strconv.Atoi(days)
		age = time.Duration(n) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return errors.New("use a date such as 2026-01-31 (UTC), an RFC 3339 time, or an age such as 24h or 7d")
	}
	*m.at = time.Now().Add(-age)
	return nil
}
