package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"osr/router/learn/internal/builtin"
)

// readSets returns the training part of each set in a folder.
func readSets(folder, without string) ([][]builtin.Measured, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var sets [][]builtin.Measured
	heldOut := map[string]bool{}
	found := without == ""
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		set, err := readSet(filepath.Join(folder, entry.Name(), "data.jsonl"))
		if err != nil {
			return nil, err
		}
		cut := len(set) * 7 / 10
		if entry.Name() == without {
			cut, found = 0, true
		}
		for _, row := range set[cut:] {
			heldOut[canonical(row.Text)] = true
		}
		sets = append(sets, set[:cut])
	}
	if !found || len(sets) == 0 {
		return nil, fmt.Errorf("%s has no such data set; each is a folder with a data.jsonl", filepath.Join(folder, without))
	}
	for i, set := range sets {
		sets[i] = slices.DeleteFunc(set, func(row builtin.Measured) bool { return heldOut[canonical(row.Text)] })
	}
	return slices.DeleteFunc(sets, func(set []builtin.Measured) bool { return len(set) == 0 }), nil
}

// canonical makes prompts equal that differ only in case and spacing.
func canonical(prompt string) string {
	return strings.Join(strings.Fields(strings.ToLower(prompt)), "")
}

func readSet(path string) ([]builtin.Measured, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var set []builtin.Measured
	var models []string
	for line := range strings.Lines(string(data)) {
		var row struct {
			Prompt   string
			Outcomes map[string]struct {
				Score  float64
				Tokens float64 `json:"output_tokens"`
			}
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(set)+1, err)
		}
		names := slices.Sorted(maps.Keys(row.Outcomes))
		if models == nil {
			models = names
		}
		if len(names) == 0 || !slices.Equal(names, models) {
			return nil, fmt.Errorf("%s:%d: every row needs outcomes for the same models", path, len(set)+1)
		}
		measured := builtin.Measured{Text: row.Prompt}
		for _, name := range names {
			measured.Scores = append(measured.Scores, row.Outcomes[name].Score)
			measured.Tokens = append(measured.Tokens, row.Outcomes[name].Tokens)
		}
		set = append(set, measured)
	}
	return set, nil
}
