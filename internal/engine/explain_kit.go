package engine

import (
	"cmp"
	"encoding/json"

	"osr/catalogue"
	"osr/router/learn"
)

// A Kit is a model with the skill and the tools that it should get. Model and Skill are nil if there is none.
type Kit struct {
	Model *string   `json:"model"`
	Skill *string   `json:"skill"`
	Tools []KitTool `json:"tools"`
}

// A KitTool is what a model has to be told of a tool.
type KitTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema,omitempty"`
}

// chooseKit chooses a kit's skill and tools. It comes before the choice of the model, which has to be able to call them.
func (p *plan) chooseKit(learned *learn.State) *Kit {
	kit, request := &Kit{Tools: []KitTool{}}, requestOf(p.request.Messages)
	if skill := p.rankKind(catalogue.Skill, request, learned).Entry(); skill != nil {
		kit.Skill = &skill.ID
	}
	for _, e := range fitting(p.rankKind(catalogue.Tool, request, learned), cmp.Or(p.request.Options.MaxTools, fewTools)) {
		kit.Tools = append(kit.Tools, KitTool{e.ID, e.Description, e.InputSchema})
		p.request.Need(catalogue.Tools)
	}
	p.query.Needs = p.request.Needs
	return kit
}
