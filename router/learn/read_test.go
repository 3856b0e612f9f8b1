package learn_test

import (
	"strings"
	"testing"

	"osr/router/learn"
)

const (
	easyPrompt = "Tell me a joke about penguins"
	hardPrompt = "Implement a lock-free MPMC queue in Rust and justify each memory ordering."
	// Difficulty is below easy for the one and above hard for the other.
	easy, hard = 0.05, 0.35
)

// chat makes a conversation from pairs of a role and a text.
func chat(turns ...string) (messages []learn.Message) {
	for i := 0; i < len(turns); i += 2 {
		messages = append(messages, learn.Message{Role: turns[i], Text: turns[i+1]})
	}
	return messages
}

func TestReadTellsTaskAndDifficulty(t *testing.T) {
	for _, tt := range []struct {
		prompt, task string
		isHard       bool
	}{
		{"hey there!", "chat", false},
		{"What's the capital of Kenya?", "knowledge", false},
		{"What is 12 + 30?", "math", false},
		{"Give me three names for a bakery", "write", false},
		{hardPrompt, "code", true},
		{"Prove that there is no rational number whose cube is 12, then generalise to nth roots.", "math", true},
		{"Our Postgres replicas diverge after failover under load. Diagnose likely causes and design a fix.", "debug", true},
	} {
		f := ask(tt.prompt)
		if d := f.Difficulty(); f.Task() != tt.task || tt.isHard && d < hard || !tt.isHard && d > easy {
			t.Errorf("%q reads as %s of difficulty %.2f", tt.prompt, f.Task(), d)
		}
	}
}

func TestReadInTheLightOfTheConversation(t *testing.T) {
	const offer = "I can redesign the sharding and rewrite the transaction layer to remove the deadlocks. Shall I?"
	for name, tt := range map[string]struct {
		messages []learn.Message
		isHard   bool
	}{
		"yes to hard work":    {chat("user", hardPrompt, "assistant", "That will be long.", "user", "yes, do it"), true},
		"yes to easy work":    {chat("user", easyPrompt, "assistant", "Want a short one?", "user", "yes, do it"), false},
		"yes to an offer":     {chat("user", "hi, the site is slow", "assistant", offer, "user", "yes, do it"), true},
		"a chain of them":     {chat("user", hardPrompt, "assistant", "Part one.", "user", "go on", "assistant", "Part two.", "user", "continue"), true},
		"a complaint":         {chat("user", "What is the capital of Kenya?", "assistant", "Mombasa.", "user", "that's wrong"), true},
		"thanks after it":     {chat("user", hardPrompt, "assistant", "Here.", "user", "thanks!"), false},
		"a hard new question": {chat("user", easyPrompt, "assistant", "Here.", "user", hardPrompt), true},
		"a failed tool call":  {chat("user", easyPrompt, "assistant", "", "tool", "Error: timeout"), true},
		"after a long paste":  {chat("user", strings.Repeat("We met on Monday and had lunch. ", 9000)+hardPrompt), true},
	} {
		if d := learn.Read(tt.messages, false).Difficulty(); tt.isHard && d < hard || !tt.isHard && d > easy {
			t.Errorf("%s has difficulty %.2f", name, d)
		}
	}
}

func TestUnfamiliarTextIsNotEasy(t *testing.T) {
	for _, text := range []string{"zxqv blorf wug tesseract plim", "ამოხსენით ეს განტოლება"} {
		if d := ask(text).Difficulty(); d < easy {
			t.Errorf("%q has difficulty %.2f", text, d)
		}
	}
}

func TestHardWorkSeparatesStrongFromWeak(t *testing.T) {
	gap := func(prompt string) float64 {
		s, f := learn.NewState(), ask(prompt)
		return predict(s, f, big).Quality - predict(s, f, small).Quality
	}
	near(t, "the gap on easy work", gap(easyPrompt), 0.01, 0.01)
	near(t, "the gap on hard work", gap(hardPrompt), 0.45, 0.15)
}
