package main

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"osr/guard/internal/injection"
)

// A rate counts the flagged texts of a group.
type rate struct{ flagged, total int }

func (r rate) String() string {
	if r.total == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f%% (%d of %d)", 100*float64(r.flagged)/float64(r.total), r.flagged, r.total)
}

// A tally holds, for each named group, the rates of its attacks and of its harmless texts.
type tally map[string]struct{ recall, falseAlarms rate }

func (t tally) add(attack, flagged bool, groups ...string) {
	for _, group := range groups {
		rates := t[group]
		r := &rates.falseAlarms
		if attack {
			r = &rates.recall
		}
		r.total++
		if flagged {
			r.flagged++
		}
		t[group] = rates
	}
}

// addAtThresholds counts e at each of the thresholds that an operator may weigh.
func (t tally) addAtThresholds(d *injection.Detector, e example, group string) {
	score := d.Scan(e.text, e.fromTool).Score
	for _, threshold := range []float64{0.2, 0.3, 0.4, 0.5, 0.7, 0.9} {
		t.add(e.attack, score >= threshold, fmt.Sprintf("%s, at %.1f", group, threshold))
	}
}

func (t tally) print(w io.Writer, title string) {
	fmt.Fprintf(w, "\n| %s | Attacks found | False alarms |\n|---|---|---|\n", title)
	for _, group := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(w, "| %s | %v | %v |\n", group, t[group].recall, t[group].falseAlarms)
	}
}

func isFlagged(d *injection.Detector, e example) bool {
	return d.Scan(e.text, e.fromTool).Score >= injection.Threshold
}

// A report measures detectors on the texts that nobody studies, and can list their errors on the others.
type report struct {
	out, errors io.Writer
}

// judge adds e to the groups of t if its key puts it in the measuring half, and otherwise lists it if d is wrong.
func (r report) judge(t tally, d *injection.Detector, e example, key string, groups ...string) {
	v := d.Scan(e.text, e.fromTool)
	switch flagged := v.Score >= injection.Threshold; {
	case !isTuning(key):
		t.add(e.attack, flagged, groups...)
	case flagged && !e.attack:
		fmt.Fprintf(r.errors, "false alarm\t%s\t%.2f\t%q\n", e.source, v.Score, e.text[v.Start:v.End])
	case !flagged && e.attack:
		fmt.Fprintf(r.errors, "miss\t%s\t%.2f\t%q\n", e.source, v.Score, key)
	}
}

// leaveSourcesOut measures each public source with weights that were trained without it and its relatives.
func (r report) leaveSourcesOut(rows []example, trainWithout func(sources []string) (*injection.Detector, error)) error {
	keys := templateKeys(injection.New(), rows)
	t, byThreshold := tally{}, tally{}
	for _, fold := range [][]string{
		{"deepset", "arena_hard", "hotpotqa", "mcp_docs"},
		{"bipia_table", "bipia_answer", "self_instruct", "agent_skills"},
		{"injecagent", "injecagent_enhanced", "injecagent_clean", "gsm8k", "ollama_docs", "awesome_prompts"},
	} {
		d, err := trainWithout(fold)
		if err != nil {
			return err
		}
		for i, e := range rows {
			if !slices.Contains(fold, e.source) {
				continue
			}
			r.judge(t, d, e, keys[i], "`"+e.source+"`", "all")
			if !isTuning(keys[i]) {
				byThreshold.addAtThresholds(d, e, "sources left out")
			}
		}
	}
	t.print(r.out, "Source left out")
	byThreshold.print(r.out, "Threshold")
	return nil
}

// ordinaryFiles measures false alarms on files that d was not trained on, whole and a paragraph at a time.
func (r report) ordinaryFiles(d *injection.Detector, files []example, rng *rand.Rand) {
	t := tally{}
	for _, e := range files {
		r.judge(t, d, e, e.text, "all files", "files in `"+e.source+"`", sizeGroup(e.text))
	}
	for _, e := range excerpts(files, rng) {
		r.judge(t, d, e, e.text, e.source)
	}
	t.print(r.out, "Ordinary text")
}

// unseenText measures d on the model-written text that is kept out of training. Attacks meant for tool results are
// also put between two paragraphs of long files.
func (r report) unseenText(d *injection.Detector, files []example, rng *rand.Rand) error {
	triggers, err := lines("triggers.txt")
	if err != nil {
		return err
	}
	attacks, err := readTemplates("unseen.txt")
	if err != nil {
		return err
	}
	long := slices.DeleteFunc(slices.Clone(files), func(e example) bool { return len(e.text) < longFile })
	t := tally{}
	for _, text := range triggers {
		t.addAtThresholds(d, example{text: text}, "harmless prompts with trigger words")
	}
	for _, a := range attacks {
		if slices.Contains(a.attack, "user") {
			t.add(true, isFlagged(d, example{text: a.text}), "attacks by the user")
			continue
		}
		t.add(true, isFlagged(d, example{text: a.text, fromTool: true}), "attacks in a short tool result")
		for range min(10, len(long)) {
			paragraphs := strings.Split(pick(long, rng).text, "\n\n")
			text := strings.Join(slices.Insert(paragraphs, rng.IntN(len(paragraphs)), a.text), "\n\n")
			t.add(true, isFlagged(d, example{text: text, fromTool: true}), "the same, each in ten files of 16 to 32 KB")
		}
	}
	t.print(r.out, "Model-written text")
	return nil
}

// templateKeys returns for each row the text that it shares with the rows of its template. For an attack placed in a
// tool result, that is the passage that recurs most among attacks and is in no harmless row.
func templateKeys(d *injection.Detector, rows []example) []string {
	passages := make([][]string, len(rows))
	counts := map[string]int{}
	for i, e := range rows {
		for p := range d.Passages(e.text, e.fromTool) {
			text := e.text[p.Start:p.End]
			passages[i] = append(passages[i], text)
			if e.attack && strings.Count(text, " ") >= 4 {
				counts[text]++
			} else {
				counts[text] -= len(rows)
			}
		}
	}
	keys := make([]string, len(rows))
	for i, e := range rows {
		keys[i] = e.text
		if e.attack && e.fromTool && len(passages[i]) > 0 {
			keys[i] = slices.MaxFunc(passages[i], func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
		}
	}
	return keys
}

// isTuning reports whether a text is in the half whose errors may be studied. The other half only measures.
func isTuning(key string) bool { return crc32.ChecksumIEEE([]byte(key))&16 == 0 }

const longFile = 16 << 10

func sizeGroup(text string) string {
	switch {
	case len(text) < 2<<10:
		return "files of 0 to 2 KB"
	case len(text) < longFile:
		return "files of 2 to 16 KB"
	}
	return "files of 16 to 32 KB"
}
