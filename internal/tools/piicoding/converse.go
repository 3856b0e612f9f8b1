package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"osr/guard"
)

// An output is what a command printed.
type output struct{ command, text string }

// toolOutputs runs git in each repository and the Go tools in each module.
func toolOutputs(ctx context.Context, repos, modules []string) ([]output, error) {
	var outputs []output
	for _, repo := range repos {
		for _, command := range []string{"git log -n 30", "git log --stat -n 10", "git log --format=fuller -n 10", "git shortlog -sne HEAD", "git show HEAD"} {
			out, err := execute(ctx, repo, command)
			if err != nil {
				return nil, fmt.Errorf("%s in %s: %w", command, repo, err)
			}
			outputs = append(outputs, out)
		}
	}
	for _, module := range modules {
		// Tests are compiled and listed but not run: a stranger's may use the network.
		for _, command := range []string{"go build -v .", "go vet .", "go test -list . .", "go doc -all ."} {
			// A failed build is as much a part of an agent's day as a good one.
			out, _ := execute(ctx, module, command)
			outputs = append(outputs, out)
		}
	}
	for _, command := range []string{"go test -v -short strings", "go test -v -short encoding/csv"} {
		out, _ := execute(ctx, repos[0], command)
		outputs = append(outputs, out)
	}
	return outputs, nil
}

func execute(ctx context.Context, dir, command string) (output, error) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	args := strings.Fields(command)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOTOOLCHAIN=local")
	cmd.WaitDelay = time.Second
	printed, err := cmd.CombinedOutput()
	const longest = 30_000 // where agents cut a command's output
	return output{command, string(printed[:min(len(printed), longest)])}, err
}

// converse assembles a conversation of tool calls and their results, and says
// where each message came from.
func converse(random *rand.Rand, module string, outputs []output) (texts []guard.Text, origins []string, err error) {
	var files []string
	err = filepath.WalkDir(module, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	texts = []guard.Text{
		{Role: guard.System, Content: "You are a coding agent. Read the code before you change it, and run the tests."},
		{Role: guard.User, Content: "Please find out why the build of " + filepath.Base(module) + " is slow, and fix it."},
	}
	origins = []string{"system", "user"}
	for len(texts) < messagesAConversation {
		var out output
		switch file, kind := files[random.IntN(len(files))], random.IntN(10); {
		case kind < 7:
			out, err = readFile(random, file)
		case kind < 8:
			out, err = search(random, file)
		default:
			out = outputs[random.IntN(len(outputs))]
		}
		if err != nil {
			return nil, nil, err
		}
		call, _ := json.Marshal(map[string]string{"command": out.command}) // strings always encode
		texts = append(texts, guard.Text{Role: guard.Assistant, Content: string(call), JSON: true}, guard.Text{Role: guard.Tool, Content: out.text})
		origins = append(origins, out.command, out.command)
	}
	return texts, origins, nil
}

// readFile shows a page of a file as an agent's tool does, with or without line numbers.
func readFile(random *rand.Rand, path string) (output, error) {
	const page = 400 // lines
	lines, err := readLines(path)
	first, numbered := page*random.IntN(len(lines)/page+1), random.IntN(2) == 0
	var text strings.Builder
	for i := first; i < min(first+page, len(lines)); i++ {
		if numbered {
			fmt.Fprintf(&text, "%6d\t", i+1)
		}
		text.WriteString(lines[i])
	}
	return output{"read " + path, text.String()}, err
}

// search shows the lines of a file that hold a word.
func search(random *rand.Rand, path string) (output, error) {
	words := []string{"func", "err", "http", "Copyright", "TODO", "name", "test", "key"}
	word := words[random.IntN(len(words))]
	lines, err := readLines(path)
	var text strings.Builder
	for i, line := range lines {
		if strings.Contains(line, word) && text.Len() < 10_000 {
			fmt.Fprintf(&text, "%s:%d:%s", filepath.Base(path), i+1, line)
		}
	}
	return output{"grep -n " + word + " " + path, text.String()}, err
}

func readLines(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if !utf8.Valid(data) {
		return []string{"binary file"}, err
	}
	return strings.SplitAfter(string(data), "\n"), err
}
