package chat

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestTrimToolsKeepsWhatTheRequestDependsOn(t *testing.T) {
	const tools = `"tools":[{"function":{"name":"a"}},{"custom":{"name":"b"}},{"type":"web_search"},{"function":{"name":"best"}}]`
	for more, want := range map[string]string{
		`"tool_choice":"required"`:                                            `["best"]`,
		`"tool_choice":{"function":{"name":"a"}}`:                             `["a","best"]`,
		`"tool_choice":{"allowed_tools":{"tools":[{"custom":{"name":"b"}}]}}`: `["b","best"]`,
		`"messages":[{"role":"user"},{"tool_calls":[{"function":{"name":"a"}}]},{"tool_calls":[{"custom":{"name":"b"}}]}]`: `["a","b","best"]`,
	} {
		trimmed, _ := TrimTools("{"+tools+","+more+"}", 1, func(name string) float64 { return float64(len(name)) })
		if got := gjson.Get(trimmed, "tools.#.*.name").Raw; got != want || !gjson.Get(trimmed, `tools.#(type=="web_search")`).Exists() {
			t.Errorf("with %s it kept %s; want %s and the provider's own", more, gjson.Get(trimmed, "tools"), want)
		}
	}
}

func TestAddSkillLeavesOneSystemPrompt(t *testing.T) {
	const text = `Follow the skill \"s\" where it applies:\n\nGo.`
	for first, want := range map[string]string{
		`{"role":"user","content":"Hi"}`:         `{"content":"` + text + `","role":"system"},{"role":"user","content":"Hi"}`,
		`{"role":"system","content":"Be brief"}`: `{"role":"system","content":"Be brief\n\n` + text + `"}`,
		`{"role":"developer","content":[{}]}`:    `{"role":"developer","content":[{},{"text":"` + text + `","type":"text"}]}`,
	} {
		if got := AddSkill(`{"messages":[`+first+`],"x":0}`, "s", "Go."); got != `{"messages":[`+want+`],"x":0}` {
			t.Errorf("got %s, want the messages %s", got, want)
		}
	}
}
