package chat

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/wire"
)

// definitionOf returns the part of a tool, a call or a choice that holds the name. Tools that a provider runs have none.
func definitionOf(tool gjson.Result) gjson.Result {
	if custom := tool.Get("custom"); custom.Exists() {
		return custom
	}
	return tool.Get("function")
}

func toolName(tool gjson.Result) string { return definitionOf(tool).Get("name").Str }

// ToolEntries describes a request's tools, each name once.
func ToolEntries(tools string) (entries []catalogue.Entry) {
	seen := map[string]bool{"": true}
	for _, tool := range gjson.Parse(tools).Array() {
		if name := toolName(tool); !seen[name] {
			seen[name] = true
			entries = append(entries, catalogue.Entry{
				ID: name, Kind: catalogue.Tool, Description: definitionOf(tool).Get("description").Str, InputSchema: []byte(definitionOf(tool).Get("parameters").Raw),
			})
		}
	}
	return entries
}

// TrimTools keeps the most tools with the best chances, and beside them any that tool_choice names, that the
// conversation has used, or that the provider runs. They keep their order and their bytes. It returns how many it dropped.
func TrimTools(body string, most int, chance func(name string) float64) (trimmed string, dropped int) {
	tools := gjson.Get(body, "tools").Array()
	var names []string
	for _, tool := range tools {
		if name := toolName(tool); name != "" {
			names = append(names, name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(chance(b), chance(a)) })
	keep := map[string]bool{"": true}
	for _, name := range names[:min(most, len(names))] {
		keep[name] = true
	}
	choice := gjson.Get(body, "tool_choice")
	for _, named := range slices.Concat([]gjson.Result{choice}, choice.Get("allowed_tools.tools").Array(), gjson.Get(body, "messages.#.tool_calls|@flatten").Array()) {
		keep[toolName(named)] = true
	}

	var kept []string
	for _, tool := range tools {
		if keep[toolName(tool)] {
			kept = append(kept, tool.Raw)
		}
	}
	if len(kept) == len(tools) {
		return body, 0
	}
	return wire.SetRaw(body, "tools", wire.Array(kept)), len(tools) - len(kept)
}

// AddSkill adds a skill's instructions to the end of the system prompt, or as one if there is none. Many models take only one.
func AddSkill(body, skill, instructions string) string {
	text := fmt.Sprintf("Follow the skill %q where it applies:\n\n%s", skill, instructions)
	first := gjson.Get(body, "messages.0")
	switch role, content := first.Get("role").Str, first.Get("content"); {
	case role != "system" && role != "developer":
		return wire.SetRaw(body, "messages", "["+string(wire.Object{"role": "system", "content": text}.JSON())+","+gjson.Get(body, "messages").Raw[1:])
	case content.IsArray():
		return wire.SetRaw(body, "messages.0.content.-1", string(wire.Object{"type": "text", "text": text}.JSON()))
	default:
		return wire.SetString(body, "messages.0.content", content.Str+"\n\n"+text)
	}
}
