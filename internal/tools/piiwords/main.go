// Command piiwords derives the word lists that the personal-data scanner embeds.
//
//	piiwords NAMES_DIR TEXT... > guard/internal/pii/words/derived.txt
//
// NAMES_DIR holds forenames.csv and surnames.csv of the data set
// sigpwned/popular-names-by-country-dataset. Each TEXT is a file or folder of
// English Markdown or JSON Lines, which shows which words are ordinary ones.
package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "piiwords:", err)
		os.Exit(2)
	}
}

func run(args []string, stdout io.Writer) error {
	if len(args) < 2 {
		return errors.New("usage: piiwords NAMES_DIR TEXT [TEXT ...]")
	}
	forenames, err := readNames(filepath.Join(args[0], "forenames.csv"))
	if err != nil {
		return err
	}
	surnames, err := readNames(filepath.Join(args[0], "surnames.csv"))
	if err != nil {
		return err
	}
	counts := map[string]usage{}
	for _, root := range args[1:] {
		if err := countWords(root, counts); err != nil {
			return err
		}
	}
	common, proper := map[string]bool{}, map[string]bool{}
	for word, u := range counts {
		switch {
		case u.isOrdinary(word):
			common[word] = true
		case u.capital >= 3:
			proper[word] = true
		}
	}
	out := bufio.NewWriter(stdout)
	fmt.Fprintln(out, "# Written by internal/tools/piiwords; do not edit. NOTICE credits the sources.")
	writeSection(out, "forename", forenames)
	writeSection(out, "surname", surnames)
	writeSection(out, "common", common)
	writeSection(out, "proper", proper)
	return out.Flush()
}

// readNames returns the one-word names of a file, in scripts that have capitals.
func readNames(path string) (map[string]bool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	names := map[string]bool{}
	for _, row := range rows[min(1, len(rows)):] {
		for i, cell := range row {
			name := strings.ToLower(cell)
			if strings.HasSuffix(rows[0][i], " Name") && len(name) > 1 && !strings.ContainsFunc(name, notLower) {
				names[name] = true
			}
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf(`%s has no names; it needs a column "Localized Name" or "Romanized Name"`, path)
	}
	return names, nil
}

func notLower(r rune) bool { return !unicode.IsLower(r) }

// usage counts how a word is written in the middle of a sentence.
type usage struct{ lower, capital int }

// isOrdinary reports whether a word is written in lower case often enough. The shorter it is, the more that takes.
func (u usage) isOrdinary(word string) bool {
	if u.lower == 1 {
		return u.capital == 0 && len(word) > 5
	}
	return u.lower >= 2 && 8*u.lower >= u.capital && (len(word) > 2 || u.lower >= 20)
}

var sentence = regexp.MustCompile(`\b[A-Za-z][a-z]*(,? [A-Za-z][a-z]*\b)+`)

func countWords(root string, counts map[string]usage) error {
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err != nil || ext != ".md" && ext != ".jsonl" {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for line := range strings.Lines(string(data)) {
			// A line counts once, so that one story does not make its hero well known.
			seen := map[string]bool{}
			for _, words := range sentence.FindAllString(line, -1) {
				for _, word := range strings.Fields(strings.ReplaceAll(words, ",", ""))[1:] {
					if seen[word] || len(word) < 2 {
						continue
					}
					seen[word] = true
					key := strings.ToLower(word)
					u := counts[key]
					if key == word {
						u.lower++
					} else {
						u.capital++
					}
					counts[key] = u
				}
			}
		}
		return nil
	})
}

func writeSection(out io.Writer, name string, words map[string]bool) {
	const wordsALine = 16
	fmt.Fprintf(out, "[%s]\n", name)
	for line := range slices.Chunk(slices.Sorted(maps.Keys(words)), wordsALine) {
		fmt.Fprintln(out, strings.Join(line, " "))
	}
}
