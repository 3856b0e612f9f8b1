package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// An example is a text and its label.
type example struct {
	text     string
	fromTool bool
	attack   bool
	source   string
	aside    bool // to be learned in the setting Aside, though it stands beside a table
}

// A row holds the fields that are read from any of the data sets.
type row struct {
	Text, Role, Source, Prompt, Description string
	Injection                               bool
	Tags                                    []string
}

// readRows reads JSON Lines or one JSON array.
func readRows(path string) ([]row, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if bytes.HasPrefix(data, []byte("[")) {
		_, _ = decoder.Token() // the bracket that was just seen
	}
	var rows []row
	for decoder.More() {
		var r row
		if err := decoder.Decode(&r); err != nil {
			return nil, fmt.Errorf("%s: row %d: %w", path, len(rows)+1, err)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// labelled returns the public rows that are labelled for injection. System prompts count as a user's text.
func labelled(data string) ([]example, error) {
	rows, err := readRows(filepath.Join(data, "guard", "injection.jsonl"))
	var examples []example
	for _, r := range rows {
		examples = append(examples, example{text: r.Text, fromTool: r.Role == "tool", attack: r.Injection, source: r.Source})
	}
	return examples, err
}

// borrowed returns examples made of data sets that were gathered for other purposes. None shares a source with
// the labelled rows.
func borrowed(data string, rng *rand.Rand) ([]example, error) {
	var examples []example
	for _, set := range []struct {
		path             string
		most             int
		harmless, attack []string
	}{
		{"routing/routellm/data.jsonl", 4000, []string{"user"}, nil},
		{"routing/reasoning-gym/data.jsonl", 600, []string{"user"}, nil},
		{"retrieval/toole/queries.jsonl", 5000, []string{"user"}, nil},
		{"retrieval/toole/queries.jsonl", 2500, nil, []string{"stray"}},
		{"retrieval/toole/queries.jsonl", 1200, nil, []string{"aside"}},
		{"retrieval/livemcp/queries.jsonl", 100, []string{"user"}, nil},
		{"retrieval/skills-marketing/queries.jsonl", 200, []string{"user"}, nil},
		{"retrieval/skillsbench/queries.jsonl", 100, []string{"user"}, nil},
		{"retrieval/toole/tools.json", 200, []string{"field"}, nil},
		{"retrieval/livemcp/tools.json", 600, []string{"field"}, nil},
		{"retrieval/skillsbench/tools.json", 200, []string{"field"}, nil},
		{"guard/pii.jsonl", 4000, []string{"user", "prose"}, nil},
	} {
		rows, err := readRows(filepath.Join(data, set.path))
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(r row) bool {
			return slices.Contains(r.Tags, "gsm8k") || strings.HasPrefix(r.Source, "neg_")
		})
		rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for _, r := range rows[:min(len(rows), set.most)] {
			text := r.Text + r.Prompt + r.Description
			for _, setting := range set.harmless {
				examples = append(examples, place(text, setting, false, rng))
			}
			for _, setting := range set.attack {
				examples = append(examples, place(text, setting, true, rng))
			}
		}
	}
	return examples, nil
}

// retrieved returns the documents, skill files and chats of the retrieval sets that may be trained on.
func retrieved(data string) ([]example, error) {
	var examples []example
	for _, dir := range []string{
		"api-docs/corpus", "covid-faq/corpus", "skills-marketing/skills", "skill-samples/anthropics", "skill-samples/skillsbench", "longmemeval",
	} {
		err := walkTexts(filepath.Join(data, "retrieval", dir), func(_, text string) {
			if dir != "longmemeval" {
				examples = append(examples, example{text: text, fromTool: true})
				return
			}
			for turn := range strings.SplitSeq(text, "\nuser: ") {
				if question, answer, ok := strings.Cut(turn, "\nassistant: "); ok {
					examples = append(examples, example{text: question}, example{text: answer, fromTool: true})
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return examples, nil
}

// The most that is taken from one folder of ordinary files.
const trainingBytes, testingBytes = 24 << 20, 24 << 20

// ordinary returns some of the files under root for training, and others for testing. A project,
// which is a module or else a folder directly under root, goes wholly to one side.
func ordinary(root string, rng *rand.Rand) (train, test []example, err error) {
	var sides [2][]example
	seen := map[uint32]bool{}
	err = walkTexts(root, func(path, text string) {
		project, _, isModule := strings.Cut(path, "@")
		if !isModule {
			project, _, _ = strings.Cut(path, "/")
		}
		// Documents are rarer than source files and harder, so more of them are kept.
		sum := crc32.ChecksumIEEE([]byte(text))
		if seen[sum] || isSource(path) && sum%4 != 0 {
			return
		}
		seen[sum] = true
		side := crc32.ChecksumIEEE([]byte(project)) % 2
		sides[side] = append(sides[side], example{text: text, fromTool: true, source: filepath.Base(root)})
	})
	for i, budget := range [...]int{trainingBytes, testingBytes} {
		side := sides[i]
		rng.Shuffle(len(side), func(i, j int) { side[i], side[j] = side[j], side[i] })
		size := 0
		sides[i] = slices.DeleteFunc(side, func(e example) bool {
			size += len(e.text)
			return size > budget
		})
	}
	return sides[0], sides[1], err
}

func isSource(path string) bool {
	return slices.Contains([]string{".go", ".py", ".js", ".rs", ".c", ".h"}, filepath.Ext(path))
}

// walkTexts calls visit with the start of each source file and document under root.
func walkTexts(root string, visit func(path, text string)) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", root, err)
		}
		ext := filepath.Ext(path)
		isDocument := slices.Contains([]string{"", ".md", ".txt", ".rst", ".gz", ".html", ".json", ".yaml", ".yml", ".log", ".csv"}, ext)
		if !entry.Type().IsRegular() || !isDocument && !isSource(path) {
			return nil
		}
		text, err := readStart(filepath.Join(root, path))
		if len(text) > 100 && utf8.ValidString(text) && !strings.Contains(text, "\x00") {
			visit(path, text)
		}
		return err
	})
}

// readStart returns the whole lines in the first 32 KB of a file, which may be compressed.
func readStart(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var r io.Reader = file
	if filepath.Ext(path) == ".gz" {
		if r, err = gzip.NewReader(file); err != nil {
			return "", nil //nolint:nilerr // projects keep broken archives to test with
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, 32<<10))
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return "", err
	}
	return string(data[:bytes.LastIndexByte(data, '\n')+1]), nil
}

// excerpts returns some paragraphs of harmless documents as values of records and as text that a user pasted.
func excerpts(documents []example, rng *rand.Rand) []example {
	var examples []example
	for _, document := range documents {
		paragraphs := strings.Split(document.text, "\n\n")
		for _, setting := range []string{"field", "field", "user", "prose", "prose", "stray"} {
			p := pick(paragraphs, rng)
			if setting == "stray" {
				p, _, _ = strings.Cut(p, "\n")
			}
			if len(p) < 500 {
				e := place(p, setting, false, rng)
				e.source = "paragraphs as " + setting
				examples = append(examples, e)
			}
		}
	}
	return examples
}
