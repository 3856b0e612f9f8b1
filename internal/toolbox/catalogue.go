package toolbox

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"osr/catalogue"
	"osr/internal/wire"
)

// FindArgs are the arguments of Find.
type FindArgs struct {
	Task string
	Kind catalogue.Kind
	Top  int
}

// Find defines the search of the catalogue.
func Find() Definition {
	return Definition{
		Name: "find",
		Description: "Find which of the team's other tools, skills and agents fit a task. Returns the best few with their " +
			"descriptions and arguments, or says that nothing fits. Use it before you conclude that something cannot be done.",
		Parameters: []Parameter{
			needed("task", "What you need to do, in a sentence."), text("kind", "Only this kind: tool, skill or agent."),
			number("top", "How many of each kind; 5 by default, up to 20."),
		},
	}
}

// CallArgs are the arguments of Call.
type CallArgs struct {
	Name, Task string
	Arguments  json.RawMessage
}

// Call defines the call of an MCP server's tool, or of an agent.
func Call() Definition {
	return Definition{
		Name:        "call",
		Description: "Call a tool or an agent that find has named. It may change things, so after a failure check before you repeat it.",
		Parameters: []Parameter{
			needed("name", "Its name, as find gave it."),
			{Name: "arguments", Type: "object", Description: "Its arguments, as its schema describes them."},
			task(),
		},
		Acts: true,
	}
}

// Object returns the arguments to pass on, which some models write as a string of JSON.
func (a *CallArgs) Object() (string, error) {
	given := gjson.ParseBytes(a.Arguments)
	if given.String() == "" {
		return "{}", nil
	}
	if wire.CheckObject([]byte(given.String())) != nil {
		return "", wire.Invalid("arguments", "must be one JSON object, with each key once")
	}
	return given.String(), nil
}

// AgentArgs are the arguments of Agent.
type AgentArgs struct {
	Message string
	Context string `json:"context_id"`
	Task    string `json:"task_id"`
	Cancel  bool
}

// Agent defines what Call passes to any agent.
func Agent() Definition {
	return Definition{Parameters: []Parameter{
		text("message", "What to ask or tell the agent."),
		text("context_id", "To continue a conversation, as its last reply gave it."),
		text("task_id", "To answer the question of a task that is waiting, or to cancel it."),
		flag("cancel", "Give up that task."),
	}}
}

// SkillArgs are the arguments of Skill.
type SkillArgs struct{ Name, File, Task string }

// Skill defines the disclosure of a skill.
func Skill() Definition {
	return Definition{
		Name:        "skill",
		Description: "Load the instructions of a skill that find has named, and then any file that they refer to.",
		Parameters:  []Parameter{needed("name", "Its name, as find gave it."), text("file", "A file of the skill, in place of its instructions."), task()},
	}
}

func task() Parameter {
	return text("task", "The task as you gave it to find, so that find can learn. It is not passed on.")
}

// OfEntry returns what a model needs in order to use an entry. usable says that osr can run it.
func OfEntry(e *catalogue.Entry, usable bool) Passage {
	lines := []string{fmt.Sprintf("%s %q: %s", e.Kind, e.ID, e.Description)}
	switch {
	case !usable:
		lines = append(lines, "Only the client can run it.")
	case e.Kind == catalogue.Agent:
		lines = append(lines, "Arguments: "+string(Agent().Schema()))
	case e.InputSchema != nil:
		lines = append(lines, "Arguments: "+string(e.InputSchema))
	}
	return Passage{Text: strings.Join(lines, "\n")}
}
