package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"osr/router/learn/internal/builtin"
	"osr/router/learn/internal/text"
)

// writeSets makes two sets of ten prompts. One training prompt of each is in the other, and "a0" is a test prompt there.
func writeSets(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	for name, prompts := range map[string]string{"a": "a0 a1 a2 a3 a4 a5 both a7 a8 a9", "b": "b0 b1 b2 b3 b4 b5 both b7 b8 A0"} {
		var rows strings.Builder
		for prompt := range strings.FieldsSeq(prompts) {
			fmt.Fprintf(&rows, `{"prompt":%q,"outcomes":{"m":{"score":1,"output_tokens":50},"n":{"score":0}}}`+"\n", prompt)
		}
		if err := os.Mkdir(filepath.Join(folder, name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, name, "data.jsonl"), []byte(rows.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestNoHeldOutPromptIsTrainedOn(t *testing.T) {
	folder := writeSets(t)
	for without, want := range map[string]string{"": "a1 a2 a3 a4 a5 both b0 b1 b2 b3 b4 b5 both", "b": "a1 a2 a3 a4 a5"} {
		sets, err := readSets(folder, without)
		var got []string
		for _, row := range slices.Concat(sets...) {
			got = append(got, row.Text)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("without %q: got %v, %v; want %s", without, got, err, want)
		}
	}
	if _, err := readSets(folder, "c"); err == nil {
		t.Error("leaving out a set that is not there passed")
	}
}

func TestTrainingIsReproducible(t *testing.T) {
	folder := writeSets(t)
	var models [2]builtin.Model
	for i := range models {
		out := filepath.Join(folder, "weights.bin")
		if err := train(folder, "", out); err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(out)
		if err != nil {
			t.Fatal(err)
		}
		models[i] = builtin.Model(data)
	}
	if models[0] != models[1] {
		t.Error("two runs gave different weights")
	}
	if size := len(builtin.Shipped()); size != len(models[0]) || size > 2e6 {
		t.Errorf("the shipped weights take %d bytes and new ones %d; want the same, under 2 MB", size, len(models[0]))
	}
}

// A change to the scanner or the labels that is not followed by training fails here.
func TestShippedWeightsFitTheLabels(t *testing.T) {
	labelled, err := readLabelled()
	if err != nil {
		t.Fatal(err)
	}
	wrong := 0
	for _, l := range labelled {
		bag := text.Scan(l.Text)
		if builtin.Shipped().Assess(&bag).Task != l.Task {
			wrong++
		}
	}
	if wrong > len(labelled)/50 {
		t.Errorf("%d of %d labelled texts get another task; train again", wrong, len(labelled))
	}
}
