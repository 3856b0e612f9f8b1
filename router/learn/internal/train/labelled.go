package main

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"osr/router/learn/internal/builtin"
)

//go:embed labelled/*.txt
var labelledFiles embed.FS

// readLabelled returns the model-labelled texts. labelled/README.md describes the files.
func readLabelled() ([]builtin.Labelled, error) {
	fillers, err := labelledFiles.ReadFile("labelled/fillers.txt")
	if err != nil {
		return nil, err
	}
	var all []builtin.Labelled
	for task := range builtin.Task(builtin.Tasks) {
		name := "labelled/" + task.String() + ".txt"
		data, err := labelledFiles.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(strings.TrimSpace(string(data)), "\n") {
			l, ok := parseLabelled(line)
			if !ok {
				return nil, fmt.Errorf("%s:%d: want a level from 0 to 5, a number of tokens and a text", name, i+1)
			}
			texts := variants(l.Text, string(fillers))
			for _, text := range texts {
				l.Task, l.Text, l.Count = task, text, 2/float64(len(texts))
				all = append(all, l)
			}
		}
	}
	return all, nil
}

func parseLabelled(line string) (l builtin.Labelled, ok bool) {
	fields := strings.SplitN(line, " ", 3)
	if len(fields) < 3 {
		return l, false
	}
	level, levelErr := strconv.Atoi(fields[0])
	tokens, tokensErr := strconv.Atoi(fields[1])
	return builtin.Labelled{Level: level, Tokens: tokens, Text: fields[2]},
		levelErr == nil && tokensErr == nil && level >= 0 && level <= 5 && tokens > 0
}

// variants returns a text with each filler in place, and as a hurried person would type it.
func variants(text, fillers string) []string {
	texts := []string{text}
	for line := range strings.Lines(fillers) {
		name, filler, _ := strings.Cut(strings.TrimSpace(line), " ")
		for _, t := range texts {
			if strings.Contains(t, name) {
				texts = append(texts, strings.Replace(t, name, filler, 1))
			}
		}
	}
	for line := range strings.Lines(fillers) {
		name, _, _ := strings.Cut(line, " ")
		texts = slices.DeleteFunc(texts, func(t string) bool { return strings.Contains(t, name) })
	}
	for i, t := range texts {
		texts[i] = strings.ReplaceAll(t, `\n`, "\n")
	}
	if t := texts[0]; len(texts) == 1 && !strings.Contains(t, "\n") {
		if strings.ContainsAny(t[len(t)-1:], ".?!") {
			return append(texts, strings.ToLower(t[:len(t)-1]))
		}
		return append(texts, t+".")
	}
	return texts
}
