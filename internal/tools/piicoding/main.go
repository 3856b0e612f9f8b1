// Command piicoding measures how often a coding agent's conversation trips the
// guard. It assembles conversations from the Go modules in a module cache: files
// drawn at random with none left out, searches, and the output of real tools.
//
//	piicoding [-seed N] [-conversations N] [-half 1|2] [-git REPO,REPO] [-tools N] [-v] $(go env GOMODCACHE)
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"osr/guard"
)

const messagesAConversation = 100

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "piicoding:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context) error {
	var (
		seed          = flag.Uint64("seed", 1, "chooses the modules and files")
		conversations = flag.Int("conversations", 200, "how many to assemble, each about another module")
		half          = flag.Int("half", 0, "1 or 2: use only that half of the modules, to tune on one and measure on the other")
		repos         = flag.String("git", ".", "repositories whose history stands in for the modules', separated by commas")
		toolModules   = flag.Int("tools", 8, "how many modules to run go build, vet and test in")
		verbose       = flag.Bool("v", false, "print what tripped each conversation, values included")
	)
	flag.Parse()
	if flag.NArg() != 1 {
		return errors.New("name one module cache, as in: piicoding $(go env GOMODCACHE)")
	}
	modules, err := findModules(flag.Arg(0), *half)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	random.Shuffle(len(modules), func(i, j int) { modules[i], modules[j] = modules[j], modules[i] })
	modules = modules[:min(len(modules), *conversations)]
	outputs, err := toolOutputs(ctx, strings.Split(*repos, ","), modules[:min(len(modules), *toolModules)])
	if err != nil {
		return err
	}
	// One guard serves both counts: without the profile, quiet spans would trip too.
	g, err := guard.New(guard.Options{Profile: "coding", SkipInjection: true})
	if err != nil {
		return err
	}
	var tripped, reported, size int
	for _, module := range modules {
		texts, origins, err := converse(random, module, outputs)
		if err != nil {
			return err
		}
		for _, text := range texts {
			size += len(text.Content)
		}
		spans := g.Screen(texts).Spans
		reported += min(len(spans), 1)
		loud := slices.DeleteFunc(spans, func(s guard.Span) bool { return s.Quiet })
		tripped += min(len(loud), 1)
		if *verbose {
			for _, s := range loud[:min(len(loud), 5)] {
				content := texts[s.Text].Content
				fmt.Printf("%s: %s: %q\n", origins[s.Text], s.Reason, content[max(s.Start-40, 0):min(s.End+20, s.Start+80, len(content))])
			}
		}
	}
	n := len(modules)
	fmt.Printf("%d conversations of %d messages, %d KB each on average\n", n, messagesAConversation, size/n/1000)
	fmt.Printf("default profile: %d tripped (%.1f%%)\n", reported, 100*float64(reported)/float64(n))
	fmt.Printf("coding profile:  %d tripped (%.1f%%)\n", tripped, 100*float64(tripped)/float64(n))
	return nil
}

// findModules returns the folder of one version of each module in a cache.
func findModules(cache string, half int) ([]string, error) {
	var modules []string
	seen := map[string]bool{}
	err := filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		name, _, versioned := strings.Cut(strings.TrimPrefix(path, cache), "@")
		if versioned && !seen[name] && (half == 0 || halfOf(name) == half) {
			seen[name] = true
			modules = append(modules, path)
		}
		if versioned || path == filepath.Join(cache, "cache") {
			return fs.SkipDir
		}
		return nil
	})
	if err == nil && len(modules) == 0 {
		err = fmt.Errorf("%s holds no modules; run go mod download first", cache)
	}
	return modules, err
}

func halfOf(name string) int {
	sum := 0
	for _, r := range name {
		sum += int(r)
	}
	return 1 + sum%2
}
